"""The page of `weft view`, for a million executions and a million samples."""

import json
import os
import shutil
from pathlib import Path

from bench import recordings
from bench.harness import Harness, megabytes
from bench.process import Unavailable, note, rows, run

ROOT = Path(__file__).resolve().parents[2]
CPUS, THREADS, EXECUTIONS, COUNTERS = 8, 200, 1_000_000, 2
FRAME_MS = 33


def page(harness: Harness) -> None:
    """`weft view` on a million executions and a million samples, in Chromium"""
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
    if not (chromium and shutil.which("node") and (ROOT / "node_modules").is_dir()):
        raise Unavailable("Chromium, Node.js or playwright-core is not installed")
    recording = harness.scratch / "made-up.data"
    note("writing the trace")
    writer, program = recordings.busy_machine(harness.scratch)
    run([writer, recording, program, *map(str, [CPUS, THREADS, EXECUTIONS, EXECUTIONS, COUNTERS])])
    harness.describe(recording, f"{EXECUTIONS:,} executions with counters, and as many samples")

    html = harness.scratch / "page.html"
    harness.measure("weft view", [harness.weft, "view", recording, "--no-open", "-o", html])
    answer = harness.ask(["node", ROOT / "bench/view.js", chromium, html])
    found = json.loads(answer.read_text())
    harness.show("page", f"{megabytes(html.stat().st_size)}; it loads in {_time(found['load'])}")

    threads = list(rows(harness.ask([harness.weft, "threads", recording, "--format", "csv"])))
    names = ["executions", "on_cpu_ns", "instructions", "cycles", "cpu_clock_weight"]
    totals = {name: sum(int(row[name]) for row in threads) for name in names}
    harness.agree("the page's totals", {name: found["totals"][name] for name in names}, totals)
    harness.show("selection", f"all panels follow a new time range in {_time(found['selection'])}")
    for scene, frames in found["frames"].items():
        median, slow = (sorted(frames)[len(frames) * share // 100] for share in (50, 95))
        result = f"{scene}: {median:.1f} ms a frame, and 95% within {slow:.1f} ms"
        harness.judge(slow < FRAME_MS, result, f"{FRAME_MS} ms")


def _time(milliseconds: float) -> str:
    return f"{milliseconds / 1000:.2f} s"
