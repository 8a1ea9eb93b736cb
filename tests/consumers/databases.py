"""What the checks of SQL engines share: questions that weft's own tables answer too."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bench import process
from consumers.context import Context, Row, Trace, sums

# Columns that every trace has, to be added up for each name.
TOTALS = {
    "samples": ["weight", "time_ns", "cpu", "line", "execution"],
    "executions": ["id", "start_ns", "duration_ns", "wait_ns", "ready_ns", "waker_tid"],
    "threads": ["tid", "executions", "on_cpu_ns", "samples"],
    "waits": ["count", "total_ns", "p99_ns"],
}

PROFILE = """
SELECT event, f.function, f.module, sum(weight) AS total,
       sum(CASE WHEN depth = 0 THEN weight END) AS self
FROM samples JOIN stacks USING (stack_id) JOIN frames f USING (frame_id)
WHERE NOT at_switch AND NOT repeated
GROUP BY 1, 2, 3
"""


def export_data_set(context: Context) -> list[Path]:
    """Exports all traces into one folder. Returns the folder of each inside it."""
    root = context.scratch / "data-set"
    folders: list[Path] = []
    for trace in context.traces:
        process.run([context.weft, "export", *trace.arguments, "--format", "parquet", "-o", root])
        folders += set(root.glob("host=*/trace=*")) - set(folders)
    return folders


def weft_profile(context: Context, trace: Trace) -> Counter[Any]:
    """`weft report`, by event, function, module and "self" or "total"."""
    totals: Counter[Any] = Counter()
    for row in context.table(trace, "report"):
        for event in (name.removesuffix("_self") for name in row if name.endswith("_self")):
            for kind in "self", "total":
                value = row[f"{event}_{kind}"]
                # With no stacks, weft gives no total, but the one frame of each has its self.
                value = row[f"{event}_self"] if value is None else value
                totals[event, row["function"], row["module"], kind] += value or 0
    return totals


def profile_of(rows: list[Row]) -> Counter[Any]:
    """The same, from rows that have those as columns."""
    totals: Counter[Any] = Counter()
    for row in rows:
        for kind in "self", "total":
            totals[row["event"], row["function"], row["module"], kind] += int(row[kind] or 0)
    return totals


def compare(context: Context, trace: Trace, ask: Callable[[str], list[Row]]) -> None:
    """Compares weft's tables with the answers to SQL over their export."""
    for table, columns in TOTALS.items():
        rows = context.table(trace, table)
        ours: Counter[Any] = Counter()
        for column in columns:
            ours.update({(key, column): n for key, n in sums(rows, "comm", column).items()})
            ours.update((row["comm"], column, "known") for row in rows if row[column] is not None)
        theirs: Counter[Any] = Counter()
        fields = ", ".join(f'sum("{c}") AS "{c}", count("{c}") AS known_{c}' for c in columns)
        for row in ask(f"SELECT comm, {fields} FROM {table} GROUP BY comm"):
            for column in columns:
                theirs[row["comm"], column] = int(row[column] or 0)
                theirs[row["comm"], column, "known"] = int(row[f"known_{column}"])
        if ours or theirs:
            context.agree(f"{trace.name}: {table}", ours, theirs)
    if profile := weft_profile(context, trace):
        context.agree(f"{trace.name}: report, from the stacks", profile, profile_of(ask(PROFILE)))
