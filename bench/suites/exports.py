"""Exports of a million samples with deep and varied stacks."""

from pathlib import Path

from bench import profiles, recordings
from bench.harness import Harness
from bench.process import lines

EVENT = "cpu_clock"


def folded(harness: Harness) -> None:
    """`weft export --format folded` on a million samples with stacks"""
    recording = recordings.stacks(harness.data)
    harness.describe(recording, "that of `report`")
    command = [str(harness.weft), "export", "--format", "folded", "--source", EVENT]
    ours = harness.measure("weft export --format folded", [*command, recording])
    selves, totals = _read(ours.output)
    report = harness.ask([harness.weft, "report", recording, "--source", EVENT, "--format", "csv"])
    harness.agree("self by function, with report", selves, profiles.from_weft(report, "self"))
    harness.agree("totals by function, with report", totals, profiles.from_weft(report, "total"))
    if not harness.slow_peers:
        harness.show("skipped", "perf script, as --quick asks")
        return

    perf = harness.measure("perf script", ["perf", "script", "-i", recording])
    harness.agree("self by function, with perf script", selves, _read_perf(perf.output))
    harness.judge_speed(ours, perf, 30)


def _read(output: Path) -> tuple[profiles.Profile, profiles.Profile]:
    """The self and the total of each function."""
    selves, totals = profiles.Profile(), profiles.Profile()
    for line in lines(output):
        stack, _, weight = line.rpartition(" ")
        functions = stack.split(";")[1:]
        selves[EVENT, functions[-1]] += int(weight)
        for function in set(functions):
            totals[EVENT, function] += int(weight)
    return profiles.own(selves), profiles.own(totals)


def _read_perf(output: Path) -> profiles.Profile:
    """A sample is a line that ends in "PERIOD EVENT:", and then "ADDRESS FUNCTION+OFFSET" lines."""
    selves = profiles.Profile()
    weight = 0
    for line in lines(output):
        if not line.startswith("\t"):
            fields = line.split()
            weight = int(fields[-2]) if fields and fields[-1].startswith("cpu-clock") else 0
        elif weight:
            selves[EVENT, line.split()[1].partition("+")[0]] += weight
            weight = 0
    return profiles.own(selves)
