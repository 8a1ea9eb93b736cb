"""pprof profiles, as `go tool pprof` reads them."""

import re
from collections import Counter
from pathlib import Path

from consumers import profiles
from consumers.context import Context, Trace, conda, sums

# Later releases of Go compile pprof when it is first used.
GO = "go-nocgo=1.24"
ROW = re.compile(r" *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+%  (.*?)(?: \((?:partial-)?inline\))?")


def check(context: Context) -> None:
    """functions, lines and thread labels, in `go tool pprof`"""
    conda("go", GO)
    for trace, profile in profiles.sampled(context):
        path = context.export(trace, "pprof")
        for measure, column in profile.measures().items():
            selves, totals = _top(context, path, f"-sample_index={measure}")
            context.agree(f"{trace.name}: {measure}, self", profile.by_function(column), selves)
            context.agree(f"{trace.name}: {measure}, total", *profile.totals(column, totals))
        default = next(iter(profile.measures().values()))
        _check_lines(context, trace, path, default)
        _check_threads(context, trace, path, default)


def _check_lines(context: Context, trace: Trace, path: Path, column: str) -> None:
    rows = context.table(trace, "report", "--by", "line", "--self")
    ours = +sums([row for row in rows if row["line"]], "line", column)
    theirs: Counter[int] = Counter()
    for name, value in _top(context, path, "-lines")[0].items():
        if line := re.search(r"\.\w+:(\d+)$", name):
            theirs[int(line[1])] += value
    if ours:
        context.agree(f"{trace.name}: by line", ours, theirs)


def _check_threads(context: Context, trace: Trace, path: Path, column: str) -> None:
    ours = sums(context.table(trace, "report", "--by", "thread"), "tid", column)
    busiest = {tid: value for tid, value in ours.most_common(3) if tid is not None}
    theirs = {tid: _top(context, path, f"-tagfocus=tid={tid}")[0].total() for tid in busiest}
    if busiest:
        context.agree(f"{trace.name}: the busiest threads", busiest, theirs)


def _top(context: Context, path: Path, option: str) -> tuple[Counter[str], Counter[str]]:
    """The self and the total of each row."""
    options = ["-top", "-unit=ns", "-nodefraction=0", "-symbolize=none", option]
    text = context.ask([conda("go", GO) / "go", "tool", "pprof", *options, path])
    selves: Counter[str] = Counter()
    totals: Counter[str] = Counter()
    for row in filter(None, map(ROW.fullmatch, text.split("\n"))):
        selves[profiles.plain(row[3])] += int(row[1])
        totals[profiles.plain(row[3])] += int(row[2])
    return selves, totals
