"""The SQLite export, read by the sqlite3 shell."""

import json
import shutil
from functools import partial
from pathlib import Path

from bench.process import Failed, Unavailable
from consumers import databases
from consumers.context import Context, Row


def _ask(context: Context, database: Path, query: str) -> list[Row]:
    rows: list[Row] = json.loads(context.ask(["sqlite3", "-json", database, query]) or "[]")
    return rows


def check(context: Context) -> None:
    """sqlite3 finds the database sound, and its sums equal weft's tables"""
    if not shutil.which("sqlite3"):
        raise Unavailable("sqlite3 is not installed")
    for trace in context.traces:
        ask = partial(_ask, context, context.export(trace, "sqlite"))
        if (verdict := ask("PRAGMA integrity_check")) != [{"integrity_check": "ok"}]:
            raise Failed(f"{trace.name}: {verdict}")
        databases.compare(context, trace, ask)
