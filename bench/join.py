"""A join of two partitioned tables in DuckDB, with our row estimates and without.

Without estimates DuckDB cannot tell which side is small, and may hash the large one.
Run it with `make bench-join`.
"""

import json
import statistics
import sys
import tempfile
import time
from typing import Any

import duckdb

import libcol

RUNS = 7
QUERY = "SELECT segment, sum(cents) FROM {} JOIN {} USING (customer) GROUP BY 1 ORDER BY 1"
TABLES = {
    "sales": (
        "month",
        """SELECT i % 12 + 1 AS month, (hash(i) % 200000)::BIGINT AS customer,
            (hash(i, 1) % 10000)::BIGINT AS cents FROM range(20000000) t(i)""",
        "month >= 4 AND cents > 100",
    ),
    "customers": (
        "region",
        """SELECT i % 20 AS region, i AS customer, 'segment ' || i % 7 AS segment
            FROM range(200000) t(i)""",
        "region IN (3, 4) AND segment <> 'segment 0'",
    ),
}


def statement(folder: str, order: list[str], estimate: bool) -> str:
    left, right = (
        f"read_orc('{folder}/{name}', filter := $${TABLES[name][2]}$$, estimate := {estimate})"
        for name in order
    )
    return QUERY.format(left, right)


def side(node: dict[str, Any]) -> str:
    while node["children"]:
        node = node["children"][0]
    details = node["extra_info"]
    name = "sales" if "cents" in details["Projections"] else "customers"
    return f"{name}, {int(details['Estimated Cardinality']):,} rows"


def join_sides(db: duckdb.DuckDBPyConnection, sql: str) -> list[str]:
    [node] = json.loads(db.sql(f"EXPLAIN (FORMAT json) {sql}").fetchall()[0][1])
    while node["name"] != "HASH_JOIN":
        [node] = node["children"]
    return [side(child) for child in node["children"]]


def main(extension: str, folder: str) -> None:
    db = duckdb.connect(config={"allow_unsigned_extensions": True})
    db.execute(f"LOAD '{extension}'")
    for name, (partition, rows, condition) in TABLES.items():
        libcol.write(db.sql(rows), f"{folder}/{name}", partition_by=partition)
        db.execute(f"CREATE VIEW {name} AS FROM ({rows}) WHERE {condition}")
    expected = db.sql(QUERY.format(*TABLES)).fetchall()

    print("| Written as | Estimates | Probes with | Builds its hash table on | Median | Range |")
    print("|---|---|---|---|---|---|")
    for order in (["customers", "sales"], ["sales", "customers"]):
        for estimate in (True, False):
            sql, times = statement(folder, order, estimate), []
            for _ in range(1 + RUNS):
                start = time.perf_counter()
                answer = db.sql(sql).fetchall()
                times.append(1000 * (time.perf_counter() - start))
                if answer != expected:
                    sys.exit(f"wrong answer from: {sql}")
            warm = times[1:]
            cells = [" JOIN ".join(order), "ours" if estimate else "none", *join_sides(db, sql)]
            cells += [f"{statistics.median(warm):.0f} ms", f"{min(warm):.0f} to {max(warm):.0f}"]
            print("|", " | ".join(cells), "|")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], scratch)
