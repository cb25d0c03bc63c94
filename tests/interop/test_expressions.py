"""The answers that the expression tests expect are Spark's."""

from pathlib import Path

from pyspark.errors import PySparkException

CASES = Path(__file__).parents[2] / "testdata/expressions/spark.tsv"


def spark_answer(spark, sql):
    try:
        return list(spark.sql(f"SELECT typeof({sql}), CAST(({sql}) AS string)").first())
    except PySparkException:
        return ["error", ""]


def test_expected_values_are_sparks(spark):
    for line in CASES.read_text(encoding="utf-8").splitlines():
        sql, kind, text = line.split("\t")
        got_kind, got = spark_answer(spark, sql)
        assert got_kind == kind, sql
        if got is None or kind not in ("float", "double") or text == "NaN":
            assert ("NULL" if got is None else got) == text, sql
        else:  # Java writes exponents in another way.
            assert float(got) == float(text), sql
