"""Random cases for three questions, each with its answer by brute force on SQLite.

Nothing here uses rowsift or Spark.
"""

import sqlite3
from contextlib import closing
from itertools import count
from random import Random
from typing import NamedTuple

from pipelines import Query, planted, twice


def on_sqlite(query, tables):
    """Each table is its header, and then its rows."""
    with closing(sqlite3.connect(":memory:")) as db:
        db.create_function("twice", 1, twice)
        for name, (header, *rows) in tables.items():
            db.execute(f"CREATE TABLE {name} ({', '.join(header)})")
            db.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * len(header))})", rows)
        return db.execute(query).fetchall()


# Which field: a query of `pipelines`, over nested records that its column v is computed from.

VALUE = "base + fee.tax + aggregate(items, 0L, (sum, item) -> sum + item.qty)"


def _value(record):
    return record["base"] + record["fee"]["tax"] + sum(item["qty"] for item in record["items"])


def _leaves(value, path=()):
    if not isinstance(value, dict | list):
        return {path: value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {p: leaf for step, part in parts for p, leaf in _leaves(part, (*path, step)).items()}


def _with(value, path, leaf):
    if not path:
        return leaf
    changed = value.copy()
    changed[path[0]] = _with(value[path[0]], path[1:], leaf)
    return changed


class FieldCase:
    """A bad record has its excess in one random field, and an absurd number that is not read."""

    def __init__(self, seed):
        cases = (planted(Query, f"fields {seed} {attempt}") for attempt in count())
        self.case = next(case for case in cases if {name for name, _ in case.faults} == {"t"})
        draw, self.records = Random(seed), []
        for number, (n, k, v) in enumerate(self.case.tables["t"]):
            items = [{"qty": draw.randint(1, 2), "size": draw.randint(1, 9)} for _ in range(3)]
            fee = {"tax": draw.randint(1, 3), "tip": draw.randint(1, 9)}
            record = {"id": n, "k": k, "base": draw.randint(5, 15), "fee": fee, "items": items}
            path = ("base",)
            if ("t", number) in self.case.faults:
                path = draw.choice([path, ("fee", "tax"), ("items", draw.randrange(3), "qty")])
                decoy = draw.choice([("fee", "tip"), ("items", draw.randrange(3), "size")])
                record = _with(record, decoy, 10**6)
            self.records.append(_with(record, path, _leaves(record)[path] + v - _value(record)))

    @property
    def query(self):
        return f"WITH t AS (SELECT id, k, {VALUE} AS v FROM raw) {self.case.pipeline.text()}"

    def fields(self, number):
        """Those in which most ordinary records' values cure, with no other bad record there."""
        bad = {n for _, n in self.case.faults}
        ordinary = [record for n, record in enumerate(self.records) if n not in bad]
        own = self.records[number]

        def wrong(record):
            records = [record if r is own else r for r in self.records if r is own or r in ordinary]
            rows = [(r["id"], r["k"], _value(r)) for r in records]
            return len(self.case._replace(tables=self.case.tables | {"t": rows}).wrong())

        paths = [path for path in _leaves(own) if path[0] not in ("id", "k")]
        cures = {
            path: sum(
                wrong(_with(own, path, _leaves(other)[path])) < wrong(own) for other in ordinary
            )
            for path in paths
        }
        if not any(cures.values()):  # It fails only beside other bad records.
            cures = {
                p: len(ordinary) * (_value(_with(own, p, 0)) < 100) for p in paths if number in bad
            }
        names = ("".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in p)[1:] for p in cures)
        return {
            name for name, n in zip(names, cures.values(), strict=True) if 2 * n > len(ordinary)
        }


# Which rows: those of a random predicate are spoilt, or as many at random.

PAY = ("id", "region", "app", "version", "shop", "amount")
_APPS, _REGIONS = ["web", "ios", "till", "mail"], ["north", "south", "east"]
_SPOILINGS = {"cents": lambda x: x * 100, "sign": lambda x: -40 * x, "null": lambda x: None}
_TOTALS = [
    "SELECT region AS k, {} AS x FROM pay GROUP BY region",
    "SELECT size AS k, {} AS x FROM pay JOIN shops ON pay.shop = shops.shop GROUP BY size",
    "SELECT version % 2 AS k, {} AS x FROM pay WHERE id >= 0 GROUP BY version % 2",
]


class PatternCase:
    def __init__(self, seed):
        draw = Random(f"patterns {seed}")
        self.rows = [
            (
                n,
                draw.choice(_REGIONS),
                draw.choice(_APPS),
                draw.randint(1, 8),
                draw.randint(1, 30),
                draw.randint(10, 60),
            )
            for n in range(draw.choice([400, 1_500]))
        ]
        app, version = draw.choice(_APPS), draw.randint(1, 8)
        self.planted = draw.choice(
            [
                f"app = '{app}'",
                f"app = '{app}' AND version = {version}",
                f"app = '{app}' AND region = '{draw.choice(_REGIONS)}'",
                f"shop IN {tuple(draw.sample(range(1, 31), 3))}",
                f"app = '{app}' AND version >= 6",
                f"id IN {tuple(draw.sample(range(len(self.rows)), 25))}",
            ]
        )
        spoiling = draw.choice([*_SPOILINGS])
        measure = (
            "count(*) - count(amount)"
            if spoiling == "null"
            else draw.choice(["avg", "max", "sum"]) + "(amount)"
        )
        if spoiling == "sign":
            measure = "-min(amount)"
        self.query = draw.choice(_TOTALS).format(measure)
        self.limit = 1.2 * max(abs(x) for _, x in on_sqlite(self.query, self.tables()))
        self.spoilt = self.matching(self.planted)
        self.rows = [
            (*row[:-1], _SPOILINGS[spoiling](row[-1])) if row[0] in self.spoilt else row
            for row in self.rows
        ]

    def tables(self, without=()):
        shops = [(shop, "large" if shop % 3 else "small") for shop in range(1, 31)]
        pay = [row for row in self.rows if row[0] not in without]
        return {"pay": [PAY, *pay], "shops": [("shop", "size"), *shops]}

    def matching(self, where):
        return {n for (n,) in on_sqlite(f"SELECT id FROM pay WHERE {where}", self.tables())}

    def is_wrong(self, without=()):
        return any(x > self.limit for _, x in on_sqlite(self.query, self.tables(without)))


# Why a row is missing: each stage maps (id, g, k, v) to the same, in one line. A pair is for
# Spark, then for SQLite.

_KEPT = "SELECT id, g, s.k, v FROM {0} s "
DROPPING = {
    "null": _KEPT + "WHERE v > 0",
    "range": _KEPT + "WHERE v IS NULL OR v < 25",
    "join": "SELECT id, g, s.k, v * w AS v FROM {0} s JOIN d ON s.k = d.k",
    "comma join": "SELECT id, g, d.k, v FROM d, {0} s WHERE s.k = d.k",
    "left join": "SELECT id, g, s.k, v + w AS v FROM {0} s LEFT JOIN d ON s.k = d.k",
    "in": _KEPT + "WHERE k IN (SELECT k FROM d)",
    "not in": _KEPT + "WHERE k NOT IN (SELECT k FROM d WHERE w = 3)",
    "exists": _KEPT + "WHERE EXISTS (SELECT 1 FROM d WHERE d.k = s.k)",
    "anti join": (
        _KEPT + "ANTI JOIN d ON s.k = d.k AND w = 1",
        _KEPT + "WHERE NOT EXISTS (SELECT 1 FROM d WHERE d.k = s.k AND w = 1)",
    ),
    "latest": "SELECT id, g, k, v FROM (SELECT *, row_number() OVER"
    " (PARTITION BY k ORDER BY id DESC) AS n FROM {0}) WHERE n <= 2",
    "above the mean": _KEPT + "WHERE id > (SELECT avg(id) - 4 FROM {0})",
    "limit": _KEPT + "ORDER BY id DESC LIMIT 9",
    "explode": (
        "SELECT id, g, k, explode(if(id % 5 = 0, array(), array(v))) AS v FROM {0}",
        _KEPT + "WHERE id % 5 <> 0",
    ),
    "except": _KEPT + "EXCEPT SELECT id, g, k, v FROM t WHERE id % 6 = 0",
    "distinct": "SELECT DISTINCT id, g, k, v FROM {0}",
    "udf": "SELECT id, g, k, twice(v) AS v FROM {0}",
    "union": _KEPT + "UNION ALL SELECT 100 + w, 'z', k, w FROM d WHERE k = 'a'",
}
# Each gives the outputs' names. The second is the column that a name stands for.
LAST = {
    "rows": ("SELECT id AS name, v FROM {0}", "id"),
    "groups": ("SELECT g AS name, sum(v) AS x FROM {0} GROUP BY g", "g"),
    "having": ("SELECT g AS name, sum(v) AS x FROM {0} GROUP BY g HAVING count(*) > 1", "g"),
    "top": ("SELECT g AS name, max(id) AS x FROM {0} GROUP BY g ORDER BY x DESC LIMIT 3", "g"),
}


class AbsenceCase(NamedTuple):
    stages: list[str]
    last: str
    tables: dict[str, list[tuple]]
    name: int | str | None = None

    def query(self, dialect=0, last=None):
        """Stage n is line n, and the last part comes after them."""
        parts = [DROPPING[stage] for stage in self.stages]
        parts = [part if isinstance(part, str) else part[dialect] for part in parts]
        lines = [f", s{n} AS ({part.format(f's{n - 1}')})" for n, part in enumerate(parts, 1)]
        last = last or LAST[self.last][0].format(f"s{len(parts)}")
        return "WITH s0 AS (SELECT * FROM t)" + "\n".join([*lines, last])

    def names(self):
        return {row[0] for row in on_sqlite(self.query(1), self.tables)}

    def dropped(self):
        """(ID, line) for each record of t with the name: the first line whose result lacks it."""
        where = f"WHERE {LAST[self.last][1]} = {self.name!r}"
        results = [
            {n for (n,) in on_sqlite(self.query(1, f"SELECT id FROM s{line} {where}"), self.tables)}
            for line in range(len(self.stages) + 1)
        ]
        return {
            (n, next(line for line, ids in enumerate([*results, ()]) if n not in ids))
            for n in results[0]
        }


def absence(seed):
    """One case in eight expects a name that no record has."""
    for attempt in count():
        draw = Random(f"absence {seed} {attempt}")
        keys = [*"aabbccd", "e", "A", "b ", None]
        t = [
            (n, draw.choice("pqrstuv"), draw.choice(keys), draw.choice([None, *range(10, 30, 3)]))
            for n in range(1, 17)
        ]
        d = [(k, draw.randint(1, 3)) for k in "abcd"]
        tables = {"t": [("id", "g", "k", "v"), *t], "d": [("k", "w"), *d]}
        case = AbsenceCase(
            draw.sample([*DROPPING], draw.randint(1, 4)), draw.choice([*LAST]), tables
        )
        is_by_id = case.last == "rows"
        if missing := sorted({row[0 if is_by_id else 1] for row in t} - case.names()):
            unknown = 99 if is_by_id else "y"
            return case._replace(name=unknown if seed % 8 == 7 else draw.choice(missing))
