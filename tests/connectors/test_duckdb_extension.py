"""read_orc, beside DuckDB's own copy of the data."""

import json
import os
import random

import duckdb
import pyarrow as pa
import pyarrow.orc
import pytest
from conditions import condition, sql
from programs import BIN, run
from samples import FLAT_TYPES, nested_table, table_of

import libcol

EXTENSION = BIN.parent / "duckdb/libcol.duckdb_extension"


@pytest.fixture
def db():
    with duckdb.connect(config={"allow_unsigned_extensions": True, "threads": 4}) as connection:
        connection.execute(f"LOAD '{EXTENSION}'; SET TimeZone = 'UTC'")
        yield connection


def assert_reads_back(db, table, file, options=""):
    libcol.write(table, file, stride=700, stripe_size=300_000)
    db.from_arrow(table).create("own")
    ours = f"read_orc('{file}'{options})"
    assert db.sql(f"FROM {ours}").types == db.table("own").types
    as_text = "SELECT COLUMNS(*)::VARCHAR FROM (FROM {} ORDER BY id)"
    assert db.sql(as_text.format(ours)).fetchall() == db.sql(as_text.format("own")).fetchall()


@pytest.mark.parametrize("seed", range(6))
def test_all_types(db, tmp_path, seed):
    more = [pa.decimal128(4, 1), pa.timestamp("us", "UTC")]
    table = nested_table(seed) if seed else table_of(FLAT_TYPES + more, seed, rows=9000)
    assert_reads_back(db, table, tmp_path / "t.orc")


def test_nanoseconds(db, tmp_path):
    table = table_of([pa.timestamp("ns")], 1)
    assert_reads_back(db, table, tmp_path / "t.orc", ", nanoseconds := true")


def test_unions(db, tmp_path):
    members = [pa.array([1, None, None]), pa.array([None, "a string of some length", None])]
    union = pa.UnionArray.from_sparse(pa.array([0, 1, 1], pa.int8()), members)
    libcol.write(pa.table({"u": union}), tmp_path / "t.orc")
    assert db.sql(f"SELECT u, union_tag(u), u IS NULL FROM '{tmp_path}/t.orc'").fetchall() == [
        (1, "field0", False),
        ("a string of some length", "field1", False),
        (None, None, True),
    ]


def test_filters(db, path, table, pools):
    db.from_arrow(table).create("own")
    rng = random.Random(1)
    for _ in range(int(os.environ.get("COL_FILTERS", 250))):
        where = sql(condition(rng, pools))
        ours = db.execute("SELECT id FROM read_orc(?, filter := ?) ORDER BY id", [path, where])
        assert ours.fetchall() == db.sql(f"SELECT id FROM own WHERE {where}").fetchall(), where


def test_order_and_counts(db, path, table):
    assert db.sql(f"SELECT id FROM '{path}'").fetchall() == [(n,) for n in range(table.num_rows)]
    assert db.sql(f"SELECT count(*) FROM '{path}'").fetchall() == [(table.num_rows,)]


@pytest.mark.parametrize("distinct", [50, 60_000])
def test_strings_outlast_their_batches(db, tmp_path, distinct):
    rows = f"SELECT n, 'longer than a view ' || (n % {distinct}) s FROM range(60000) t(n)"
    db.execute(f"CREATE TABLE own AS {rows}")
    libcol.write(db.table("own"), tmp_path / "t.orc", stripe_size=200_000)
    for query in [
        "SELECT s FROM {t} WHERE n % 997 = 0",
        "SELECT s, count(*) FROM {t} GROUP BY s",
        "SELECT min(s), max(s), arg_max(s, n) FROM {t}",
        "SELECT a.s, b.s FROM {t} a JOIN {t} b ON a.n + 1 = b.n WHERE a.n % 499 = 0",
        "SELECT count(DISTINCT p), min(p) FROM (SELECT lag(s) OVER () p FROM {t})",
    ]:
        ours, own = (db.sql(query.format(t=t)) for t in (f"'{tmp_path}/t.orc'", "own"))
        assert sorted(ours.fetchall()) == sorted(own.fetchall()), query


def test_the_planner_gets_the_estimate_after_pruning(db, path):
    def estimate(arguments):
        [(_, plan)] = db.sql(f"EXPLAIN (FORMAT json) FROM read_orc('{path}'{arguments})").fetchall()
        return int(json.loads(plan)[0]["extra_info"]["Estimated Cardinality"])

    assert estimate("") == 6000
    assert 0 < estimate(", filter := 'id < 200'") <= 200
    assert estimate(", estimate := false") == 1


@pytest.mark.parametrize("texts", [[b"\xff"], [b"long enough to be apart \xc3", b"\xa9"]])
def test_invalid_utf8_is_an_error(db, tmp_path, texts):
    pa.orc.write_table(pa.table({"s": pa.array(texts).view(pa.string())}), tmp_path / "t.orc")
    with pytest.raises(duckdb.Error, match="column s: a string is not valid UTF-8"):
        db.sql(f"FROM '{tmp_path}/t.orc'").fetchall()


def test_errors(db, path, tmp_path):
    with open(path, "rb") as file:
        damaged = bytearray(file.read())
    damaged[len(damaged) // 3 : len(damaged) // 2] = bytes(len(damaged) // 2 - len(damaged) // 3)
    (tmp_path / "damaged.orc").write_bytes(damaged)
    for source, text in [
        (f"'{tmp_path}/none.orc'", "none.orc"),
        (f"'{tmp_path}/damaged.orc'", "damaged.orc"),
        ("read_orc(NULL)", "NULL"),
        (f"read_orc('{path}', filter := 'whom = 1')", "whom"),
    ]:
        with pytest.raises(duckdb.Error, match=text):
            db.sql(f"SELECT max(COLUMNS(*)) FROM {source}").fetchall()


def in_duckdb_2(*statements):
    """The rows of each statement, or the message of its failure."""
    script = """
        const [modules, ...statements] = process.argv.slice(1);
        const { DuckDBInstance } = require(modules + "/node_modules/@duckdb/node-api");
        const settings = { allow_unsigned_extensions: "true" };
        DuckDBInstance.create(":memory:", settings).then(async (db) => {
            const connection = await db.connect(), results = [];
            for (const statement of statements)
                results.push(await connection.runAndReadAll(statement).then(
                    (result) => result.getRowsJson(), (error) => error.message));
            console.log(JSON.stringify(results.slice(1)));
        });"""
    modules = os.environ["COL_NODE_PEERS"]
    return json.loads(run("node", "-e", script, modules, f"LOAD '{EXTENSION}'", *statements))


def test_duckdb_2(db, path):
    query = f"""SELECT count(*), sum(id), max(who), max(s), max(st), max(m), max(t), max(d)
        FROM read_orc('{path}', filter := 'id >= 100')"""
    query = f"SELECT COLUMNS(*)::VARCHAR FROM ({query})"
    assert in_duckdb_2(query) == [[list(row) for row in db.sql(query).fetchall()]]


def test_access_settings_are_obeyed(db, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("open/a", "leaky/a", "shut/a", "shut/named", "opener/a"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        libcol.write(pa.table({"n": [7]}), f"{name}.orc")
    (tmp_path / "leaky/link.orc").symlink_to(tmp_path / "shut/a.orc")
    allowed = ["open", "open/a.orc", "open/*.orc", f"{tmp_path}/open/a.orc", "shut/named.orc"]
    forbidden = ["shut", "shut/a.orc", "shut/*.orc", "shut/none.orc", "*/a.orc", "opener/a.orc"]
    forbidden += ["open/../shut/a.orc", "leaky/link.orc", "leaky", "leaky/*.orc"]
    lock = f"""SET allowed_directories = ['{tmp_path}/open', '{tmp_path}/leaky'];
        SET allowed_paths = ['{tmp_path}/shut/named.orc']; SET enable_external_access = false"""
    queries = [f"SELECT n::INT FROM read_orc('{name}')" for name in allowed + forbidden]

    def in_duckdb_1(statement):
        try:
            return [list(row) for row in db.execute(statement).fetchall()]
        except duckdb.Error as error:
            return str(error)

    for _, *results in (map(in_duckdb_1, [lock, *queries]), in_duckdb_2(lock, *queries)):
        assert results[: len(allowed)] == [[[7]]] * len(allowed)
        for name, result in zip(forbidden, results[len(allowed) :], strict=True):
            listed = name in ("leaky", "leaky/*.orc")
            assert ("link.orc: Operation not" if listed else "settings forbid") in result, name


def test_a_disabled_file_system_is_obeyed(db, path):
    db.execute("SET disabled_filesystems = 'LocalFileSystem'")
    with pytest.raises(duckdb.Error, match="settings forbid"):
        db.sql(f"FROM '{path}'")
