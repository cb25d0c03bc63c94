"""Random queries agree with DuckDB, and EXPLAIN's fixes do what they promise."""

import datetime
import json
import math
import os
import random
import subprocess
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.orc
import pytest
from programs import BIN, Failed, colconvert, colquery, json_lines, query_rows

ROWS = 30_000
QUERIES = int(os.environ.get("COL_QUERIES", 150))
WORDS = ["", "a", "ab", "Abc", "b%", "o'k", "北京", "zz top", "a_c", "Zebra"]
INTEGERS, TEXTS = ["id", "small", "big", "part"], ["word", "name"]


def random_table(rng):
    def column(make, kind, nulls=0.1):
        return pa.array([None if rng.random() < nulls else make(i) for i in range(ROWS)], kind)

    day, moment = datetime.date(1968, 1, 1), datetime.datetime(2020, 1, 1)
    return pa.table(
        {
            "id": column(lambda i: i, pa.int64(), 0),
            "small": column(lambda _: rng.randint(-5, 20), pa.int32()),
            "big": column(lambda _: rng.randint(-(10**9), 10**9), pa.int64()),
            "real": column(lambda _: rng.randint(-4000, 4000) / 8, pa.float64()),
            "price": column(lambda _: Decimal(rng.randint(-999, 99999)) / 100, pa.decimal128(9, 2)),
            "word": column(lambda _: rng.choice(WORDS), pa.string()),
            "name": column(lambda _: f"n{rng.randint(0, 9000)}", pa.string(), 0),
            "flag": column(lambda _: rng.random() < 0.3, pa.bool_()),
            "born": column(lambda _: day + datetime.timedelta(rng.randint(0, 1500)), pa.date32()),
            "seen": column(lambda i: moment + datetime.timedelta(minutes=i), pa.timestamp("ns")),
            "part": column(lambda _: rng.randint(0, 3), pa.int32()),
        }
    )


class Writer:
    """Writes SQL that means the same to both engines."""

    def __init__(self, seed):
        self.rng = random.Random(seed)

    def pick(self, *makers):
        chosen = self.rng.choice(makers)
        return chosen() if callable(chosen) else chosen

    def some(self, make, most):
        return [make() for _ in range(self.rng.randint(1, most))]

    def literal(self):
        return "'" + self.rng.choice([*WORDS, "n17", "n5"]).replace("'", "''") + "'"

    def integer(self):
        return self.pick(
            *INTEGERS * 3,
            lambda: f"({self.integer()} {self.pick('+', '-')} {self.pick(*INTEGERS, '7')})",
            lambda: f"({self.integer()} % {self.rng.randint(2, 40)})",
            lambda: f"abs({self.integer()})",
            lambda: f"coalesce({self.integer()}, -1)",
            lambda: f"length({self.text()})",
            lambda: f"{self.pick('year', 'month', 'day')}({self.pick('born', 'seen')})",
            "hour(seen)",
            lambda: f"CASE WHEN {self.test()} THEN {self.integer()} ELSE small END",
        )

    def number(self):
        return self.pick(self.integer, "real", "price", "(price * small)", "round(price, 1)")

    def text(self):
        return self.pick(
            *TEXTS * 3,
            lambda: f"{self.pick('lower', 'upper')}({self.text()})",
            lambda: f"substr({self.text()}, {self.rng.randint(1, 3)}, {self.rng.randint(1, 3)})",
            lambda: f"coalesce(word, {self.literal()})",
            "CAST(small AS string)",
        )

    def value(self):
        return self.pick(self.integer, self.number, self.text, self.text, "flag", "born", "seen")

    def test(self):
        op = self.pick("=", "<>", "<", "<=", ">", ">=")
        low = self.pick(lambda: self.rng.randint(-5, 25), lambda: self.rng.randint(0, ROWS))
        return self.pick(
            lambda: f"{self.number()} {op} {low}",
            lambda: f"{self.text()} {op} {self.literal()}",
            lambda: f"{self.integer()} BETWEEN {low} AND {low * 2}",
            lambda: f"{self.integer()} {self.pick('IN', 'NOT IN')} (1, 3, {low})",
            lambda: f"{self.text()} LIKE '{self.pick('a%', '%b%', 'n1_', '%c', 'n%7')}'",
            lambda: f"{self.value()} IS {self.pick('NULL', 'NOT NULL')}",
            f"born {op} DATE '1970-01-01'",
            f"seen {op} TIMESTAMP '2020-01-09 12:00:00'",
            f"part {op} 2",
            "flag",
        )

    def condition(self):
        return self.pick(
            self.test,
            self.test,
            self.test,
            lambda: f"({self.condition()} {self.pick('AND', 'OR')} {self.condition()})",
            lambda: f"NOT ({self.condition()})",
        )

    def aggregate(self):
        return self.pick(
            "count(*)",
            lambda: f"count({self.pick('', 'DISTINCT ')}{self.value()})",
            lambda: f"{self.pick('min', 'max')}({self.value()})",
            lambda: f"{self.pick('sum', 'avg')}({self.pick('', '', 'DISTINCT ')}{self.number()})",
            lambda: f"max({self.integer()}) - count(1)",
        )

    def query(self):
        shape = self.pick("rows", "distinct", "totals", "groups", "groups")
        keys = [] if shape == "totals" else self.some(self.value, 3)
        totals = self.some(self.aggregate, 3) if shape in ("totals", "groups") else []
        items = ", ".join(f"{item} AS c{i}" for i, item in enumerate(keys + totals))
        sql = f"SELECT {'DISTINCT ' * (shape == 'distinct')}{items} FROM $t"
        if self.rng.random() < 0.7:
            sql += f" WHERE {self.condition()}"
        if shape == "groups":
            names = (self.pick(key, f"c{i}", str(i + 1)) for i, key in enumerate(keys))
            sql += f" GROUP BY {', '.join(names)}"
            sql += self.pick("", "", " HAVING count(*) > 2", " HAVING min(small) < 3")
        if keys:  # By every key, so that there is one right order.
            order = [
                f"c{i} {self.pick('ASC', 'DESC')} NULLS {self.pick('FIRST', 'LAST')}"
                for i in range(len(keys))
            ]
            first = self.pick("", "count(*) DESC, ") if shape == "groups" else ""
            sql += f" ORDER BY {first}{', '.join(order)} LIMIT {self.pick(1, 10, 300, 5000)}"
        return sql


def agrees(ours, theirs):
    if isinstance(theirs, float):  # An average of decimals is rounded here, as in Spark.
        return ours is not None and math.isclose(ours, theirs, rel_tol=1e-12, abs_tol=1e-5)
    return ours == (str(theirs) if isinstance(theirs, datetime.date) else theirs)


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    folder = tmp_path_factory.mktemp("queries")
    rows = random_table(random.Random(1))
    pyarrow.orc.write_table(rows, folder / "theirs.orc", stripe_size=200_000, row_index_stride=1000)
    layout = ["--stride", 1000, "--stripe-size", "200K", "--bloom", "name,big"]
    colconvert(folder / "theirs.orc", "-o", folder / "ours.orc", *layout)
    colconvert(folder / "theirs.orc", "-o", folder / "table", "--partition-by", "part", *layout)
    database = duckdb.connect()
    database.from_arrow(rows).create("t")
    return folder, database


@pytest.mark.parametrize("name", ["ours.orc", "theirs.orc", "table"])
def test_random_queries_agree_with_duckdb(tables, name):
    folder, database = tables
    for number in range(QUERIES):
        writer = Writer(f"{name} {number}")
        sql = writer.query()
        options = ["--threads", writer.pick(1, 2, 5), *writer.pick([], [], ["--no-pushdown"])]
        printed = colquery("--format", "jsonl", *options, sql.replace("$t", f"'{folder / name}'"))
        ours = [list(row.values()) for row in json_lines(printed, parse_float=Decimal)]
        theirs = database.execute(sql.replace("$t", "t")).fetchall()
        assert len(ours) == len(theirs), sql
        for our_row, their_row in zip(ours, theirs, strict=True):
            assert all(map(agrees, our_row, their_row)), (sql, our_row, their_row)


def test_results_do_not_depend_on_threads(tables):
    sql = (
        "SELECT name, sum(real / 3), avg(big / 7), approx_count_distinct(small) "
        f"FROM '{tables[0] / 'ours.orc'}' GROUP BY name"
    )
    assert colquery("--threads", 1, sql) == colquery("--threads", 3, sql)


def explain(path, where, analyze="ANALYZE"):
    path = str(path).replace("'", "''")
    sql = f"SELECT count(*), sum(id) FROM '{path}' WHERE {where}"
    return json.loads(colquery(f"EXPLAIN {analyze} FORMAT JSON {sql}")), query_rows(sql)


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    """In no useful order, and under names that a shell would act on."""
    folder = tmp_path_factory.mktemp("hints")
    rng = random.Random(2)
    lines = ["id,uuid,hour,url,a b,site"]
    for i in range(200_000):
        uuid, page = 10**15 + rng.randrange(10**15), rng.randrange(50_000)
        uuid = 1545535469948956 if i % 70_000 == 5 else uuid
        lines.append(f"{i},{uuid},{rng.randrange(24):02},/Page/{page},{page},{i % 2}")
    schema = "id:bigint,uuid:string,hour:string,url:string,`a b`:int,site:int"
    load = ["-", "--header", "--schema", schema, "--stride", 1000]
    colconvert(*load, "-o", folder / "it's $HOME.orc", stdin="\n".join(lines))
    colconvert(*load, "-o", folder / "a; b", "--partition-by", "site", stdin="\n".join(lines))
    return folder


@pytest.mark.parametrize("analyze", ["ANALYZE", ""])
@pytest.mark.parametrize("name", ["it's $HOME.orc", "a; b"])
@pytest.mark.parametrize(
    ("where", "reason", "option"),
    [
        ("uuid = '1545535469948956'", "no bloom filter", "--bloom"),
        ("uuid = 1545535469948956", "in quotes", "--bloom"),
        ("uuid = '1545535469948956' OR `a b` = 7", "no bloom filter", "--bloom"),
        ("`a b` BETWEEN 100 AND 900", "overlap", "--sort-by"),
        ("hour = '07'", "overlap", "--sort-by"),
        ("hour >= 22", "number", "--sort-by"),
        ("lower(url) = '/page/77'", "hides", "--select"),
        ("url LIKE '%/123%'", "prefix", "--select"),
    ],
)
def test_a_fix_does_what_it_promised(log, name, analyze, where, reason, option):
    before, rows = explain(log / name, where, analyze)
    (condition,) = before["conditions"]
    assert reason in " ".join(condition["reasons"])
    fix = condition["fix"]
    assert option in fix["command"]
    path = f"{BIN}:{os.environ['PATH']}"
    subprocess.run(fix["command"], shell=True, check=True, env={**os.environ, "PATH": path})

    after, same_rows = explain(fix["output"], fix["where"] or where)
    assert same_rows == rows
    left = after["funnel"]["row_groups"]["left"]
    assert left <= before["funnel"]["row_groups"]["left"] / 2
    assert left <= 1.5 * fix["row_groups_left"] + 6
    assert after["funnel"]["partitions"]["total"] == before["funnel"]["partitions"]["total"]


def test_the_analyze_command_completes_the_statistics(tmp_path):
    pyarrow.orc.write_table(pa.table({"id": [1, 2], "s": ["a", "b"]}), tmp_path / "a.orc")
    plan, _ = explain(tmp_path, "s > 'a'")
    assert plan["statistics"]["columns"] != "COMPLETE"
    assert "distinct_count" in query_rows(f"SHOW COLUMN STATS '{tmp_path}'")[0]["unknown"]
    colquery(plan["warnings"][0].split("Run: ")[1])
    plan, _ = explain(tmp_path, "s > 'a'")
    assert plan["statistics"] == {"basic": "COMPLETE", "columns": "COMPLETE"}
    assert plan["warnings"] == []
    assert query_rows(f"SHOW COLUMN STATS '{tmp_path}'")[1]["distinct_count"] == 2


def test_columns_of_one_name_stay_apart(tmp_path):
    path = tmp_path / "a.orc"
    pyarrow.orc.write_table(pa.table([[1, 2], [True, False]], names=["a", "a"]), path)
    assert colquery(f"SELECT * FROM '{path}' ORDER BY 2") == "a\ta\n2\tfalse\n1\ttrue\n"
    with pytest.raises(Failed):
        colquery(f"SELECT a FROM '{path}'")


def test_a_struct_hides_the_alias_of_a_table(tmp_path):
    for p in (1, 2):
        (tmp_path / f"p={p}").mkdir()
        pyarrow.orc.write_table(pa.table({"e": [{"p": 3 - p}]}), tmp_path / f"p={p}" / "a.orc")
    assert colquery(f"SELECT p FROM '{tmp_path}' e WHERE e.p = 1") == "p\n2\n"
