"""Runs weft beside its peers, checks that their answers agree, and compares their costs."""

import argparse
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from bench.harness import Harness
from bench.process import Failed, Unavailable
from bench.suites import (
    ctf,
    dwarf,
    etl,
    exports,
    pmclog,
    pt,
    recording,
    scale,
    stacks,
    switches,
    symbols,
    view,
)

BUILD = Path(__file__).resolve().parent.parent / "build"

BENCHMARKS: dict[str, Callable[[Harness], None]] = {
    "report-self": stacks.report_self,
    "report": stacks.report,
    "threads": switches.threads,
    "counters": scale.counters,
    "ctf": ctf.scheduler,
    "ctf-syscalls": ctf.system_calls,
    "pmclog": pmclog.report,
    "etl": etl.report,
    "dwarf": dwarf.report,
    "symbols": symbols.report,
    "folded": exports.folded,
    "pt": pt.decode,
    "view": view.page,
    "record": recording.record,
    "scale-samples": scale.samples,
    "scale-executions": scale.executions,
    "scale-threads": scale.threads,
    "scale-topdown": scale.topdown,
    "scale-pt": scale.traced,
    "scale-pmcstat": scale.pmcstat,
    "scale-work": scale.work,
}
BY_DEFAULT = [name for name in BENCHMARKS if not name.startswith("scale-")]


def parse_arguments() -> argparse.Namespace:
    listing = "".join(f"  {name:<18}{run.__doc__}\n" for name, run in BENCHMARKS.items())
    parser = argparse.ArgumentParser(
        prog="bench/run",
        description=__doc__,
        epilog=f"benchmarks:\n{listing}\n"
        "The status is 1 if answers differ or a program fails. A missed target is only printed.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("names", nargs="*", metavar="BENCHMARK", help="which to run (default: all but scale-*)")
    add("--quick", action="store_true", help="skip the peers that take more than a few seconds")
    add("--runs", type=int, default=5, metavar="N", help="most runs of a program (default: 5)")
    add("--data", type=Path, default=BUILD / "bench", metavar="DIR", help="where recordings stay")
    add("--weft", type=Path, default=BUILD / "weft", metavar="FILE", help="the weft to measure")

    arguments = parser.parse_args()
    for name in arguments.names:
        if name not in BENCHMARKS:
            parser.error(f"no benchmark is called '{name}'; there are {', '.join(BENCHMARKS)}")
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    if not arguments.weft.is_file():
        parser.error(f"--weft: {arguments.weft} is not a file")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    data = arguments.data.resolve()
    data.mkdir(parents=True, exist_ok=True)

    skips = failures = misses = 0
    for name in arguments.names or BY_DEFAULT:
        print(f"\n{name}: {BENCHMARKS[name].__doc__}", flush=True)
        with tempfile.TemporaryDirectory(dir=data) as scratch:
            harness = Harness(
                weft=arguments.weft.resolve(),
                data=data,
                scratch=Path(scratch),
                runs=arguments.runs,
                slow_peers=not arguments.quick,
            )
            try:
                BENCHMARKS[name](harness)
            except Unavailable as reason:
                harness.show("skipped", str(reason))
                skips += 1
            except Failed as reason:
                harness.show("FAILED", str(reason))
                failures += 1
            misses += harness.misses

    print(f"\ntargets missed: {misses}; benchmarks failed: {failures}, skipped: {skips}")
    return 1 if failures else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
