"""Usage: describe_header.py HEADER LIBRARY

Prints what a compiled program relies on, one fact a line: functions with their symbol versions,
the layout of structs, and constants. It builds a program in the current folder to learn them."""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path


def output(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def tidy(text: str) -> str:
    return " ".join(text.split())


def signature(result: str, parameters: str) -> str:
    """The names of parameters are no part of the interface."""
    types = (re.sub(r"(?<=[ *])\w+$", "", tidy(one)).strip() for one in parameters.split(","))
    return f"{tidy(result.replace('WEFT_MUST_CHECK', ''))} ({', '.join(types)})"


def functions(code: str, library: str) -> Iterator[str]:
    declared = {
        name: signature(result, parameters)
        for result, name, parameters in re.findall(
            r"^WEFT_API ([^;(]*?)(\w+)\(([^)]*)\);", code, re.M
        )
    }
    for symbol, name in re.findall(
        r" [^A] ((\w+)\S*)$", output("nm", "-D", "--defined-only", library), re.M
    ):
        yield f"function {symbol.replace('@@', '@')} {declared.get(name, 'undeclared')}"
    for result, name, parameters in re.findall(r"^typedef (.*?)(\w+)\(([^)]*)\);", code, re.M):
        yield f"callback {name} {signature(result, parameters)}"
    for soname in re.findall(r"soname: \[(.*)\]", output("readelf", "-d", library)):
        yield f"soname {soname}"


def measures(code: str) -> Iterator[tuple[str, str]]:
    """Each is a line with a place for a number, and the C expression that gives it."""
    for struct, body in re.findall(r"^struct (\w+) \{(.*?)^\};", code, re.M | re.S):
        if not struct.endswith("_options"):  # Those may grow.
            yield f"size {struct} %llu", f"sizeof(struct {struct})"
        for kind, field in re.findall(r"^ +(\w[\w *]*?) ?(\w+);", body, re.M):
            yield f"field {struct}.{field} at %llu {kind}", f"offsetof(struct {struct}, {field})"
    for body in re.findall(r"^enum \w+ \{(.*?)^\};", code, re.M | re.S):
        for name in re.findall(r"^ +(\w+)", body, re.M):
            yield f"constant {name} %llu", name
    for name in re.findall(r"^#define (WEFT_\w+) (?!__attribute__)", code, re.M):
        yield f"constant {name} %llu", name


def main() -> None:
    header, library = sys.argv[1:]
    code = re.sub(r" *//.*", "", Path(header).read_text())
    prints = (f'printf("{line}\\n", (unsigned long long){c});\n' for line, c in measures(code))
    Path("measure.c").write_text(f'#include "{header}"\nint main(void) {{\n{"".join(prints)}}}\n')
    output("cc", "measure.c", "-o", "measure")
    print(output("./measure") + "\n".join(functions(code, library)))


if __name__ == "__main__":
    main()
