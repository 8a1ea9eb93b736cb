"""Decoding Intel PT, beside libipt, on a single-stepped program's trace repeated many times."""

import json
import platform
from pathlib import Path

from bench.harness import Harness
from bench.process import Command, Unavailable, lines, note, rows, run
from bench.recordings import WORKLOADS, compile_program

INSTRUCTIONS = 200_000_000


def decode(harness: Harness) -> None:
    """Counting and listing the instructions of an Intel PT trace"""
    library = harness.weft.parent / "libweft.so"
    if not library.exists():
        raise Unavailable(f"{library} is not built")
    bundle = harness.data / "pt"
    expected = write_bundle(harness, bundle, INSTRUCTIONS)
    stream = [bundle / "stream", bundle / "branchy"]
    harness.describe(bundle / "stream", f"{expected:,} instructions")
    peer = _driver(harness, "pt_libipt", ["-lipt"])
    include = WORKLOADS.parent.parent / "include"
    cursor = _driver(harness, "pt_weft", [f"-I{include}", library, f"-Wl,-rpath,{library.parent}"])

    counted = harness.measure("weft threads", [harness.weft, "threads", bundle, "--format", "csv"])
    blocks = harness.measure("libipt's block decoder", [peer, "count", *stream])
    total = {"instructions": sum(int(row["traced_instructions"]) for row in rows(counted.output))}
    harness.agree("count, with the program", total, {"instructions": expected})
    harness.agree("count, with libipt", total, _figures(blocks.output))
    harness.judge_speed(counted, blocks, 10)

    listed = harness.measure("opening, and weft_cursor_read", [cursor, "addresses", bundle])
    if harness.slow_peers:
        each = harness.measure("libipt's instruction decoder", [peer, "addresses", *stream])
        figures = _figures(listed.output)
        ratio = each.cost.seconds * 1e9 / figures.pop("walk_ns")
        harness.agree("addresses", figures, _figures(each.output))
        harness.judge(ratio >= 30, f"{ratio:.1f}x as fast, once the trace is open", "30x")
        harness.judge_speed(listed, each, 30)
    harness.measure("weft report", [harness.weft, "report", bundle])

    seeks = _figures(harness.ask([cursor, "seek", bundle]))
    each_item = listed.cost.peak_bytes / seeks["items"]
    harness.judge(each_item < 0.5, f"{each_item:.2f} bytes an item, at the peak", "0.5")
    slowest, mean = seeks["slowest_ns"] / 1e6, seeks["mean_ns"] / 1e6
    harness.judge(slowest < 1, f"any id in {slowest:.3f} ms, {mean:.3f} on average", "1 ms")


def _driver(harness: Harness, name: str, linking: Command) -> Path:
    return compile_program(harness.scratch / name, ["-O3", WORKLOADS / f"{name}.c", *linking])


def _figures(output: Path) -> dict[str, int]:
    return {name: int(value) for name, value in map(str.split, lines(output))}


def write_bundle(harness: Harness, folder: Path, least: int) -> int:
    """Makes a bundle of at least so many instructions, unless it exists. Returns their number."""
    if platform.machine() != "x86_64" or not Path("/usr/include/intel-pt.h").exists():
        raise Unavailable("it needs an x86-64 machine and libipt-dev")
    count_file = folder / "instructions"
    if count_file.exists():
        return int(count_file.read_text())

    note("single-stepping the program")
    folder.mkdir(exist_ok=True)
    bare = ["-static", "-nostdlib", "-no-pie", "-fno-pie", "-fcf-protection=none", "-Wl,-estart"]
    program = compile_program(folder / "branchy", [*bare, WORKLOADS / "branchy.c"])
    recorder = _driver(harness, "pt_record", ["-lipt"])
    once, count = harness.scratch / "once", harness.scratch / "count"
    run([recorder, program, once], count)
    repeats = least // int(count.read_text()) + 1
    (folder / "stream").write_bytes(once.read_bytes() * repeats)
    process = {
        "pid": 1,
        "threads": [{"tid": 1, "iptTrace": "stream"}],
        "modules": [{"systemPath": "branchy", "loadAddress": "0x400000"}],
    }
    cpu = {"vendor": "GenuineIntel", "family": 6, "model": 85, "stepping": 4}
    description = {"type": "intel-pt", "cpuInfo": cpu, "processes": [process]}
    (folder / "trace.json").write_text(json.dumps(description))
    total = repeats * int(count.read_text())
    count_file.write_text(str(total))
    return total
