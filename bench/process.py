"""Runs programs, and measures what they cost."""

import csv
import resource
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]


class Unavailable(Exception):
    """This machine lacks something that a benchmark or a peer needs."""


class Failed(Exception):
    """A program failed, or two programs gave different answers."""


@dataclass(frozen=True)
class Cost:
    """CPU time, user plus system over all threads, and peak resident memory."""

    seconds: float
    peak_bytes: int


def note(text: str) -> None:
    """Tells of progress, apart from the results."""
    print(f"  ... {text}", file=sys.stderr, flush=True)


def run(command: Command, output: Path | None = None) -> None:
    """Runs a command to its end. Its standard output goes to `output`, or nowhere."""
    with open(output or "/dev/null", "wb") as file:
        result = subprocess.run(
            command, stdin=subprocess.DEVNULL, stdout=file, stderr=subprocess.PIPE
        )
    if result.returncode != 0:
        errors = result.stderr.decode(errors="replace").strip()
        raise Failed(f"{shlex.join(map(str, command))}: status {result.returncode}\n{errors}")


def measure(command: Command, output: Path) -> Cost:
    """Runs a command once and returns its cost."""
    # A child starts with its parent's peak memory, so the small GNU time stands in between.
    # Its clock has only 10 ms steps, so the CPU time comes from getrusage.
    peak = output.with_suffix(".peak")
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run(["/usr/bin/time", "--format=%M", f"--output={peak}", *command], output)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime - before.ru_utime + after.ru_stime - before.ru_stime
    return Cost(seconds, int(peak.read_text()) * 1024)


def least(costs: Sequence[Cost]) -> Cost:
    """The cost of a program that was run several times. Other work only ever adds to it."""
    return Cost(min(c.seconds for c in costs), min(c.peak_bytes for c in costs))


def count_instructions(command: Command, output: Path) -> int:
    """Runs a command once, slowly, and returns how many instructions it took in user mode."""
    if not shutil.which("valgrind"):
        raise Unavailable("valgrind is not installed")
    counts = output.with_suffix(".counts")
    options = ["--tool=cachegrind", "--cache-sim=no", f"--cachegrind-out-file={counts}"]
    run(["valgrind", "--quiet", *options, *command], output)
    return int(counts.read_text().rpartition("summary:")[2])


def lines(path: Path) -> Iterator[str]:
    """The lines of a program's output, one at a time."""
    with open(path, errors="replace") as file:
        yield from file


def rows(path: Path) -> Iterator[dict[str, str]]:
    """The rows of a program's CSV output, one at a time."""
    with open(path, newline="") as file:
        yield from csv.DictReader(file)
