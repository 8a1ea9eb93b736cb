"""The Parquet export, read by the example for Apache Spark."""

import json
import re
from collections import Counter
from typing import Any

from bench.process import Command
from consumers import databases
from consumers.context import ROOT, Context, Row, conda

# Spark stays on this machine: no cluster, no web page, and sockets on the loopback address alone.
SETTINGS = {
    "spark.master": "local[2]",
    "spark.ui.enabled": "false",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.sql.shuffle.partitions": "2",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
}
POOL_TOTALS = ["executions", "on_cpu_ns", "ready_ns"]


def _run_example(context: Context) -> dict[str, list[Row]]:
    programs = conda("spark", "pyspark", "openjdk=17")
    data_set = databases.export_data_set(context)[0].parents[1]
    command: Command = [
        "env",
        f"--chdir={context.scratch}",
        f"PATH={programs}:/usr/bin:/bin",
        f"JAVA_HOME={programs.parent}/lib/jvm",
        "PYTHONPATH=",
        "SPARK_LOCAL_IP=127.0.0.1",
        "spark-submit",
        *(f"--conf={key}={value}" for key, value in SETTINGS.items()),
        ROOT / "examples" / "spark" / "fleet.py",
        data_set,
        "--top=0",
        "--json",
    ]
    answers: dict[str, list[Row]] = json.loads(context.ask(command).strip().split("\n")[-1])
    return answers


def check(context: Context) -> None:
    """examples/spark/fleet.py gives the sums of weft's tables over all traces"""
    answers = _run_example(context)
    functions: Counter[Any] = Counter()
    pools: Counter[Any] = Counter()
    for trace in context.traces:
        functions.update(databases.weft_profile(context, trace))
        for row in context.table(trace, "executions", "--columns", "comm,duration_ns,ready_ns"):
            pool = row["comm"] and re.sub("[-_ :/#]*[0-9]+$", "", row["comm"])
            for column, value in zip(POOL_TOTALS, (1, row["duration_ns"], row["ready_ns"])):
                pools[pool, column] += value or 0
    if functions:
        context.agree("functions", functions, databases.profile_of(answers["functions"]))
    if pools:
        theirs = {(r["pool"], c): r[c] or 0 for r in answers["pools"] for c in POOL_TOTALS}
        context.agree("thread pools", pools, theirs)
