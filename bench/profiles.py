"""Reads profiles from weft's and perf's output, into one form that can be compared.

Only the workload's own functions are kept: the tools may choose different aliases in libc.
"""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from bench.process import lines, rows

# A value for each (event, function), with events under weft's names.
Profile = Counter[tuple[str, str]]

OWN_FUNCTION = re.compile(r"function_\d+|main")
EVENT_HEADING = re.compile(r"# Samples: .* of event '([\w-]+).*\n")


def own(profile: Profile) -> Profile:
    """The part that is in the workload's own functions."""
    return Profile({key: n for key, n in profile.items() if OWN_FUNCTION.fullmatch(key[1])})


def from_weft(output: Path, measure: str) -> Profile:
    """The columns EVENT_`measure` of `weft report --format csv`."""
    profile = Profile()
    for row in rows(output):
        if OWN_FUNCTION.fullmatch(row["function"]):
            for column, value in row.items():
                event, _, suffix = column.rpartition("_")
                if suffix == measure and value:
                    profile[event, row["function"]] += int(value)
    return profile


def perf_report_rows(output: Path) -> Iterator[tuple[str, str, list[str]]]:
    """The event, the function and the fields of each row of `perf report --stdio`."""
    event = ""
    for line in lines(output):
        fields = line.split()
        if heading := EVENT_HEADING.match(line):
            event = heading[1].replace("-", "_")
        elif "[.]" in fields and OWN_FUNCTION.fullmatch(name := fields[fields.index("[.]") + 1]):
            yield event, name, fields


def perf_event_weights(output: Path) -> dict[str, int]:
    """The whole weight of each event in `perf report --stdio`, which its percentages are of."""
    pattern = EVENT_HEADING.pattern + r"# Event count .*: (\d+)"
    found = re.findall(pattern, output.read_text(errors="replace"))
    return {event.replace("-", "_"): int(weight) for event, weight in found}


def perf_counts_command(recording: Path) -> list[str | Path]:
    """A `perf report` whose rows start with exact counts, where the usual one has percentages."""
    options = "--stdio --no-children -g none --fields sample,period,symbol"
    return ["perf", "report", "-i", recording, *options.split()]


def from_perf_counts(output: Path) -> tuple[Profile, Profile]:
    """Samples and weights, from the output of perf_counts_command()."""
    samples, weights = Profile(), Profile()
    for event, function, fields in perf_report_rows(output):
        samples[event, function] += int(fields[0])
        weights[event, function] += int(fields[1])
    return samples, weights


def perf_script_stacks(output: Path) -> Iterator[list[str]]:
    """The frame lines of each sample in `perf script` output, innermost first."""
    frames: list[str] = []
    for line in lines(output):
        if line.startswith("\t"):
            frames.append(line.strip())
        elif frames:
            yield frames
            frames = []
    if frames:
        yield frames
