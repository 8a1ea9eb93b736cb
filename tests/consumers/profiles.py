"""weft's own profile of a trace, in a form that those of other tools can be compared with."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from consumers.context import Context, Row, Trace

ESCAPED = re.compile(r"\\(x..|u....|[nrt])|[\x00-\x1f\ufffd]")


def plain(name: str) -> str:
    """A name without what JSON and the exports spell differently."""
    return ESCAPED.sub("", name)


def function_of(row: Row) -> str:
    module = row["module"] or "[unknown]"
    return plain(row["function"] or (module if module.startswith("[") else f"[{module}]"))


@dataclass
class Profile:
    rows: list[Row]  # Of `weft report`.

    def measures(self) -> dict[str, str]:
        """The column of each measure in an export. The primary event's come first."""
        columns = {}
        for column in self.rows[0]:
            event, _, kind = column.rpartition("_")
            if kind == "self" and f"{event}_samples" in self.rows[0]:
                if self.rows[0][column] is not None:
                    columns[event] = column
                columns[f"{event}_samples"] = f"{event}_samples"
        return columns

    def by_function(self, column: str) -> Counter[str]:
        values: Counter[str] = Counter()
        for row in self.rows:
            values[function_of(row)] += row[column]
        return +values

    def totals(self, column: str, theirs: Counter[str]) -> tuple[Counter[str], Counter[str]]:
        """Ours and theirs, without the names that several functions share: tools merge those."""
        uses = Counter(map(function_of, self.rows))
        ours = self.by_function(column.replace("_self", "_total").replace("_samples", "_hits"))
        for name in [name for name, count in uses.items() if count > 1]:
            ours[name] = theirs[name] = 0
        return ours, theirs


def sampled(context: Context, *flags: str) -> Iterator[tuple[Trace, Profile]]:
    """The traces that have a profile."""
    for trace in context.traces:
        if rows := context.table(trace, "report", *flags):
            yield trace, Profile(rows)
