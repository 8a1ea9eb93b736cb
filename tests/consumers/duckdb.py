"""The Parquet export, read by DuckDB."""

import json
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

from bench.process import Failed
from consumers import databases
from consumers.context import Context, Row, conda

SCHEMAS = """
SELECT parse_filename(file_name, true) AS name, count(DISTINCT fields) AS schemas
FROM (SELECT file_name, list_sort(list((name, type, converted_type))) AS fields
      FROM parquet_schema('{root}/host=*/trace=*/*.parquet') GROUP BY 1)
GROUP BY 1
"""

COUNTERS = """
SELECT entry.key AS counter, sum(entry.value) AS total
FROM (SELECT unnest(map_entries(events)) AS entry FROM executions) GROUP BY 1
"""


def _ask(context: Context, duckdb: Path, folder: Path, query: str) -> list[Row]:
    """Reads the whole data set, in which views choose the trace of one folder."""
    views = "".join(
        f"CREATE VIEW {file.stem} AS FROM '{folder.parents[1]}/host=*/trace=*/{file.name}' "
        f"WHERE trace = '{folder.name.removeprefix('trace=')}';"
        for file in folder.iterdir()
    )
    text = context.ask([duckdb, "-jsonlines", "-c", views + query])
    return [json.loads(line) for line in text.split("\n") if line.endswith("}")]  # No rows: "{"


def check(context: Context) -> None:
    """DuckDB reads all traces as one data set, and its sums equal weft's tables"""
    duckdb = conda("duckdb", "duckdb-cli") / "duckdb"
    folders = databases.export_data_set(context)
    schemas = _ask(context, duckdb, folders[0], SCHEMAS.format(root=folders[0].parents[1]))
    if varied := [row["name"] for row in schemas if row["schemas"] != 1]:
        raise Failed(f"the schema depends on the trace: {', '.join(varied)}")
    context.show("agrees", f"one schema for each of {len(schemas)} tables")

    for trace, folder in zip(context.traces, folders):
        ask = partial(_ask, context, duckdb, folder)
        databases.compare(context, trace, ask)
        theirs: Counter[Any] = Counter({row["counter"]: int(row["total"]) for row in ask(COUNTERS)})
        counters = {row["name"] for row in ask("SELECT name FROM counters")}
        if theirs:
            rows = context.table(trace, "executions", "--columns", ",".join(counters))
            ours = {name: sum(row[name] or 0 for row in rows) for name in counters}
            context.agree(f"{trace.name}: counters", ours, theirs)
