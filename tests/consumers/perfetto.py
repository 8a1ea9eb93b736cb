"""Perfetto traces, as protoc decodes them with Perfetto's own schema."""

import ast
import os
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bench.process import Failed, Unavailable
from consumers import profiles
from consumers.context import Context, Trace, conda, sums
from decoders import perfetto, protobuf
from decoders.contents import Contents

# The meaning of each value that weft writes for an enum or a bool.
CONSTANTS = {
    name: number
    for names in [
        "false true",
        "- TYPE_SLICE_BEGIN TYPE_SLICE_END TYPE_INSTANT TYPE_COUNTER",
        "- UNIT_TIME_NS UNIT_COUNT",
        "- - - EXPLICIT",
        "MODE_UNKNOWN MODE_KERNEL MODE_USER MODE_HYPERVISOR MODE_GUEST_KERNEL MODE_GUEST_USER",
    ]
    for number, name in enumerate(names.split())
}


def check(context: Context) -> None:
    """every field, with protoc and the perfetto_trace.proto that $PERFETTO_SCHEMA names"""
    schema = Path(os.environ.get("PERFETTO_SCHEMA", ""))
    if not schema.is_file():
        raise Unavailable("set PERFETTO_SCHEMA to protos/perfetto/trace/perfetto_trace.proto")
    protoc = conda("protoc", "libprotobuf") / "protoc"
    for trace in context.traces:
        data = context.export(trace, "perfetto").read_bytes()
        options = [f"--proto_path={schema.parent}", "--decode=perfetto.protos.Trace", schema.name]
        result = subprocess.run([str(protoc), *options], input=data, capture_output=True)
        if result.returncode != 0:
            raise Failed(f"{trace.name}: protoc: {result.stderr.decode()}")
        decoded = _parse(iter(result.stdout.decode().split("\n")), perfetto.TRACE)
        if decoded != protobuf.decode(data, perfetto.TRACE):
            raise Failed(f"{trace.name}: protoc and tests/decoders read different values")
        context.show("agrees", f"{trace.name}: all fields of {len(decoded['packet']):,} packets")
        _check_totals(context, trace, perfetto.interpret(decoded))


def _check_totals(context: Context, trace: Trace, contents: Contents) -> None:
    if rows := context.table(trace, "report"):
        profile = profiles.Profile(rows)
        for measure, column in profile.measures().items():
            theirs: Counter[str] = Counter()
            for name, value in contents.sums[f"self {measure}"].items():
                theirs[profiles.plain(name)] += value
            context.agree(f"{trace.name}: {measure}, self", profile.by_function(column), theirs)

    executions = context.table(trace, "executions", "--columns", "cpu,duration_ns")
    times = sums(executions, "cpu", "duration_ns")
    ours = {f"CPUs/CPU {cpu}": time for cpu, time in times.items() if cpu is not None}
    theirs = contents.sums["cpus"] + Counter(threads=contents.sums["time running"].total())
    if times.total():
        context.agree(f"{trace.name}: time on each CPU", {**ours, "threads": times.total()}, theirs)

    (info,) = context.table(trace, "info")
    threads = context.table(trace, "threads")
    names = [counter["name"] for counter in info.get("counters", [])]
    if counts := +Counter({name: sum(row[name] or 0 for row in threads) for name in names}):
        context.agree(f"{trace.name}: counters", counts, +contents.sums["counters"])


def _parse(lines: Iterator[str], schema: protobuf.Schema) -> protobuf.Message:
    """protoc's text. A field that it does not know has a number for a name."""
    kinds = dict(schema.values())
    message: protobuf.Message = {}
    while (line := next(lines).strip()) not in ("}", ""):
        name, _, text = line.removesuffix(" {").partition(": ")
        if name not in kinds:
            raise Failed(f"protoc finds a field that was not meant: {line}")
        value = _value(text, kinds[name]) if text else _parse(lines, kinds[name])
        message.setdefault(name, []).append(value)
    return message


def _value(text: str, kind: str) -> Any:
    if kind in ("text", "bytes"):
        # protoc leaves UTF-8 as it is, and writes other bytes in octal.
        literal = text.encode().decode("latin-1").encode("ascii", "backslashreplace").decode()
        data = ast.literal_eval(f"b{literal}")
        return data.decode() if kind == "text" else data
    return (
        CONSTANTS[text] if text in CONSTANTS else float(text) if kind == "double" else int(text, 0)
    )
