"""What a check works with: traces, weft's own answers, and a way to install a tool."""

import json
import shutil
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from bench import process
from bench.process import Command, Failed, Unavailable

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
TOOLS = BUILD / "consumers"

Key = TypeVar("Key")
Row = dict[str, Any]


@dataclass(frozen=True)
class Trace:
    name: str
    arguments: Command  # Its path, and the flags that weft reads it with.


@dataclass
class Context:
    weft: Path
    traces: list[Trace]
    scratch: Path  # The check's own folder, which is removed afterwards.

    def show(self, topic: str, text: str) -> None:
        print(f"  {topic:<8} {text}", flush=True)

    def ask(self, command: Command) -> str:
        """Runs a command, and returns what it printed."""
        output = self.scratch / "answer"
        process.run(command, output)
        return output.read_text(errors="replace")

    def export(self, trace: Trace, kind: str, *flags: str) -> Path:
        """Runs `weft export`, and returns what it wrote."""
        path = self.scratch / f"{len(list(self.scratch.iterdir()))}.{kind}"
        process.run([self.weft, "export", *trace.arguments, "--format", kind, "-o", path, *flags])
        return path

    def table(self, trace: Trace, command: str, *flags: str) -> list[Row]:
        """The rows of one of weft's tables; none if the trace lacks what the table needs."""
        try:
            text = self.ask([self.weft, command, *trace.arguments, "--format", "jsonl", *flags])
        except Failed as failure:
            if "the trace has no " in str(failure) or "the only samples" in str(failure):
                return []
            raise
        return [json.loads(line) for line in text.split("\n") if line]

    def agree(self, what: str, ours: Mapping[Key, int], theirs: Mapping[Key, int]) -> None:
        """Fails unless weft's values equal a tool's. A key that is absent counts as zero."""
        keys = ours.keys() | theirs.keys()
        if not keys:
            raise Failed(f"{what}: there is nothing to compare")
        wrong = sorted(
            f"{key!r}: weft {ours.get(key, 0)}, read back {theirs.get(key, 0)}"
            for key in keys
            if ours.get(key, 0) != theirs.get(key, 0)
        )
        if wrong:
            raise Failed("\n    ".join([f"{what}: {len(wrong)} of {len(keys)} differ", *wrong[:5]]))
        self.show("agrees", f"{what} ({len(keys):,} values)")


def sums(rows: list[Row], key: str, column: str) -> Counter[Any]:
    """A column, added up by another."""
    totals: Counter[Any] = Counter()
    for row in rows:
        totals[row[key]] += row[column] or 0
    return totals


def conda(name: str, *packages: str) -> Path:
    """Installs packages from conda-forge as build/consumers/NAME, once. Returns their `bin`."""
    prefix = TOOLS / name
    finished = prefix / "installed"
    if not finished.exists():
        if not shutil.which("micromamba"):
            raise Unavailable(f"it takes micromamba to install {', '.join(packages)}")
        process.note(f"installing {', '.join(packages)} in {prefix}")
        options: Command = ["--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge"]
        try:
            process.run(["micromamba", "create", *options, *packages])
        except Failed as failure:
            raise Unavailable(f"cannot install {', '.join(packages)}: {failure}") from failure
        finished.touch()
    return prefix / "bin"
