"""The cost of a large symbol table: one program, with and without symbols that it never runs."""

from pathlib import Path

from bench import profiles, recordings
from bench.harness import Harness
from bench.process import Command, run

EXTRA_SYMBOLS = 100_000
TARGET_SECONDS = 0.1


def report(harness: Harness) -> None:
    """what 100,000 more symbols in a module add to `weft report`"""
    # One recording serves both, since a stray sample in libc costs as much as all the symbols.
    recording, program = recordings.symbols(harness.data, EXTRA_SYMBOLS)
    functions = recordings.FUNCTIONS + EXTRA_SYMBOLS
    harness.describe(recording, f"a module with {functions:,} functions")
    thinned = _without_unused_symbols(program, harness.scratch / program.name)
    command: Command = [harness.weft, "report", recording, "--format", "csv"]
    few = harness.measure("weft report, without", [*command, "--path-map", f"{program}={thinned}"])
    many = harness.measure("weft report", command)
    perf = harness.measure("perf report", profiles.perf_counts_command(recording))
    samples, _ = profiles.from_perf_counts(perf.output)
    for ours in (few, many):
        harness.agree("samples by function", profiles.from_weft(ours.output, "samples"), samples)
    added = many.cost.seconds - few.cost.seconds
    result = f"the symbols add {added:.3f} s"
    harness.judge(added < TARGET_SECONDS, result, f"under {TARGET_SECONDS} s")


def _without_unused_symbols(program: Path, copy: Path) -> Path:
    run(["objcopy", "--wildcard", f"--strip-symbol={recordings.UNUSED_PREFIX}*", program, copy])
    return copy
