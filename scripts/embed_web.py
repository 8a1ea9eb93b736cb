"""Turns web/ into one piece of HTML, as a C array. Usage: embed_web.py WEB OUTPUT DEPFILE

Each module becomes a data: URL in an import map, so no bundler is needed.
"""

import base64
import hashlib
import json
import os
import re
import sys
from pathlib import Path

RELATIVE_IMPORT = re.compile(r'(?<=from ")\.[^"]*(?=";)')


def module_url(web: Path, path: Path) -> str:
    """A data: URL has no folder to be relative to, so imports get the names of the map."""
    text = RELATIVE_IMPORT.sub(
        lambda found: module_name(web, path.parent / found[0]), path.read_text("utf-8")
    )
    text += f"//# sourceURL={module_name(web, path)}\n"
    return "data:text/javascript;charset=utf-8;base64," + base64.b64encode(text.encode()).decode()


def module_name(web: Path, path: Path) -> str:
    return "weft/" + os.path.relpath(path, web)


def digest(text: str) -> str:
    """How a Content-Security-Policy names an inline script or style."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def make_page(web: Path) -> str:
    imports = {module_name(web, path): module_url(web, path) for path in sorted(web.rglob("*.js"))}
    parts = {
        "STYLE": "".join(path.read_text("utf-8") for path in sorted(web.rglob("*.css"))),
        "IMPORTS": json.dumps({"imports": imports}, indent=0),
        "START": 'import "weft/main.js";',
    }
    parts |= {f"{name}_HASH": digest(text) for name, text in parts.items()}
    template = (web / "page.html.in").read_text("utf-8")
    return re.sub(r"@([A-Z_]+)@", lambda found: parts[found[1]], template)


def main(web: Path, output: Path, depfile: Path) -> None:
    page = make_page(web).encode()
    array = "".join(f"{byte},\n" if byte == ord("\n") else f"{byte}," for byte in page)
    output.write_text(
        '#include "export/html/page.h"\n'
        f"const unsigned char page_program[] = {{\n{array}}};\n"
        "const size_t page_program_size = sizeof page_program;\n"
    )
    # The folders are among them, so that a new file is noticed.
    inputs = (str(path).replace(" ", "\\ ") for path in [web, *web.rglob("*")])
    depfile.write_text(f"{output}: {' '.join(inputs)}\n")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
