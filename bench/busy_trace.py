"""Writes a perf.data of a made-up server, with counters in its executions and sampled stacks."""

import random
import struct
from pathlib import Path
from typing import BinaryIO

CPUS = 8
THREADS_PER_CPU = 25
FUNCTIONS = 4000
ROUTES = 20_000
PID = 1000
TEXT = 0xFFFF_FFFF_8100_0000
PERIOD_NS = 50_000

COMM, SAMPLE, SWITCH, KSYMBOL, ATTR, ROUND = 3, 9, 14, 17, 64, 68
IN_KERNEL, SWITCH_OUT, PREEMPTED = 1, 1 << 13, 1 << 14
FIELDS = 1 << 16 | 1 | 2 | 4 | 128 | 256  # Identifier, address, thread, time, CPU and period.
READ, CHAIN, GROUP_WITH_IDS = 16, 32, 8 | 4
SAMPLE_ID_ALL, SWITCHES = 1 << 18, 1 << 26
KERNEL_CONTEXT = 2**64 - 128

# Type, config, period, fields and read format: {context-switches,cycles,instructions}, cpu-clock.
EVENTS = [
    (1, 3, 1, FIELDS | READ, GROUP_WITH_IDS),
    (0, 0, 0, FIELDS | READ, GROUP_WITH_IDS),
    (0, 1, 0, FIELDS | READ, GROUP_WITH_IDS),
    (1, 0, PERIOD_NS, FIELDS | CHAIN, 0),
]


def write(path: Path, executions: int) -> None:
    """Each execution has one sample."""
    chance = random.Random(1)
    chains = [_chain(chance) for _ in range(ROUTES)]
    totals = [[0, 0, 0] for _ in range(CPUS)]
    with open(path, "wb") as file:
        _write_preamble(file)
        for number in range(executions):
            cpu, turn = number % CPUS, number // CPUS
            # Every 1000 turns, all threads move on to the next CPU.
            thread = (cpu + turn // 1000) % CPUS + CPUS * chance.randrange(THREADS_PER_CPU)
            start = (turn + 1) * 2 * PERIOD_NS
            length = min(2000 + int(chance.expovariate(1 / 30_000)), 2 * PERIOD_NS - 100)
            counts = totals[cpu]
            counts[0] += 1
            counts[1] += 3 * length
            counts[2] += int(3 * length * chance.uniform(0.3, 0.8 + thread % 7 / 3))
            tid, end = PID + thread, start + length
            reads = [word for i, n in enumerate(counts) for word in (n, _id(i, cpu))]
            chain = chains[int(ROUTES * chance.random() ** 3)]
            _put(file, SWITCH, 0, _trailer(tid, start, cpu))
            _put(file, SAMPLE, IN_KERNEL, _sample(3, tid, start + length // 2, cpu, chain))
            _put(file, SAMPLE, IN_KERNEL, _sample(0, tid, end, cpu, struct.pack("<7Q", 3, *reads)))
            _put(file, SWITCH, SWITCH_OUT | PREEMPTED * (turn % 2), _trailer(tid, end + 1, cpu))
            if number % (1000 * CPUS) == 0:
                _put(file, ROUND, 0, b"")


def _id(event: int, cpu: int) -> int:
    return 100 * (event + 1) + cpu


def _put(file: BinaryIO, kind: int, misc: int, body: bytes) -> None:
    file.write(struct.pack("<IHH", kind, misc, 8 + len(body)) + body)


def _trailer(tid: int, time: int, cpu: int) -> bytes:
    return struct.pack("<IIQQQ", PID, tid, time, cpu, _id(0, cpu))


def _sample(event: int, tid: int, time: int, cpu: int, rest: bytes) -> bytes:
    _, _, period, fields, _ = EVENTS[event]
    (address,) = struct.unpack_from("<Q", rest, 16) if fields & CHAIN else (TEXT,)
    return struct.pack("<QQIIQQQ", _id(event, cpu), address, PID, tid, time, cpu, period) + rest


def _chain(chance: random.Random) -> bytes:
    """Function n calls 2n + 1 and 2n + 2, wrapping round."""
    route = [0]
    for _ in range(chance.randrange(8, 24)):
        route.append((2 * route[-1] + 1 + (chance.random() < 0.3)) % FUNCTIONS)
    words = [KERNEL_CONTEXT, *(TEXT + 0x100 * function + 0x10 for function in reversed(route))]
    return struct.pack(f"<{len(words) + 1}Q", len(words), *words)


def _write_preamble(file: BinaryIO) -> None:
    file.write(b"PERFILE2" + struct.pack("<Q", 16))
    for event, (kind, config, period, fields, read_format) in enumerate(EVENTS):
        flags = SAMPLE_ID_ALL | SWITCHES * (event == 0)
        attr = struct.pack("<IIQQQQQ80x", kind, 128, config, period, fields, read_format, flags)
        ids = struct.pack(f"<{CPUS}Q", *(_id(event, cpu) for cpu in range(CPUS)))
        _put(file, ATTR, 0, attr + ids)
    for n in range(FUNCTIONS):
        symbol = struct.pack("<QIHH16s", TEXT + 0x100 * n, 0x100, 1, 0, b"function_%d" % n)
        _put(file, KSYMBOL, 0, symbol + _trailer(PID, 1, 0))
    for n in range(CPUS * THREADS_PER_CPU):
        name = struct.pack("<II16s", PID, PID + n, b"worker-%d" % n)
        _put(file, COMM, 0, name + _trailer(PID + n, 1, 0))
