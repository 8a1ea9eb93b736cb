"""Usage: library_page.py HEADER EXAMPLE VERSION DATE

Prints libweft(3), made from the public header and its comments."""

import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path

ESCAPES = str.maketrans(
    {"\\": r"\e", "-": r"\-", "'": r"\(aq", '"': r"\(dq", "^": r"\(ha", "~": r"\(ti"}
)
# What only the compiler needs.
PLUMBING = re.compile(r"#(if|include|define WEFT_(API|MUST_CHECK) )|.*extern \"C\"")
HEADING = re.compile(r"// (.*?) -{3,}")


def literal(line: str) -> str:
    return re.sub(r"^\.", r"\\&.", line.translate(ESCAPES))


def prose(comment: list[str]) -> Iterator[str]:
    text = "\n".join(line.removeprefix("///").strip() for line in comment)
    for number, paragraph in enumerate(text.split("\n\n")):
        if number:
            yield ".PP"
        marked = re.sub(r"`([^`]*)`", r"\\fI\1\\fR", literal(paragraph))
        marked = re.sub(r"\bweft_\w+(?=\(\))", r"\\fB\g<0>\\fR", marked)
        for line in textwrap.wrap(marked, 76, break_on_hyphens=False, break_long_words=False):
            yield re.sub(r"^\.", r"\\&.", line)


def code(lines: list[str]) -> Iterator[str]:
    yield ".EX"
    yield from (literal(line) for line in lines)
    yield ".EE\n.nh"  # groff turns hyphenation on again.


def declaration(lines: list[str]) -> Iterator[str]:
    """A function goes on one line, which the reader's screen wraps. A type keeps its layout."""
    if lines[0].startswith(("WEFT_API", "typedef")):
        text = " ".join(re.sub(r"WEFT_API|WEFT_MUST_CHECK", "", " ".join(lines)).split())
        marked = re.sub(r"weft_\w+(?=\()", r"\\fB\g<0>\\fR", literal(text.replace("* ", "*")))
        yield from textwrap.wrap(marked, 76)
    else:
        yield from code([re.sub("///<?", "//", line) for line in lines])


def entry(block: list[str]) -> Iterator[str]:
    comment = [line for line in block if line.startswith("///")]
    yield from declaration([line for line in block if not line.startswith("///")])
    if comment:
        yield ".RS"
        yield from prose(comment)
        yield ".RE"


def description(header: str) -> Iterator[str]:
    """Blocks are parted by empty lines, except inside a type, where the next line is indented."""
    opening, *blocks = (block.splitlines() for block in re.split(r"\n\n(?! )", header))
    yield from prose([line for line in opening[2:] if line.startswith("///")])
    after_heading = False
    for block in blocks:
        if heading := HEADING.match(block[0]):
            yield f".SS {heading[1]}"
        elif not PLUMBING.match(block[0]) and block[0] != "#endif":
            if not after_heading:
                yield ".PP"
            yield from entry(block)
        after_heading = bool(heading)


def page(header: str, example: str, version: str, date: str) -> Iterator[str]:
    yield f'.TH LIBWEFT 3 {date} "weft {version}" "weft manual"\n.nh\n.ad l'
    yield ".SH NAME\nlibweft \\- read performance traces, thread by thread"
    yield ".SH SYNOPSIS"
    yield from code(["#include <weft/weft.h>", "", "cc app.c $(pkg-config --cflags --libs weft)"])
    yield ".SH DESCRIPTION"
    yield from description(header)
    yield ".SH EXAMPLES"
    yield from code(example.splitlines())
    yield ".SH SEE ALSO\n.BR weft (1)"


def main() -> None:
    header, example, version, date = sys.argv[1:]
    print("\n".join(page(Path(header).read_text(), Path(example).read_text(), version, date)))


if __name__ == "__main__":
    main()
