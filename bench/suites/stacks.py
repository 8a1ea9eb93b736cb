"""Profiles of a million samples with deep and varied stacks."""

from pathlib import Path

from bench import profiles, recordings, samply
from bench.harness import Harness, Measured
from bench.process import Unavailable, note

# perf prints percentages to two places.
PERCENT_ROUNDING = 0.00501


def report_self(harness: Harness) -> None:
    """`weft report --self` on a million samples with stacks"""
    recording = _recording(harness)
    ours = _measure_weft(harness, recording, "--self")
    perf = _measure_perf(harness, recording, "--no-children")
    _check_self(harness, recording, ours)
    harness.judge_speed(ours, perf, 10)
    harness.judge_memory(ours, perf, 5)


def report(harness: Harness) -> None:
    """`weft report`, with totals, on a million samples with stacks"""
    recording = _recording(harness)
    ours = _measure_weft(harness, recording)
    _check_self(harness, recording, ours)
    if not harness.slow_peers:
        harness.show("skipped", "perf report --children and samply, as --quick asks")
        return

    perf = _measure_perf(harness, recording, "--children")
    _check_totals(harness, ours, perf)
    harness.judge_speed(ours, perf, 50)
    harness.judge_memory(ours, perf, 3)
    try:
        harness.judge_speed(ours, _measure_samply(harness, recording), 15)
    except Unavailable as reason:
        harness.show("skipped", str(reason))


def _measure_weft(harness: Harness, recording: Path, *options: str) -> Measured:
    label = " ".join(["weft report", *options])
    return harness.measure(label, [harness.weft, "report", recording, *options, "--format", "csv"])


def _measure_perf(harness: Harness, recording: Path, children: str) -> Measured:
    options = ["--stdio", children, "-g", "none"]
    return harness.measure(f"perf report {children}", ["perf", "report", "-i", recording, *options])


def _measure_samply(harness: Harness, recording: Path) -> Measured:
    options = ["--save-only", "--output", str(harness.scratch / "profile.json")]
    program = samply.locate(harness.data)
    return harness.measure("samply import", [program, "import", *options, recording])


def _check_self(harness: Harness, recording: Path, ours: Measured) -> None:
    counts = harness.ask(profiles.perf_counts_command(recording))
    samples, weights = profiles.from_perf_counts(counts)
    harness.agree("samples by function", profiles.from_weft(ours.output, "samples"), samples)
    harness.agree("self weights by function", profiles.from_weft(ours.output, "self"), weights)


def _check_totals(harness: Harness, ours: Measured, perf: Measured) -> None:
    weights = profiles.perf_event_weights(perf.output)
    our_shares = {
        (event, function): 100 * total / weights[event]
        for (event, function), total in profiles.from_weft(ours.output, "total").items()
    }
    perf_shares = {
        (event, function): float(fields[0].rstrip("%"))
        for event, function, fields in profiles.perf_report_rows(perf.output)
    }
    harness.agree("totals by function, to 0.01%", our_shares, perf_shares, PERCENT_ROUNDING)


def _recording(harness: Harness) -> Path:
    recording = recordings.stacks(harness.data)
    # Counting takes longer than recording, so the result is kept.
    contents = recording.with_suffix(".txt")
    if not contents.exists() or contents.stat().st_mtime < recording.stat().st_mtime:
        contents.write_text(_count_contents(harness, recording))
    harness.describe(recording, contents.read_text())
    return recording


def _count_contents(harness: Harness, recording: Path) -> str:
    note(f"counting what {recording.name} holds")
    output = harness.ask(["perf", "script", "-i", recording, "--no-inline", "-F", "ip,sym"])
    samples = frames = 0
    stacks: set[int] = set()
    places: set[str] = set()
    for stack in profiles.perf_script_stacks(output):
        samples += 1
        frames += len(stack)
        stacks.add(hash(tuple(stack)))
        places.update(stack)
    functions = {place.partition(" ")[2] for place in places}
    return (
        f"{samples:,} samples, {frames:,} frames, {len(functions):,} functions, "
        f"{len(stacks):,} distinct stacks"
    )
