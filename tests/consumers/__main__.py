"""Reads weft's exports back with the tools that they are for, and compares totals with weft's."""

import argparse
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from bench.process import Failed, Unavailable
from consumers import callgrind, duckdb, firefox, perfetto, pprof, spark, sqlite, traces
from consumers.context import BUILD, Context, Trace

CHECKS: dict[str, Callable[[Context], None]] = {
    "pprof": pprof.check,
    "firefox": firefox.check,
    "perfetto": perfetto.check,
    "callgrind": callgrind.check,
    "sqlite": sqlite.check,
    "duckdb": duckdb.check,
    "spark": spark.check,
}


def parse_arguments() -> argparse.Namespace:
    listing = "".join(f"  {name:<11}{check.__doc__}\n" for name, check in CHECKS.items())
    parser = argparse.ArgumentParser(
        prog="scripts/check-exports",
        description=__doc__,
        epilog=f"checks:\n{listing}\n"
        "Tools are installed in build/consumers. A check whose tool cannot be had is skipped.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("names", nargs="*", metavar="CHECK", help="which to run (default: all)")
    add("--trace", type=Path, action="append", help="use this trace, not made ones (repeatable)")
    add("--weft", type=Path, default=BUILD / "weft", metavar="FILE", help="the weft to check")

    arguments = parser.parse_args()
    for name in arguments.names:
        if name not in CHECKS:
            parser.error(f"no check is called '{name}'; there are {', '.join(CHECKS)}")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    skips = failures = 0
    names = arguments.names or list(CHECKS)
    with tempfile.TemporaryDirectory(prefix="weft-exports-") as folder:
        given = [Trace(path.name, [path.resolve()]) for path in arguments.trace or []]
        inputs = given or traces.make(Path(folder))
        for name in names:
            print(f"\n{name}: {CHECKS[name].__doc__}", flush=True)
            scratch = Path(tempfile.mkdtemp(prefix=f"{name}-", dir=folder))
            context = Context(arguments.weft.resolve(), inputs, scratch)
            try:
                CHECKS[name](context)
            except Unavailable as reason:
                context.show("skipped", str(reason))
                skips += 1
            except Failed as reason:
                context.show("FAILED", str(reason))
                failures += 1

    print(f"\n{len(names) - failures - skips} passed, {failures} failed, {skips} skipped")
    return 1 if failures else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
