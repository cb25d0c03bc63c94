"""The queries, in SQL. Polars and Arrow have each under the same name in their own terms."""

from dataclasses import dataclass

MINUTE = ("2011-12-30 12:30:00", "2011-12-30 12:31:00")


@dataclass(frozen=True)
class Query:
    name: str
    title: str
    sql: str  # {t} is the table, and {user} a value of uuid.
    lookup: bool = False


BY_USER = "SELECT count(*), min(url) FROM {t} WHERE uuid = '{user}'"
PRESENT = Query("uuid-present", "`uuid = present`, with `min(url)`", BY_USER, lookup=True)
ABSENT = Query(
    "uuid-absent", "`uuid = absent`", "SELECT count(*) FROM {t} WHERE uuid = '{user}'", lookup=True
)
ONE_MINUTE = Query(
    "minute",
    "One minute of `s_time`, with `min(url)`",
    "SELECT count(*), min(url) FROM {t}"
    f" WHERE s_time >= '{MINUTE[0]}' AND s_time < '{MINUTE[1]}'",
    lookup=True,
)
HOURS = Query(
    "hours",
    "`count(*)`, `hour` 12 to 14",
    "SELECT count(*) FROM {t} WHERE hour >= 12 AND hour <= 14",
    lookup=True,
)
LIKE = Query("like", "`url LIKE '%/ab%'`", "SELECT count(*) FROM {t} WHERE url LIKE '%/ab%'")
TOP = Query(
    "top",
    "Top 10 `keywords` by count",
    "SELECT keywords, count(*) AS n FROM {t} GROUP BY keywords ORDER BY n DESC, keywords LIMIT 10",
)
Q6 = Query(
    "q6",
    "TPC-H query 6",
    "SELECT sum(l_extendedprice * l_discount) FROM {t}"
    " WHERE l_shipdate >= '1994-01-01' AND l_shipdate < '1995-01-01'"
    " AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24",
)
SHIP_MODE = Query(
    "shipmode",
    "`sum(price)` by ship mode and year",
    "SELECT l_shipmode, year(l_shipdate) AS y, sum(l_extendedprice) FROM {t}"
    " GROUP BY l_shipmode, year(l_shipdate) ORDER BY l_shipmode, y",
)
