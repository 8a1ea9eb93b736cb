"""The Gecko format. Its measures are called "weight" and "samples"."""

import json
import re
from decimal import Decimal
from typing import Any

from decoders.contents import Contents

Object = dict[str, Any]


def read(data: bytes) -> Contents:
    contents = Contents()
    profile = json.loads(data.decode(), parse_float=Decimal)
    meta = profile["meta"]
    units = meta.get("sampleUnits", {}).get("threadCPUDelta")
    contents.note("meta", meta["version"], meta["product"], _ns(meta["interval"]), units)
    fields = {kind["name"]: {f["key"] for f in kind["data"]} for kind in meta["markerSchema"]}
    for thread in profile["threads"]:
        contents.note("threads", *(thread[key] for key in ("pid", "processName", "tid", "name")))
        _read_samples(contents, thread, meta["categories"])
        end = meta.get("profilingEndTime", Decimal("inf"))
        assert all(sample["time"] < end for sample in _rows(thread["samples"])), "none is cut off"
        for marker in _rows(thread["markers"]):
            details = marker["data"]
            kind = details.pop("type")
            assert thread["stringTable"][marker["name"]] == kind and details.keys() <= fields[kind]
            assert marker["phase"] == (marker["endTime"] is not None)
            times = _ns(marker["startTime"]), _ns(marker["endTime"])
            contents.note(kind, thread["tid"], *times)
            contents.note(f"{kind} details", *(f"{k}={v}" for k, v in details.items()))
    return contents


def _ns(milliseconds: Decimal | None) -> int | None:
    return None if milliseconds is None else int(milliseconds * 1_000_000)


def _rows(table: Object) -> list[Object]:
    return [{key: row[at] for key, at in table["schema"].items()} for row in table["data"]]


def _read_samples(contents: Contents, thread: Object, categories: list[Object]) -> None:
    functions = []
    for frame in _rows(thread["frameTable"]):
        named = re.fullmatch(r"(.*) \(in ([^)]*)\)", thread["stringTable"][frame["location"]])
        assert named, "a location names its function and its module"
        functions.append(named[1])
        contents.note("frames", named[1], named[2], categories[frame["category"]]["name"])
    stacks: list[list[str]] = []
    for stack in _rows(thread["stackTable"]):
        callers = [] if stack["prefix"] is None else stacks[stack["prefix"]]
        stacks.append([*callers, functions[stack["frame"]]])
    for sample in _rows(thread["samples"]):
        contents.note("samples", thread["tid"], _ns(sample["time"]), sample["weight"])
        contents.add_stack("samples", thread["name"], stacks[sample["stack"]], 1)
        contents.add_stack("weight", thread["name"], stacks[sample["stack"]], sample["weight"] or 0)
