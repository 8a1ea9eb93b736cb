"""Gecko profiles, as the Firefox Profiler's command line reads them."""

import json
import os
import re
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bench import process
from bench.process import Command, Failed, Unavailable
from consumers import profiles
from consumers.context import TOOLS, Context, Trace, conda

PACKAGE, VERSION = "@firefox-devtools/profiler-cli", "0.10.0"
START_SECONDS = 60
MOST_NEW_SAMPLES = 200_000  # That weft makes of an Intel PT trace.


def check(context: Context) -> None:
    """threads, samples and markers, in the Firefox Profiler's profiler-cli"""
    program = _install(context)
    for trace in context.traces:
        with _session(context, program, context.export(trace, "firefox")):
            threads = _ask(context, program, "thread", "list", "--limit", "0")["threads"]
            handles = ",".join(thread["threadHandle"] for thread in threads)
            _check_markers(context, trace, program, handles)
            _check_functions(context, trace, program, handles)


def _check_markers(context: Context, trace: Trace, program: Command, threads: str) -> None:
    rows = context.table(trace, "executions", "--columns", "duration_ns")
    if not rows:
        return
    kinds = _ask(context, program, "thread", "markers", "--thread", threads)["byType"]
    (markers,) = [kind for kind in kinds if kind["markerName"] == "Execution"]
    ours = {"count": len(rows), "longest": max(row["duration_ns"] or 0 for row in rows)}
    longest = markers.get("durationStats", {}).get("max", 0)
    theirs = {"count": markers["count"], "longest": round(longest * 1e6)}
    context.agree(f"{trace.name}: executions", ours, theirs)


def _check_functions(context: Context, trace: Trace, program: Command, threads: str) -> None:
    profile = profiles.Profile(context.table(trace, "report"))
    if not profile.rows:
        return
    column = next(column for column in profile.measures().values() if column.endswith("_samples"))
    is_traced = column == "traced_instructions_samples"
    if is_traced and sum(profile.by_function(column).values()) > MOST_NEW_SAMPLES:
        context.show("skipped", f"{trace.name}: not every instruction is a sample")
        return
    selves: Counter[str] = Counter()
    totals: Counter[str] = Counter()
    options = ["--thread", threads, "--include-idle", "--limit", "0"]
    for function in _ask(context, program, "thread", "functions", *options)["functions"]:
        # A name that starts like an address keeps its module.
        name = profiles.plain(re.sub(r"^(0x.*) \(in .*", r"\1", function["name"]))
        selves[name] += function["selfSamples"]
        totals[name] += function["totalSamples"]
    context.agree(f"{trace.name}: {column}, self", profile.by_function(column), selves)
    context.agree(f"{trace.name}: {column}, total", *profile.totals(column, totals))


def _ask(context: Context, program: Command, *words: str) -> Any:
    return json.loads(context.ask([*program, *words, "--session", "check", "--json"]))


@contextmanager
def _session(context: Context, program: Command, path: Path) -> Iterator[None]:
    """The program leaves a daemon that holds the profile, but gives it only 0.5 s to start."""
    try:
        process.run([*program, "load", path, "--session", "check"])
    except Failed as failure:
        if "did not become ready" not in str(failure):
            raise
    try:
        deadline = time.monotonic() + START_SECONDS
        while not _is_ready(context, program) and time.monotonic() < deadline:
            time.sleep(0.5)
        yield
    finally:
        process.run([*program, "stop", "check"])


def _is_ready(context: Context, program: Command) -> bool:
    try:
        return bool(_ask(context, program, "status"))
    except Failed:
        return False


def _install(context: Context) -> Command:
    """The command, with symbolication off and, where the system allows, no network at all."""
    tools, folder = conda("node", "nodejs=24"), TOOLS / "profiler-cli"
    path = f"PATH={tools}:{os.environ['PATH']}"
    script = folder / "node_modules" / ".bin" / "profiler-cli"
    if not script.exists():
        options = ["--ignore-scripts", "--no-audit", "--no-fund", f"--prefix={folder}"]
        try:
            process.run(["env", path, "npm", "install", *options, f"{PACKAGE}@{VERSION}"])
        except Failed as failure:
            raise Unavailable(f"cannot install {PACKAGE}: {failure}") from failure

    offline = ["unshare", "--map-current-user", "--net"]
    try:
        process.run([*offline, "true"])
    except (Failed, FileNotFoundError):
        offline = []
    settings = ["PROFILER_CLI_NO_SYMBOLICATE=1", f"PROFILER_CLI_SESSION_DIR={context.scratch}"]
    return [*offline, "env", path, *settings, script]
