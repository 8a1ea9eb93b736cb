"""Builds the workloads and records them with perf. A recording is made once and then reused."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from bench.process import Command, Failed, Unavailable, note, run

WORKLOADS = Path(__file__).parent / "workloads"
FUNCTIONS = 4000
ROUTES = 178_000
DWARF_PERIOD_NS = 500_000
FRAME_POINTERS = ["-fno-omit-frame-pointer"]
UNUSED_PREFIX = "_ZN7library"


def stacks(folder: Path) -> Path:
    """A million samples of two clocks, with frame-pointer stacks of about 30 frames."""
    return _record(
        folder / "report.data",
        ["-g", "-e", "cpu-clock:u,task-clock:u", "-c", "50000"],
        lambda: [_call_graph(folder / "call-graph", FRAME_POINTERS), str(ROUTES), "26000"],
    )


def switches(folder: Path) -> Path:
    """Two million context switches, as switch records."""
    return _record(
        folder / "switches.data",
        ["-e", "dummy:u", "--switch-events", "--sample-cpu"],
        lambda: [ping_pong(folder), "2000000"],
    )


def ping_pong(folder: Path) -> Path:
    """The program whose two threads do nothing but switch."""
    return compile_program(folder / "ping-pong", [WORKLOADS / "ping_pong.c"])


def busy_machine(folder: Path) -> tuple[Path, Path]:
    """The program that writes a made-up perf.data, and one whose code its stacks can be in."""
    writer = compile_program(folder / "busy-machine", [WORKLOADS / "busy_machine.c"])
    return writer, _call_graph(folder / "call-graph", FRAME_POINTERS)


def dwarf(folder: Path) -> Path:
    """200 MB of samples that copy the stack, of a program with inlines and no frame pointers."""
    flags = ["-g", "-fomit-frame-pointer"]
    return _record(
        folder / "dwarf.data",
        ["--call-graph", "dwarf", "-e", "cpu-clock:u", "-c", str(DWARF_PERIOD_NS)],
        lambda: [_call_graph(folder / "call-graph-dwarf", flags), str(ROUTES), "12000"],
    )


def symbols(folder: Path, extra: int) -> tuple[Path, Path]:
    """A short profile, and its program, which has `extra` more symbols than it uses."""
    program = folder / f"symbols-{extra}"

    def workload() -> Command:
        padding = program.with_suffix(".s")
        padding.write_text(_unused_functions(extra))
        return [_call_graph(program, [*FRAME_POINTERS, padding]), str(ROUTES), "500"]

    options = ["-e", "cpu-clock:u", "-c", "250000"]
    return _record(program.with_suffix(".data"), options, workload), program


def _record(path: Path, options: list[str], workload: Callable[[], Command]) -> Path:
    if not shutil.which("perf"):
        raise Unavailable("perf is not installed")
    if path.exists():
        return path

    partial = path.with_suffix(".partial")
    record: Command = ["perf", "record", "--no-buildid-cache", "-o", partial, *options]
    try:
        run([*record, "true"])
    except Failed as refusal:
        raise Unavailable(f"perf may not record here: {refusal}") from refusal
    partial.unlink()

    note(f"recording {path}")
    # A large ring loses fewer samples, but only root may lock that much memory.
    ring = ["--mmap-pages=64M"] if os.geteuid() == 0 else []
    run([*record, *ring, *workload()])
    return partial.rename(path)


def compile_program(program: Path, arguments: Command) -> Path:
    run(["gcc", "-O2", "-D_GNU_SOURCE", "-pthread", f"-I{WORKLOADS}", "-o", program, *arguments])
    return program


def call_graph_source(source: Path) -> Path:
    """Function n calls 2n + 1 and 2n + 2, wrapping round, so that routes reach them all."""
    with open(source, "w") as file:
        print('#include "call_graph.h"', file=file)
        for n in range(FUNCTIONS):
            left, right = (2 * n + 1) % FUNCTIONS, (2 * n + 2) % FUNCTIONS
            print(f"FUNCTION(function_{n}, function_{left}, function_{right})", file=file)
    return source


def _call_graph(program: Path, arguments: Command) -> Path:
    source = call_graph_source(program.with_suffix(".c"))
    # Kept whole, a function has one symbol and sets up its frame before it works.
    whole = ["-fno-partial-inlining", "-fno-shrink-wrap", "-fno-ipa-icf"]
    return compile_program(program, [*whole, *arguments, WORKLOADS / "call_graph.c", source])


def _unused_functions(count: int) -> str:
    """Assembly for `count` functions with C++ names, which costs less to build than C++."""
    text = ['.section .note.GNU-stack,"",%progbits', ".text"]
    for n in range(count):
        name = f"{UNUSED_PREFIX}11Widget{n % 997:05}12method{n:06}ERKSsm"
        text += [f".globl {name}", f".type {name},%function", f"{name}: ret"]
        text += [f".size {name},.-{name}"]
    return "\n".join(text) + "\n"
