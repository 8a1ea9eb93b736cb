"""A profile whose stacks must be unwound, and whose frames hold inlined functions."""

import re
from collections import Counter
from pathlib import Path

from bench import profiles, recordings
from bench.harness import Harness
from bench.process import Failed, rows
from bench.profiles import Profile

EVENT = "cpu_clock"
INLINED_FUNCTIONS = {"descend", "work", "divide"}


def report(harness: Harness) -> None:
    """`weft report`, with inlines, on 200 MB of `--call-graph dwarf` samples"""
    recording = recordings.dwarf(harness.data)
    perf = harness.measure(
        "perf script --no-inline", ["perf", "script", "-i", recording, "--no-inline"]
    )
    stacks = _read_stacks(perf.output)
    harness.describe(recording, f"{len(stacks):,} samples, {sum(map(len, stacks)):,} frames")

    command: list[str | Path] = [harness.weft, "report", recording, "--format", "csv"]
    ours = harness.measure("weft report", command)
    if missing := INLINED_FUNCTIONS - {row["function"] for row in rows(ours.output)}:
        raise Failed(f"weft's report lacks the inlined functions {', '.join(sorted(missing))}")

    folded = harness.ask([*command, "--no-inline"])
    leaves = Counter(stack[0] for stack in stacks)
    anywhere = Counter(function for stack in stacks for function in set(stack))
    harness.agree("self weights by function", profiles.from_weft(folded, "self"), _weigh(leaves))
    harness.agree("totals by function", profiles.from_weft(folded, "total"), _weigh(anywhere))
    harness.judge_speed(ours, perf, 15)


def _read_stacks(output: Path) -> list[list[str]]:
    """The functions of each sample. A frame reads "ADDRESS FUNCTION+OFFSET (MODULE)"."""
    return [
        [re.split("[ +]", frame)[1] for frame in stack]
        for stack in profiles.perf_script_stacks(output)
    ]


def _weigh(samples: Counter[str]) -> Profile:
    weights = {(EVENT, name): n * recordings.DWARF_PERIOD_NS for name, n in samples.items()}
    return profiles.own(Profile(weights))
