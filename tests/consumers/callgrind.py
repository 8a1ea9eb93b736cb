"""Callgrind profiles, as valgrind's callgrind_annotate reads them."""

import re
import shutil
from collections import Counter
from pathlib import Path

from bench.process import Unavailable
from consumers import profiles
from consumers.context import Context

OPTIONS = ["--auto=no", "--show-percs=no", "--threshold=100"]
ROW = re.compile(r" *([\d,]+|\.) +(?:[A-Za-z]:)?[^:]*:(.*)")


def check(context: Context) -> None:
    """self and total of each function, in callgrind_annotate"""
    if not shutil.which("callgrind_annotate"):
        raise Unavailable("valgrind is not installed")
    for trace, profile in profiles.sampled(context):
        path = context.export(trace, "callgrind")
        for measure, column in profile.measures().items():
            what = f"{trace.name}: {measure}"
            selves: Counter[str] = Counter()
            for name, value in _annotate(context, path, measure, "no"):
                selves[name] += value
            context.agree(f"{what}, self", profile.by_function(column), selves)
            # A function's lines in other files have rows of their own, which the total includes.
            rows = sorted(_annotate(context, path, measure, "yes"))
            context.agree(f"{what}, total", *profile.totals(column, Counter(dict(rows))))


def _annotate(context: Context, path: Path, measure: str, inclusive: str) -> list[tuple[str, int]]:
    options = [*OPTIONS, f"--inclusive={inclusive}", f"--show={measure}", f"--sort={measure}"]
    # It shortens the paths under its working folder in some lines, but not in others.
    text = context.ask(["env", "--chdir", context.scratch, "callgrind_annotate", *options, path])
    modules = re.findall(r"^c?ob=\(\d+\) (.*)", path.read_text(), re.MULTILINE)
    ending = re.compile(rf" \[({'|'.join(map(re.escape, modules))})\]$")
    lines = text.partition("file:function")[2].split("\n")
    return [
        (profiles.plain(ending.sub("", row[2])), int(re.sub(r"\D", "", row[1]) or 0))
        for row in map(ROW.fullmatch, lines)
        if row and not row[2].startswith("[thread ")
    ]
