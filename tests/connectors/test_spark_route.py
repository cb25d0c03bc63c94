"""The route past one machine: many processes load one table, and a Spark cluster queries it."""

import os
from concurrent.futures import ThreadPoolExecutor

import pyspark
import pytest
from programs import colconvert, colquery
from pyspark.sql import SparkSession

LOADERS, ROWS = 4, 30_000
DAYS = ["2024-01-01", "2024-01-02", "2024-01-03"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Two executors in processes of their own, listening on loopback only."""
    home = tmp_path_factory.mktemp("cluster")
    (home / "jars").symlink_to(os.path.join(os.path.dirname(pyspark.__file__), "jars"))
    (home / "bin").symlink_to(os.path.join(os.path.dirname(pyspark.__file__), "bin"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_HOME", str(home))  # Workers keep their folders in it.
        patch.setenv("SPARK_SCALA_VERSION", "2.13")
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_LOCAL_HOSTNAME", "localhost")
        patch.chdir(home)  # Hive's metastore keeps its files where the JVM starts.
        settings = {
            "spark.hadoop.hive.exec.scratchdir": str(home / "hive"),
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1",
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
            "spark.local.dir": str(home / "local"),
            "spark.sql.warehouse.dir": str(home / "warehouse"),
            "spark.sql.shuffle.partitions": "2",
            "spark.sql.adaptive.enabled": "false",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
        }
        builder = SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings)
        session = builder.enableHiveSupport().getOrCreate()
        session.sparkContext.setLogLevel("ERROR")
        yield session
        session.stop()


def test_spark_queries_what_several_processes_loaded(cluster, tmp_path):
    table = tmp_path / "events"

    def load(loader):
        ids = range(loader * ROWS, (loader + 1) * ROWS)
        text = "".join(f"{i}\tuser-{i * 7919 % 100_003}\t{DAYS[i % 3]}\n" for i in ids)
        options = "--schema id:bigint,who:string,dt:date --no-header --partition-by dt --bloom who"
        colconvert("-", "-o", table, "--append", *options.split(), "--stride", 1000, stdin=text)

    with ThreadPoolExecutor(LOADERS) as pool:
        list(pool.map(load, range(LOADERS)))
    for statement in colquery(f"SHOW CREATE TABLE '{table}'").strip(";\n").split(";"):
        cluster.sql(statement)

    totals = cluster.sql("SELECT string(dt), count(*), sum(id) FROM events GROUP BY dt ORDER BY dt")
    each_day = [range(day, LOADERS * ROWS, 3) for day in range(3)]
    assert totals.collect() == [(DAYS[d], len(ids), sum(ids)) for d, ids in enumerate(each_day)]

    lookup = cluster.sql(f"SELECT id FROM events WHERE dt = '{DAYS[1]}' AND who = 'user-7919'")
    assert lookup.collect() == [(1,)]
    metrics = lookup._jdf.queryExecution().executedPlan().collectLeaves().head().metrics()
    assert metrics.apply("numFiles").value() == LOADERS
    assert metrics.apply("numOutputRows").value() <= 4000  # Of 40,000: our bloom filters did that.
