"""Callgrind's format. A function's total is that of the calls into it, as its readers have it."""

import re

from decoders.contents import Contents

# The keys that share their numbers.
KINDS = {"ob": "ob", "cob": "ob", "fl": "fl", "fi": "fl", "cfi": "fl", "fn": "fn", "cfn": "fn"}


def read(data: bytes) -> Contents:
    contents = Contents()
    head, _, body = data.decode().partition("\n\n")
    first, *lines = head.split("\n")
    assert first == "# callgrind format"
    header = dict(line.split(": ", 1) for line in lines)
    measures = header["events"].split()
    for measure, total in zip(measures, header["summary"].split(), strict=True):
        contents.note("summary", measure, total)

    names: dict[tuple[str, str], str] = {}
    state: dict[str, str] = {}
    for line in filter(None, body.split("\n")):
        if named := re.fullmatch(r"(\w+)=\((\d+)\)(?: (\S.*))?", line):
            key, number, name = named.groups()
            assert bool(name) != ((KINDS[key], number) in names), "a name is spelled out once"
            state["fl" if key == "fi" else key] = names.setdefault((KINDS[key], number), name)
        elif call := re.fullmatch(r"calls=([1-9]\d*) \d+", line):
            state["calls"] = call[1]
        else:
            _add_costs(contents, measures, state, line)
    return contents


def _add_costs(contents: Contents, measures: list[str], state: dict[str, str], line: str) -> None:
    number, *values = map(int, line.split(" "))
    site = f"{state['fn']} {state['fl']}:{number}"
    is_call = state.pop("calls", None)
    for measure, value in zip(measures, values, strict=True):
        if is_call:
            contents.sums[f"total {measure}"][state["cfn"]] += value
            contents.sums[f"calls {measure}"][f"{site}>{state['cfn']}"] += value
        else:
            contents.sums[f"self {measure}"][state["fn"]] += value
            contents.sums[f"lines {measure}"][site] += value
        if thread := re.fullmatch(r"\[thread (.*)\]", state["fn"]):
            contents.sums[f"threads {measure}"][thread[1]] += value
