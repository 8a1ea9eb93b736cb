"""Protocol buffers, read by a schema of just the fields that weft may write."""

import struct
from collections.abc import Iterator
from typing import Any

# Each field's name and type, by number. A type is a schema, or "uint", "int", "packed", "double",
# "text" or "bytes".
Schema = dict[int, tuple[str, Any]]
# All values of each field that is present.
Message = dict[str, list[Any]]

WIRE_TYPES = {"uint": 0, "int": 0, "double": 1}


def decode(data: bytes, schema: Schema) -> Message:
    message: Message = {}
    stream = iter(data)
    for tag in _varints(stream):
        name, kind = schema[tag >> 3]
        assert tag & 7 == (WIRE_TYPES.get(kind, 2) if isinstance(kind, str) else 2), name
        message.setdefault(name, []).extend(_values(stream, kind))
    return message


def one(message: Message, name: str) -> Any:
    """The value of a field that does not repeat, or None."""
    (value,) = message.get(name, [None])
    return value


def _varints(stream: Iterator[int]) -> Iterator[int]:
    value = shift = 0
    for byte in stream:
        value |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            yield value
            value = shift = 0
    assert not shift, "a number is cut short"


def _values(stream: Iterator[int], kind: Any) -> list[Any]:
    number = 8 if kind == "double" else next(_varints(stream))
    if kind in ("uint", "int"):
        return [number - (number >> 63 << 64 if kind == "int" else 0)]
    data = bytes([next(stream) for _ in range(number)])
    if kind == "double":
        return list(struct.unpack("<d", data))
    if kind == "packed":
        return list(_varints(iter(data)))
    return [data if kind == "bytes" else data.decode() if kind == "text" else decode(data, kind)]


def fields(spec: str, **messages: Schema) -> Schema:
    """A schema from "NUMBER:NAME[:TYPE] ...". The type is that of the keyword NAME, or "uint"."""
    entries = [entry.split(":") for entry in spec.split()]
    return {int(e[0]): (e[1], e[2] if e[2:] else messages.get(e[1], "uint")) for e in entries}
