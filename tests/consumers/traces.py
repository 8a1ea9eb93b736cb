"""The traces that every check reads. None needs the right to record."""

import random
import struct
from collections.abc import Iterator
from pathlib import Path

from bench import lttng_trace
from bench.process import run
from consumers.context import ROOT, Trace

# Each names a function and a thread.
ODD_NAMES = [b'say "hi"', b"a;b c", b"two\nlines", b"=1+1", b"bad\xff\xfe", b"(7) x", b"0x10"]

PROGRAM = """
static inline __attribute__((always_inline)) int inner(volatile int *p) {
    return *p * 7 + *p;
}
static inline __attribute__((always_inline)) int outer(volatile int *p) {
    int first = inner(p);
    return first ^ *p;
}
__attribute__((noinline)) int work(volatile int *p) {
    *p = outer(p);
    return *p + inner(p);
}
int main(void) {
    volatile int value = 1;
    return work(&value) + outer(&value);
}
"""

PID = 100
IMAGE = 0x40_0000
KERNEL = 0xFFFF_FFFF_8100_0000
MMAP, COMM, SAMPLE, SWITCH, KSYMBOL, ATTR = 1, 3, 9, 14, 17, 64
IN_KERNEL, IN_USER, SWITCH_OUT = 1, 2, 1 << 13
KERNEL_PART, USER_PART = 2**64 - 128, 2**64 - 512
SAMPLE_TYPE = 0x1_01A7  # Identifier, address, thread, time, CPU, period and call chain.
FLAGS = 1 << 18 | 1 << 26  # Every record says who and when, and switches are recorded.


def make(folder: Path) -> list[Trace]:
    demo = ROOT / "examples" / "demo"
    lttng_trace.PACKET_BYTES = 1 << 15  # Each CPU fills one at least.
    lttng_trace.write(folder / "lttng", 200_000, counters=True, system_calls=0)
    written = folder / "written.data"
    written.write_bytes(b"".join(_perf_stream(_build_program(folder))))
    return [
        Trace("demo", [demo / "perf.data.xz", "--symbols", demo / "symbols"]),
        Trace("written", [written]),
        Trace("lttng", [folder / "lttng"]),
    ]


def _build_program(folder: Path) -> Path:
    source, program = folder / "program.c", folder / "program"
    source.write_text(PROGRAM)
    run(["gcc", "-O2", "-g", "-no-pie", "-fno-pie", "-o", program, source])
    return program


def _functions(program: Path) -> dict[str, range]:
    listing = program.with_suffix(".symbols")
    run(["nm", "--print-size", program], listing)
    rows = [row for line in listing.read_text().splitlines() if len(row := line.split()) == 4]
    return {name: range(int(at, 16), int(at, 16) + int(size, 16)) for at, size, _, name in rows}


def _record(kind: int, misc: int, body: bytes) -> bytes:
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def _event(kind: int, misc: int, body: bytes, tid: int = PID, time: int = 1) -> bytes:
    trailer = struct.pack("<IIQQQ", PID, tid, time, tid % 2, 1)
    return _record(kind, misc, body + bytes(-len(body) % 8) + trailer)


def _perf_stream(program: Path) -> Iterator[bytes]:
    """Cycles and instructions of threads with odd names, in code with lines and inlines."""
    yield b"PERFILE2" + struct.pack("<Q", 16)
    for config in 0, 1:
        attr = struct.pack("<IIQQQQQ", 0, 128, config, 1000, SAMPLE_TYPE, 0, FLAGS)
        yield _record(ATTR, 0, attr.ljust(128, b"\0") + struct.pack("<Q", config + 1))
    mapping = struct.pack("<IIQQQ", PID, PID, IMAGE, 0x10000, 0)
    yield _event(MMAP, IN_USER, mapping + bytes(program) + b"\0")
    for n, name in enumerate(ODD_NAMES):
        yield _event(KSYMBOL, 0, struct.pack("<QIHH", KERNEL + 256 * n, 256, 1, 0) + name + b"\0")
        yield _event(COMM, 0, struct.pack("<II", PID, PID + n) + name + b"\0", PID + n)

    functions = _functions(program)
    choices = random.Random(1)
    for turn in range(200):
        tid, start = PID + turn % len(ODD_NAMES), 1_000_000 * (turn + 1)
        yield _event(SWITCH, 0, b"", tid, start)
        for step in range(1, 6):
            chain = [USER_PART, choices.choice(functions["work"]), functions["main"][-1]]
            if in_kernel := choices.random() < 0.3:
                chain[:0] = [KERNEL_PART, KERNEL + 256 * choices.randrange(len(ODD_NAMES))]
            fields = choices.choice([1, 2]), chain[1], PID, tid, start + 100_003 * step, tid % 2
            body = struct.pack("<QQIIQQQ", *fields, choices.randrange(1000, 9000))
            body += struct.pack(f"<{len(chain) + 1}Q", len(chain), *chain)
            yield _record(SAMPLE, IN_KERNEL if in_kernel else IN_USER, body)
        yield _event(SWITCH, SWITCH_OUT, b"", tid, start + 700_001)
