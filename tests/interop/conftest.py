"""Fixtures for trading files with other ORC implementations. Run these with `make interop`."""

import os
import time
from pathlib import Path

import pytest

# Spark hands timestamps to Python in the process's zone, and ORC's Java writer records it.
os.environ["TZ"] = "UTC"
time.tzset()

# The optimising compiler costs more than it gains on queries this small.
JAVA_OPTIONS = ["-Duser.timezone=UTC", "-Dfile.encoding=UTF-8", "-XX:TieredStopAtLevel=1"]


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """One local session for all tests. A test that changes a setting puts it back."""
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    os.environ["SPARK_LOCAL_HOSTNAME"] = "localhost"
    home = tmp_path_factory.mktemp("spark")
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.memory": "2g",
        "spark.driver.extraJavaOptions": " ".join(JAVA_OPTIONS),
        "spark.local.dir": home / "local",
        "spark.sql.warehouse.dir": home / "warehouse",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": 2,
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    builder = SparkSession.builder.master("local[2]").appName("libcol")
    session = builder.config(map={key: str(value) for key, value in settings.items()}).getOrCreate()
    session.sparkContext.setLogLevel("ERROR")
    yield session
    session.stop()


@pytest.fixture(scope="session")
def corpus():
    if not os.environ.get("COL_CORPUS"):
        pytest.skip("COL_CORPUS does not name a folder of other projects' ORC files")
    return Path(os.environ["COL_CORPUS"])
