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
from bench.suites import pmclog, pt
from bench.suites.switches import BYTES_PER_EXECUTION

MOST_RUNS = 2
BYTES_PER_COUNTER = 8

# OUT stands for a path that does not exist yet, TRACE for the trace where it is not the first
# argument alone, and ROOT for its folder, which holds the traced program.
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
    "diff TRACE TRACE",
    "export --format perfetto -o OUT",
    "export --format parquet -o OUT",
    "export --format otf2 -o OUT",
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
OF_SLOTS = [
    f"topdown --model intel-metrics-plain {rows}"
    for rows in ("--by thread", "--by cpu", "--by execution --format csv", "--interval 1ms")
]
OF_INSTRUCTIONS = [
    "instructions",
    "instructions --info",
    "instructions --forwards --only-events --all",
    "calls",
    "calls --depth 3 --format csv",
    "bundle -o OUT",
]
OF_LOGS = [f"pmcstat -R TRACE -r ROOT {flag} OUT" for flag in ("-o", "-G", "-F", "-m")]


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
    _compare(harness, _write(harness, small, large), OF_SAMPLES + OF_BOTH)


def executions(harness: Harness) -> None:
    """Commands on 2 and on 20 million executions"""
    small, large = (Machine(executions=2 * n, samples=n // 100) for n in (10**6, 10**7))
    _compare(harness, _write(harness, small, large), OF_EXECUTIONS + OF_BOTH)


def threads(harness: Harness) -> None:
    """Commands on 10,000 threads and 51 CPUs, and on 100,000 and 512"""
    small = Machine(cpus=51, threads=10_000, executions=100_000, samples=50_000, counters=2)
    large = Machine(cpus=512, threads=100_000, executions=10**6, samples=500_000, counters=2)
    _compare(harness, _write(harness, small, large), OF_ALL)


def topdown(harness: Harness) -> None:
    """`weft topdown` on 1 and on 10 million executions, of 10,000 and 100,000 threads"""
    small = Machine(cpus=51, threads=10_000, executions=10**6, counters=9)
    large = Machine(cpus=512, threads=100_000, executions=10**7, counters=9)
    _compare(harness, _write(harness, small, large), OF_SLOTS)


def traced(harness: Harness) -> None:
    """Commands on 200 million and on 2 billion instructions of Intel PT"""
    bundles = {harness.scratch / f"pt-{n}": n * pt.INSTRUCTIONS for n in (1, 10)}
    for bundle, size in bundles.items():
        count = pt.write_bundle(harness, bundle, size)
        harness.describe(bundle / "stream", f"{count:,} instructions")
    _compare(harness, list(bundles), OF_INSTRUCTIONS)


def pmcstat(harness: Harness) -> None:
    """`weft pmcstat` on hwpmc logs of 200 MB and 2 GB"""
    _, program = recordings.busy_machine(harness.scratch)
    logs = {harness.scratch / f"{n}.pmclog": n * pmclog.LOG_BYTES for n in (1, 10)}
    for log, size in logs.items():
        written = pmclog.write_log(harness, log, program, size)
        harness.describe(log, f"{sum(written.values()):,} samples")
    _compare(harness, list(logs), OF_LOGS)


def work(harness: Harness) -> None:
    """A briefer trace of as many threads, in instructions, which no cache changes"""
    small = Machine(cpus=51, threads=10_000, executions=20_000, samples=5_000, counters=2)
    large = Machine(cpus=512, threads=100_000, executions=200_000, samples=50_000, counters=2)
    traces = _write(harness, small, large)
    growth = _size(traces[1]) / _size(traces[0])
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
    [trace] = _write(harness, machine)
    size = _cost(harness, "threads", trace).peak_bytes / machine.executions
    target = BYTES_PER_EXECUTION + BYTES_PER_COUNTER * machine.counters
    harness.judge(size <= target, f"{size:.1f} bytes an execution", str(target))


def _compare(harness: Harness, traces: list[Path], commands: list[str]) -> None:
    growth = _size(traces[1]) / _size(traces[0])
    for command in commands:
        before, after = (_cost(harness, command, trace) for trace in traces)
        time, memory = after.seconds / before.seconds, after.peak_bytes / before.peak_bytes
        result = (
            f"{command}: {after.seconds:.1f} s and {megabytes(after.peak_bytes)}, "
            f"{time:.1f}x and {memory:.1f}x those of the small trace"
        )
        harness.judge(max(time, memory) <= growth, result, f"{growth:.2f}x")


def _size(trace: Path) -> int:
    return (trace / "stream" if trace.is_dir() else trace).stat().st_size


def _write(harness: Harness, *machines: Machine) -> list[Path]:
    programs = recordings.busy_machine(harness.scratch)
    return [_write_trace(harness, programs, machine) for machine in machines]


def _write_trace(harness: Harness, programs: tuple[Path, Path], machine: Machine) -> Path:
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
    paths = {"OUT": folder / "result", "TRACE": trace, "ROOT": trace.parent}
    words = shlex.split(command)
    if "TRACE" not in words:
        words.insert(1, "TRACE")
    try:
        yield [harness.weft, *(paths.get(word, word) for word in words)], folder / "printed"
    finally:
        shutil.rmtree(folder)


def _cost(harness: Harness, command: str, trace: Path) -> Cost:
    costs = []
    for _ in range(min(harness.runs, MOST_RUNS)):
        with _invocation(harness, command, trace) as (arguments, printed):
            costs.append(measure(arguments, printed))
    return least(costs)
