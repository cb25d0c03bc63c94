"""Partitioned tables, traded with Spark in both directions."""

import datetime
import json
import sys

from programs import colconvert, colquery, query_rows, run

CITIES = ["a/b", "100%", "a%2Fb", "k=v", "New York", "北京", "c++", "12:30", "007", None]
DAYS = ["2024-01-01", "2024-01-02", None]
ROWS = [{"id": n, "city": CITIES[n % 10], "day": DAYS[n % 3]} for n in range(300)]

# Tables STORED AS ORC need Spark's Hive support, which can only be chosen as its JVM starts.
SPARK_WITH_HIVE = """
import json, os, sys
from pyspark.sql import SparkSession

os.chdir(sys.argv[1])
os.environ.update(SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="localhost", LC_ALL="C.UTF-8")
builder = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
spark = builder.enableHiveSupport().getOrCreate()
results = []
for statement in json.load(sys.stdin):
    frame = spark.sql(statement)
    rows = [row.asDict() for row in frame.collect()]
    metrics = frame._jdf.queryExecution().executedPlan().collectLeaves().head().metrics()
    opened = metrics.apply("numFiles").value() if metrics.contains("numFiles") else None
    results.append({"rows": rows, "files": opened})
with open("results.json", "w") as out:
    json.dump(results, out, default=str)
"""


def by_id(rows):
    return sorted(rows, key=lambda row: row["id"])


def quoted(path):
    return "'" + str(path).replace("'", "''") + "'"


def load(table, *options, rows=ROWS):
    lines = ["\t".join("\\N" if v is None else str(v) for v in row.values()) for row in rows]
    text = "\n".join(["id\tcity\tday", *lines, ""])
    types = ["--schema", "id:bigint,city:string,day:date", "--header", "--null", "\\N"]
    colconvert("-", "-o", table, *types, *options, stdin=text)


def ddl_statements(path):
    text = colquery(f"SHOW CREATE TABLE {quoted(path)}")
    return [statement for statement in text.split(";") if statement.strip()]


def test_spark_reads_and_prunes_our_table_through_our_ddl(tmp_path):
    table, file = tmp_path / "it's; a table", tmp_path / "one.orc"
    load(table, "--partition-by", "city,day")
    load(file)
    name = "it_s__a_table"
    queries = [f"SELECT * FROM {name}", "SELECT * FROM one"]
    queries += [
        f"SELECT * FROM {name} WHERE city " + (f"= '{city}'" if city else "IS NULL")
        for city in CITIES
    ]
    statements = ddl_statements(table) + ddl_statements(file) + queries
    run(sys.executable, "-c", SPARK_WITH_HIVE, tmp_path, stdin=json.dumps(statements))
    whole, single, *by_city = json.loads((tmp_path / "results.json").read_text())[-len(queries) :]

    assert by_id(whole["rows"]) == ROWS
    assert whole["files"] == len(CITIES) * len(DAYS)
    assert by_id(single["rows"]) == ROWS
    for city, result in zip(CITIES, by_city, strict=True):
        assert by_id(result["rows"]) == [row for row in ROWS if row["city"] == city]
        assert result["files"] == len(DAYS)


def spark_rows(spark, table):
    frame = spark.read.orc(str(table)).selectExpr("id", "city", "string(day) AS day")
    return by_id(row.asDict() for row in frame.collect())


def test_we_read_analyze_and_add_to_sparks_table(spark, tmp_path):
    table = tmp_path / "t"
    values = [
        (r["id"], r["city"], r["day"] and datetime.date.fromisoformat(r["day"])) for r in ROWS
    ]
    frame = spark.createDataFrame(values, "id bigint, city string, day date")
    frame.coalesce(1).write.partitionBy("city", "day").orc(str(table))
    assert by_id(query_rows(f"SELECT * FROM '{table}'")) == ROWS

    # Escaped as Spark escapes, our files land in the folders that it made.
    folders = sorted(table.glob("*/*"))
    more = [{**row, "id": row["id"] + len(ROWS)} for row in ROWS]
    colquery(f"COMPUTE STATS '{table}'")
    load(table, "--append", rows=more)
    assert sorted(table.glob("*/*")) == folders
    assert spark_rows(spark, table) == ROWS + more

    replacement = [{"id": -1, "city": "a/b", "day": None}, {"id": -2, "city": None, "day": None}]
    load(table, "--replace-partitions", rows=replacement)
    kept = [row for row in ROWS + more if row["day"] or row["city"] not in ("a/b", None)]
    assert spark_rows(spark, table) == by_id(kept + replacement)
    assert by_id(query_rows(f"SELECT * FROM '{table}'")) == by_id(kept + replacement)
