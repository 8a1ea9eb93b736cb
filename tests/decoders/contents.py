"""What an export holds, in terms that all formats share."""

from collections import Counter, defaultdict


class Contents:
    def __init__(self) -> None:
        self.lists: dict[str, list[str]] = defaultdict(list)
        self.sums: dict[str, Counter[str]] = defaultdict(Counter)

    def note(self, topic: str, *cells: object) -> None:
        """Adds a row, in which what is unknown is "-"."""
        self.lists[topic].append(",".join("-" if cell is None else str(cell) for cell in cells))

    def add_stack(self, measure: str, thread: str, functions: list[str], value: int) -> None:
        """Adds to the topics "self MEASURE", "total MEASURE" and so on. The root comes first."""
        self.sums[f"stacks {measure}"][";".join([thread, *functions])] += value
        self.sums[f"threads {measure}"][thread] += value
        self.sums[f"self {measure}"][functions[-1]] += value
        for function in set(functions):
            self.sums[f"total {measure}"][function] += value

    def rows(self, topic: str) -> list[str]:
        sums = sorted(self.sums[topic].items())
        return self.lists[topic] + [f"{key},{value}" for key, value in sums if value]
