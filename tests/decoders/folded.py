"""Folded stacks. Their one measure is called "weight"."""

from decoders.contents import Contents


def read(data: bytes) -> Contents:
    contents = Contents()
    *lines, rest = data.decode().split("\n")
    stacks = dict(line.rsplit(" ", 1) for line in lines)
    assert not rest and len(stacks) == len(lines), "each stack has one whole line"
    for stack, weight in stacks.items():
        thread, *functions = stack.split(";")
        contents.add_stack("weight", thread, functions, int(weight))
    return contents
