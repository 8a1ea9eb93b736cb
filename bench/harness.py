"""What a benchmark works with: it measures programs, compares answers and judges targets."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from bench import process
from bench.process import Command, Cost, Failed

Key = TypeVar("Key")

# A program is run again only while its runs so far took less CPU time than this.
REPEAT_SECONDS = 10


@dataclass(frozen=True)
class Measured:
    """A program's least cost over its runs, and the file that holds what it printed."""

    label: str
    cost: Cost
    output: Path


@dataclass
class Harness:
    """One run of bench/run."""

    weft: Path
    data: Path  # Recordings and their programs, which are kept.
    scratch: Path  # Outputs, which are not.
    runs: int
    slow_peers: bool
    misses: int = 0

    def show(self, topic: str, text: str) -> None:
        print(f"  {topic:<10} {text}", flush=True)

    def describe(self, recording: Path, contents: str) -> None:
        size = recording.stat().st_size
        self.show("recording", f"{recording.name}, {megabytes(size)}: {contents}")

    def measure(self, label: str, command: Command) -> Measured:
        """Runs a command several times, and shows its least cost."""
        output = self._new_output()
        costs: list[Cost] = []
        while len(costs) < self.runs and sum(cost.seconds for cost in costs) < REPEAT_SECONDS:
            costs.append(process.measure(command, output))
        cost = process.least(costs)
        self.show("cost", f"{cost.seconds:7.3f} s {megabytes(cost.peak_bytes):>10}  {label}")
        return Measured(label, cost, output)

    def ask(self, command: Command) -> Path:
        """Runs a command for its answer alone, and returns the file that holds it."""
        output = self._new_output()
        process.run(command, output)
        return output

    def agree(
        self,
        what: str,
        ours: Mapping[Key, float],
        theirs: Mapping[Key, float],
        tolerance: float = 0,
    ) -> None:
        """Fails unless weft's values equal a peer's. A key that is absent counts as zero."""
        if not any(theirs.values()):
            raise Failed(f"{what}: the peer gave no answer")
        keys = ours.keys() | theirs.keys()
        wrong = sorted(
            f"{key}: weft {ours.get(key, 0)}, peer {theirs.get(key, 0)}"
            for key in keys
            if abs(ours.get(key, 0) - theirs.get(key, 0)) > tolerance
        )
        if wrong:
            raise Failed("\n    ".join([f"{what}: {len(wrong)} of {len(keys)} differ", *wrong[:5]]))
        self.show("agrees", f"{what} ({len(keys):,} values)")

    def judge(self, met: bool, result: str, target: str) -> None:
        self.misses += not met
        self.show("met" if met else "MISSED", f"{result}; target {target}")

    def judge_speed(self, ours: Measured, peer: Measured, target: float) -> None:
        ratio = peer.cost.seconds / ours.cost.seconds
        self.judge(ratio >= target, f"{ratio:.1f}x as fast as {peer.label}", f"{target}x")

    def judge_memory(self, ours: Measured, peer: Measured, target: float) -> None:
        ratio = peer.cost.peak_bytes / ours.cost.peak_bytes
        result = f"1/{ratio:.1f} of the memory of {peer.label}"
        self.judge(ratio >= target, result, f"1/{target}")

    def _new_output(self) -> Path:
        return self.scratch / f"{len(list(self.scratch.iterdir()))}.out"


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"
