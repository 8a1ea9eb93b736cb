"""A FreeBSD hwpmc log, written here, whose stacks are those of the perf.data benchmark."""

import random
import struct
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from bench import profiles, recordings
from bench.harness import Harness, megabytes

LOG_BYTES = 200_000_000
BUFFER_BYTES = 256 * 1024
CPUS = 4
PID, FIRST_TID = 700, 100_100
BASE = 0x2000_0000_0000
PERIOD = 100_003
FIXED_CYCLES = 0x10001
INITIALIZE, ALLOCATE, EXEC, CALL_CHAIN = 3, 5, 9, 16

Chain = tuple[str, bytes]  # The function of the leaf, and all addresses.


def report(harness: Harness) -> None:
    """`weft report` on an hwpmc log, beside the same on perf.data"""
    recording = recordings.stacks(harness.data)
    program = recording.with_name("call-graph")
    log = harness.scratch / "samples.pmclog"
    written = write_log(harness, log, program, LOG_BYTES)
    harness.describe(log, f"{sum(written.values()):,} samples of {recordings.ROUTES:,} stacks")

    command = [str(harness.weft), "report", "--format", "csv"]
    ours = harness.measure("weft report, hwpmc", [*command, log, "--symbols", program.parent])
    peer = harness.measure("weft report, perf.data", [*command, recording])
    expected = {("cycles", function): count for function, count in written.items()}
    harness.agree("samples by function", profiles.from_weft(ours.output, "samples"), expected)

    speed = log.stat().st_size / ours.cost.seconds
    ratio = speed / (recording.stat().st_size / peer.cost.seconds)
    result = f"{megabytes(int(speed))} a second, {ratio:.2f}x the rate on perf.data"
    harness.judge(ratio >= 0.5, result, "0.5x")


def _chains(harness: Harness, program: Path) -> list[Chain]:
    """The routes of call_graph.c: each bit chooses one of a function's two calls."""
    symbols = (line.split() for line in harness.ask(["nm", program]).read_text().splitlines())
    starts = {fields[2]: BASE + int(fields[0], 16) for fields in symbols if len(fields) == 3}
    functions = [starts[f"function_{n}"] for n in range(recordings.FUNCTIONS)]
    choices = random.Random(1)
    chains = []
    for _ in range(recordings.ROUTES):
        function, addresses = 0, [starts["_start"] + 4, starts["main"] + 4]
        route = choices.getrandbits(32)
        for level in range(choices.randrange(23, 32)):
            side = route >> level & 1
            addresses.append(functions[function] + 8 + 4 * side)
            function = (2 * function + 1 + side) % len(functions)
        addresses.append(functions[function] + 4)
        chains.append(
            (f"function_{function}", struct.pack(f"<{len(addresses)}Q", *addresses[::-1]))
        )
    return chains


def _record(kind: int, ticks: int, body: bytes) -> bytes:
    body += bytes(-len(body) % 4)
    return struct.pack("<IIQ", 0xEE00_0000 | kind << 16 | 16 + len(body), 0, ticks) + body


def _opening(program: str) -> Iterator[bytes]:
    yield _record(INITIALIZE, 0, struct.pack("<IIQqq64x", 0x0A00_0000, 0x98, 10**9, 10**9, 0))
    for cpu in range(CPUS):
        yield _record(ALLOCATE, 1, struct.pack("<IIIIQ", cpu << 20, FIXED_CYCLES, 0x80, 0, PERIOD))
    path = f"/{program}\0".encode()
    yield _record(EXEC, 2, struct.pack("<IIQQ", PID, 0, 2 * BASE, BASE) + path)


def write_log(harness: Harness, path: Path, program: Path, size: int) -> Counter[str]:
    """Each CPU fills a buffer of its own, so the records are out of order as real ones are."""
    chains = _chains(harness, program)
    written: Counter[str] = Counter()
    buffers = [bytearray() for _ in range(CPUS)]
    with open(path, "wb") as file:
        file.writelines(_opening(program.name))
        sample = 0
        while file.tell() < size:
            sample += 1
            cpu = sample % CPUS
            leaf, addresses = chains[sample % len(chains)]
            written[leaf] += 1
            ids = struct.pack("<IIII", PID, FIRST_TID + cpu, cpu << 20, cpu << 16 | 1)
            record = _record(CALL_CHAIN, sample * 10_000, ids + addresses)
            if len(buffers[cpu]) + len(record) > BUFFER_BYTES:
                file.write(buffers[cpu])
                buffers[cpu].clear()
            buffers[cpu] += record
        file.writelines(buffers)
    return written
