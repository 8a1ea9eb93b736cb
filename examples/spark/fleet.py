"""Finds the hottest functions and the slowest thread pools of many machines, in Apache Spark.

    weft export --format parquet -o DATA_SET      # on each machine, or for each trace
    spark-submit fleet.py DATA_SET
"""

# mypy: disable-error-code="import"

import argparse
import json

from pyspark.sql import SparkSession

TABLES = ["samples", "stacks", "frames", "executions"]

# Equal stacks and frames have equal ids in all traces, so each is needed once. Samples are summed
# by stack before the join, which leaves it few rows.
HOTTEST_FUNCTIONS = """
WITH by_stack AS (
    SELECT host, event, stack_id, sum(weight) AS weight, count(*) AS samples
    FROM samples WHERE NOT at_switch
    GROUP BY host, event, stack_id
),
steps AS (SELECT DISTINCT stack_id, depth, frame_id FROM stacks WHERE NOT repeated),
names AS (SELECT DISTINCT frame_id, function, module, defined_in FROM frames),
by_function AS (
    SELECT event, function, module,
           sum(if(depth = 0, weight, 0)) AS self,
           sum(weight) AS total,
           sum(if(depth = 0, samples, 0)) AS samples,
           count(DISTINCT host) AS hosts
    FROM by_stack JOIN steps USING (stack_id) JOIN names USING (frame_id)
    GROUP BY event, function, module, defined_in
)
SELECT *, row_number() OVER (PARTITION BY event ORDER BY self DESC, samples DESC, function) AS rank
FROM by_function
ORDER BY event, rank
"""

# A pool is the threads whose names differ only in a number at the end. An execution's latency runs
# from when its thread could run until it left the CPU.
SLOWEST_POOLS = """
WITH runs AS (
    SELECT *, regexp_replace(comm, '[-_ :/#]*[0-9]+$', '') AS pool,
           duration_ns + coalesce(ready_ns, 0) AS latency_ns,
           events['instructions'] IS NOT NULL AND events['cycles'] IS NOT NULL AS has_ipc
    FROM executions
),
by_pool AS (
    SELECT pool,
           count(DISTINCT host) AS hosts,
           count(DISTINCT trace, thread) AS threads,
           count(*) AS executions,
           sum(duration_ns) AS on_cpu_ns,
           sum(ready_ns) AS ready_ns,
           approx_percentile(latency_ns, 0.99) AS approximate_p99_ns,
           try_divide(double(sum(events['instructions']) FILTER (WHERE has_ipc)),
                      double(sum(events['cycles']) FILTER (WHERE has_ipc))) AS ipc
    FROM runs
    GROUP BY pool
)
SELECT *, row_number() OVER (ORDER BY approximate_p99_ns DESC, pool) AS rank
FROM by_pool
ORDER BY rank
"""


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data_set", metavar="DATA_SET", help="the folder that weft exported to")
    parser.add_argument("--top", type=int, default=10, help="rows for each ranking; 0 is all")
    parser.add_argument("--json", action="store_true", help="print one JSON object, not tables")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    spark = (
        SparkSession.builder.appName("weft fleet")
        # A host may be called "1234".
        .config("spark.sql.sources.partitionColumnTypeInference.enabled", "false").getOrCreate()
    )
    spark.sparkContext.setLogLevel("ERROR")
    for table in TABLES:
        files = f"{arguments.data_set}/host=*/trace=*/{table}.parquet"
        reader = spark.read.option("basePath", arguments.data_set)
        reader.parquet(files).createOrReplaceTempView(table)

    answers = {}
    for title, query in ("functions", HOTTEST_FUNCTIONS), ("pools", SLOWEST_POOLS):
        rows = spark.sql(query)
        if arguments.top:
            rows = rows.where(rows["rank"] <= arguments.top)
        if arguments.json:
            answers[title] = [row.asDict() for row in rows.collect()]
        else:
            rows.drop("rank").show(2**30, truncate=60)
    if arguments.json:
        print(json.dumps(answers, default=int))  # Unsigned integers arrive as decimals.
    spark.stop()


if __name__ == "__main__":
    main()
