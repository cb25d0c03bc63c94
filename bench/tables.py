"""The text that is loaded: generated, or from Debian's packages."""

import bz2
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from .contenders import ask_once, request
from .place import Place, made_once

PRICE = "decimal(18,2)"


@dataclass(frozen=True)
class Table:
    name: str
    columns: dict[str, str]  # Peers are told these types. We have to work them out.
    write: Callable[[Place, Path], object]
    csv: bool = False
    header: bool = True
    nullable: bool = False

    def text(self, place: Place) -> Path:
        path = place.cache / f"{self.name}.{'csv' if self.csv else 'tsv'}"
        return made_once(path, lambda partial: self.write(place, partial))

    def described(self, path: Path) -> dict[str, object]:
        """For the Python worker: a file or folder that holds this table's rows."""
        return {"path": path, "columns": self.columns, "csv": self.csv, "header": self.header}


def generated(kind: str, rows: int) -> Callable[[Place, Path], None]:
    def write(place: Place, path: Path) -> None:
        count = max(100, round(rows * place.scale))
        with path.open("w") as out:
            subprocess.run([place.helper("generate"), kind, str(count)], stdout=out, check=True)

    return write


def typed(text: str) -> dict[str, str]:
    return dict(column.split(":") for column in text.split())


def numbered(count: int, kinds: list[str]) -> dict[str, str]:
    return {"id": "bigint"} | {f"c{i}": kinds[i % len(kinds)] for i in range(1, count)}


def write_unihan(place: Place, path: Path) -> None:
    with path.open("wb") as out:
        for part in sorted(Path("/usr/share/unicode").glob("Unihan_*.txt.bz2")):
            with bz2.open(part) as lines:
                out.writelines(line for line in lines if line.startswith(b"U+"))


def write_misfit(place: Place, path: Path) -> None:
    shutil.copy(SEARCHLOG.text(place), path)
    with path.open("a") as out:
        out.write("2011-12-30 23:59:59\t23\t0000000000000001\tlast\ttop\thttp://example.com/\n")


def write_second_searchlog(place: Place, path: Path) -> None:
    """The same kind of table by other rules: a week with uneven gaps, users in no bursts, English
    keywords, longer URLs, and power laws of other slopes."""
    sql = f"""
        CREATE MACRO uniform(i, salt) AS hash(hash(i), salt) / 18446744073709551616.0;
        CREATE MACRO skewed(i, salt, n, power) AS floor(n * pow(uniform(i, salt), power))::BIGINT;
        CREATE TABLE words AS SELECT list(word ORDER BY hash(word)) AS list FROM (
            SELECT DISTINCT unnest(regexp_extract_all(column2, '[a-z]{{3,}}')) AS word
            FROM read_csv('{UNIHAN.text(place)}', delim='\t', quote='', header=false)
            WHERE column1 = 'kDefinition');
        CREATE MACRO word(list, id, salt) AS list[1 + skewed(id, salt, len(list), 2)];
        COPY (
            SELECT s_time, hour(s_time) AS hour,
                lpad((hash(skewed(i, 1, 600000, 2)) % 10000000000000000)::VARCHAR, 16, '0') AS uuid,
                concat_ws(' ', word(list, k, 2), word(list, k, 3),
                    CASE WHEN k % 3 = 1 THEN word(list, k, 4) END) AS keywords,
                1 + skewed(i, 5, 100, 6) AS rank,
                'https://' || word(list, u % 9973, 6) || '.example/' || word(list, u, 7) || '/'
                    || word(list, u, 8) || '?ref=' || substr(md5(u::VARCHAR), 1, 8) AS url
            FROM words, (
                SELECT i, skewed(i, 9, 300000, 5) AS k, skewed(i, 10, 900000, 3) AS u,
                    TIMESTAMP '2011-12-27' + to_seconds(floor(604800 * pow(i / n, 1.3))) AS s_time
                FROM range({round(2_000_000 * place.scale)}) t(i),
                    (SELECT {round(2_000_000 * place.scale)} AS n))
            ORDER BY i
        ) TO '{path}' (FORMAT csv, DELIMITER '\t')"""
    ask_once(place, request("duckdb_sql", sql=sql))


SEARCHLOG = Table(
    "searchlog",
    typed("s_time:timestamp hour:bigint uuid:string keywords:string rank:bigint url:string"),
    generated("searchlog", 5_000_000),
)
LINEITEM = Table(
    "lineitem",
    typed(
        "l_orderkey:bigint l_partkey:bigint l_suppkey:bigint l_linenumber:bigint"
        f" l_quantity:{PRICE} l_extendedprice:{PRICE} l_discount:{PRICE} l_tax:{PRICE}"
        " l_returnflag:string l_linestatus:string l_shipdate:date l_commitdate:date"
        " l_receiptdate:date l_shipinstruct:string l_shipmode:string l_comment:string"
    ),
    generated("lineitem", 3_000_000),
)
SMALL = replace(SEARCHLOG, name="small", write=generated("searchlog", 11_000))
FIFTH = replace(SEARCHLOG, name="fifth", write=generated("searchlog", 1_000_000))
TENFOLD = replace(SEARCHLOG, name="tenfold", write=generated("searchlog", 50_000_000))
SECOND = replace(SEARCHLOG, name="second", write=write_second_searchlog)
MISFIT = Table("misfit", SEARCHLOG.columns | {"rank": "string"}, write_misfit)

UNIHAN = Table(
    "unihan", typed("_col0:string _col1:string _col2:string"), write_unihan, header=False
)
OUI = Table(
    "oui",
    dict.fromkeys(
        ["Registry", "Assignment", "Organization Name", "Organization Address"], "string"
    ),
    lambda place, path: shutil.copy("/usr/share/ieee-data/oui.csv", path),
    csv=True,
)

MIXED = ["date", "bigint", PRICE, "string"]
WIDE = Table("wide", numbered(2000, MIXED), generated("wide", 5_000))
SPARSE = Table("sparse", numbered(40, MIXED), generated("sparse", 1_000_000), nullable=True)
DOUBLES = Table("doubles", numbered(9, ["double"]), generated("doubles", 500_000))
STRINGS = Table(
    "strings", typed("id:bigint token:string body:string"), generated("strings", 100_000)
)
QUOTED = Table(
    "quoted",
    typed(f"id:bigint colour:string price:{PRICE} review:string"),
    generated("quoted", 1_000_000),
    csv=True,
)
STORES = Table(
    "stores",
    typed(f"id:bigint store:bigint day:date colour:string price:{PRICE}"),
    generated("stores", 1_000_000),
)
