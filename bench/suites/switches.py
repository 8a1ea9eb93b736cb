"""Threads and executions, from two million context switches."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from bench import recordings
from bench.harness import Harness
from bench.process import lines, rows

BYTES_PER_EXECUTION = 48

RECORD = re.compile(
    r" (?P<tid>\d+) \[\d+\] +(?P<seconds>\d+)\.(?P<nanoseconds>\d{9}): "
    r"PERF_RECORD_(?P<kind>SWITCH IN|SWITCH OUT|EXIT)"
)


@dataclass
class Schedule:
    """What each thread did, by tid."""

    executions: Counter[int] = field(default_factory=Counter)
    on_cpu_ns: Counter[int] = field(default_factory=Counter)


def threads(harness: Harness) -> None:
    """`weft threads` on two million context switches"""
    recording = recordings.switches(harness.data)
    script: list[str | Path] = ["perf", "script", "-i", recording, "--show-switch-events"]
    expected = _pair_switches(harness.ask([*script, "--show-task-events", "--ns"]))
    executions = expected.executions.total()
    harness.describe(recording, f"{executions:,} executions of {len(expected.executions)} threads")

    ours = harness.measure("weft threads", [harness.weft, "threads", recording, "--format", "csv"])
    perf = harness.measure("perf script --show-switch-events", script)
    found = _read_threads(ours.output)
    harness.agree("executions by thread", found.executions, expected.executions)
    harness.agree("nanoseconds on a CPU by thread", found.on_cpu_ns, expected.on_cpu_ns)

    harness.judge_speed(ours, perf, 25)
    size = ours.cost.peak_bytes / executions
    target = f"{BYTES_PER_EXECUTION}, with no counters"
    harness.judge(size <= BYTES_PER_EXECUTION, f"{size:.1f} bytes an execution", target)


def _pair_switches(output: Path) -> Schedule:
    """An execution ends at a switch-out or an exit. One whose start was not seen has no length."""
    schedule = Schedule()
    starts: dict[int, int] = {}
    for record in filter(None, map(RECORD.search, lines(output))):
        tid, time_ns = int(record["tid"]), int(record["seconds"] + record["nanoseconds"])
        if record["kind"] == "SWITCH IN":
            starts[tid] = time_ns
        else:
            schedule.executions[tid] += 1
            schedule.on_cpu_ns[tid] += time_ns - starts.pop(tid, time_ns)
    return schedule


def _read_threads(output: Path) -> Schedule:
    schedule = Schedule()
    for row in rows(output):
        schedule.executions[int(row["tid"])] += int(row["executions"] or 0)
        schedule.on_cpu_ns[int(row["tid"])] += int(row["on_cpu_ns"] or 0)
    return schedule
