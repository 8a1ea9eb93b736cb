"""Every command on a made-up machine, and on one with ten times as much of everything."""

import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

from bench import recordings
from bench.harness import Harness, megabytes
from bench.process import Cost, measure, note, rows, run
from bench.suites.switches import BYTES_PER_EXECUTION

GROWTH = 10
BYTES_PER_COUNTER = 8

# OUT stands for a path that does not exist yet, and TRACE for the trace a second time.
COMMANDS = [
    "summary",
    "info",
    "threads",
    "executions --sort duration_ns",
    "executions --format csv",
    "samples --format csv",
    "waits",
    "report",
    "report --during ipc<0.5",
    "tree",
    "callers function_100",
    "annotate function_100",
    "diff TRACE",
    "query 'SELECT sum(duration_ns) FROM executions'",
    "export --format folded",
    "export --format pprof -o OUT",
    "export --format perfetto -o OUT",
    "export --format parquet -o OUT",
    "view --no-open -o OUT",
]


@dataclass(frozen=True)
class Machine:
    """What a made-up trace holds. The counters are read at each switch."""

    cpus: int = 51
    threads: int = 10_000
    executions: int = 2_000_000
    samples: int = 1_000_000
    counters: int = 2


LARGE = Machine(cpus=512, threads=100_000, executions=20_000_000, samples=10_000_000)


def commands(harness: Harness) -> None:
    """Every command at two sizes (only when named: it takes long, and 12 GB of disk)"""
    traces = [_write(harness, Machine()), _write(harness, LARGE)]
    for command in COMMANDS:
        small, large = (_cost(harness, command, trace) for trace in traces)
        time, memory = large.seconds / small.seconds, large.peak_bytes / small.peak_bytes
        result = (
            f"{command}: {large.seconds:.1f} s and {megabytes(large.peak_bytes)}, "
            f"{time:.1f}x and {memory:.1f}x those of the small trace"
        )
        harness.judge(max(time, memory) <= GROWTH, result, f"{GROWTH}x")


def counters(harness: Harness) -> None:
    """The memory of `weft threads` when perf has read four counters at every switch"""
    machine = Machine(cpus=8, threads=100, samples=0, counters=4)
    size = _cost(harness, "threads", _write(harness, machine)).peak_bytes / machine.executions
    target = BYTES_PER_EXECUTION + BYTES_PER_COUNTER * machine.counters
    harness.judge(size <= target, f"{size:.1f} bytes an execution", str(target))


def _write(harness: Harness, machine: Machine) -> Path:
    trace = harness.scratch / f"{machine.cpus}-cpus-{machine.counters}-counters.data"
    written = trace.with_suffix(".csv")
    sizes = [machine.cpus, machine.threads, machine.executions, machine.samples, machine.counters]
    note("writing the trace")
    writer, program = recordings.busy_machine(harness.scratch)
    run([writer, trace, program, *map(str, sizes)], written)
    harness.describe(trace, ", ".join(f"{count:,} {name}" for name, count in vars(machine).items()))
    found = harness.ask([harness.weft, "threads", trace, "--format", "csv"])
    harness.agree("time by thread", _on_cpu_ns(found), _on_cpu_ns(written))
    return trace


def _on_cpu_ns(table: Path) -> dict[int, int]:
    return {int(row["tid"]): int(row["on_cpu_ns"] or 0) for row in rows(table)}


def _cost(harness: Harness, command: str, trace: Path) -> Cost:
    folder = harness.scratch / "results"
    folder.mkdir()
    paths = {"OUT": folder / "result", "TRACE": trace}
    name, *rest = (paths.get(word, word) for word in shlex.split(command))
    cost = measure([harness.weft, name, trace, *rest], folder / "printed")
    shutil.rmtree(folder)
    return cost
