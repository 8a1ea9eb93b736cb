"""How costs grow: commands on a made-up trace, and on one that is ten times as large."""

import shlex
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench import recordings
from bench.harness import Harness, megabytes
from bench.process import Command, Cost, count_instructions, least, measure, note, rows, run
from bench.suites.switches import BYTES_PER_EXECUTION

MOST_RUNS = 2
BYTES_PER_COUNTER = 8

# OUT stands for a path that does not exist yet, and TRACE for the trace a second time.
OF_SAMPLES = [
    "info",
    "samples --format csv",
    "report",
    "tree",
    "callers function_100",
    "annotate function_100",
    "export --format folded",
    "export --format pprof -o OUT",
    "export --format callgrind -o OUT",
]
OF_EXECUTIONS = [
    "threads",
    "executions --sort duration_ns",
    "executions --format csv",
    "waits",
    "query 'SELECT sum(duration_ns) FROM executions'",
]
OF_BOTH = [
    "summary",
    "diff TRACE",
    "export --format perfetto -o OUT",
    "export --format parquet -o OUT",
    "view --no-open -o OUT",
]
OF_ALL = [
    *OF_SAMPLES,
    *OF_EXECUTIONS,
    *OF_BOTH,
    "threads --by cpu",
    "report --during ipc<0.5",
    "export --format firefox -o OUT",
    "export --format sqlite -o OUT",
]


@dataclass(frozen=True)
class Machine:
    """What a made-up trace holds. The counters are read at each switch."""

    cpus: int = 8
    threads: int = 96
    executions: int = 0
    samples: int = 0
    counters: int = 0


def samples(harness: Harness) -> None:
    """Commands on 1 and on 10 million samples (3 GB)"""
    small, large = (Machine(executions=n // 10, samples=n) for n in (10**6, 10**7))
    _compare(harness, small, large, OF_SAMPLES + OF_BOTH)


def executions(harness: Harness) -> None:
    """Commands on 2 and on 20 million executions"""
    small, large = (Machine(executions=2 * n, samples=n // 100) for n in (10**6, 10**7))
    _compare(harness, small, large, OF_EXECUTIONS + OF_BOTH)


def threads(harness: Harness) -> None:
    """Commands on 10,000 threads and 51 CPUs, and on 100,000 and 512"""
    small = Machine(cpus=51, threads=10_000, executions=100_000, samples=50_000, counters=2)
    large = Machine(cpus=512, threads=100_000, executions=10**6, samples=500_000, counters=2)
    _compare(harness, small, large, OF_ALL)


def work(harness: Harness) -> None:
    """A briefer trace of as many threads, in instructions, which no cache changes"""
    small = Machine(cpus=51, threads=10_000, executions=20_000, samples=5_000, counters=2)
    large = Machine(cpus=512, threads=100_000, executions=200_000, samples=50_000, counters=2)
    traces, growth = _write_both(harness, small, large)
    for command in OF_ALL:
        counts = []
        for trace in traces:
            with _invocation(harness, command, trace) as (arguments, printed):
                counts.append(count_instructions(arguments, printed))
        ratio = counts[1] / counts[0]
        result = f"{command}: {counts[1] / 1e9:.1f} billion, {ratio:.2f}x those of the small trace"
        harness.judge(ratio <= growth, result, f"{growth:.2f}x")


def counters(harness: Harness) -> None:
    """The memory of `weft threads` when perf has read four counters at every switch"""
    machine = Machine(executions=2_000_000, counters=4)
    trace = _write(harness, recordings.busy_machine(harness.scratch), machine)
    size = _cost(harness, "threads", trace).peak_bytes / machine.executions
    target = BYTES_PER_EXECUTION + BYTES_PER_COUNTER * machine.counters
    harness.judge(size <= target, f"{size:.1f} bytes an execution", str(target))


def _compare(harness: Harness, small: Machine, large: Machine, commands: list[str]) -> None:
    traces, growth = _write_both(harness, small, large)
    for command in commands:
        before, after = (_cost(harness, command, trace) for trace in traces)
        time, memory = after.seconds / before.seconds, after.peak_bytes / before.peak_bytes
        result = (
            f"{command}: {after.seconds:.1f} s and {megabytes(after.peak_bytes)}, "
            f"{time:.1f}x and {memory:.1f}x those of the small trace"
        )
        harness.judge(max(time, memory) <= growth, result, f"{growth:.2f}x")


def _write_both(harness: Harness, small: Machine, large: Machine) -> tuple[list[Path], float]:
    """The two traces, and how many times larger the second is."""
    programs = recordings.busy_machine(harness.scratch)
    traces = [_write(harness, programs, machine) for machine in (small, large)]
    return traces, traces[1].stat().st_size / traces[0].stat().st_size


def _write(harness: Harness, programs: tuple[Path, Path], machine: Machine) -> Path:
    trace = harness.scratch / f"made-up-{machine.executions}.data"
    written = trace.with_suffix(".csv")
    sizes = [machine.cpus, machine.threads, machine.executions, machine.samples, machine.counters]
    note("writing the trace")
    writer, program = programs
    run([writer, trace, program, *map(str, sizes)], written)
    harness.describe(trace, ", ".join(f"{count:,} {name}" for name, count in vars(machine).items()))
    found = harness.ask([harness.weft, "threads", trace, "--format", "csv"])
    harness.agree("time by thread", _on_cpu_ns(found), _on_cpu_ns(written))
    return trace


def _on_cpu_ns(table: Path) -> dict[int, int]:
    return {int(row["tid"]): int(row["on_cpu_ns"] or 0) for row in rows(table)}


@contextmanager
def _invocation(harness: Harness, command: str, trace: Path) -> Iterator[tuple[Command, Path]]:
    """A command's arguments and a file for what it prints, in a folder that is removed after it."""
    folder = harness.scratch / "results"
    folder.mkdir()
    paths = {"OUT": folder / "result", "TRACE": trace}
    name, *rest = (paths.get(word, word) for word in shlex.split(command))
    try:
        yield [harness.weft, name, trace, *rest], folder / "printed"
    finally:
        shutil.rmtree(folder)


def _cost(harness: Harness, command: str, trace: Path) -> Cost:
    costs = []
    for _ in range(min(harness.runs, MOST_RUNS)):
        with _invocation(harness, command, trace) as (arguments, printed):
            costs.append(measure(arguments, printed))
    return least(costs)
