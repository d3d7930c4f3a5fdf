"""Random jobs over tiny inputs, each with a planted fault, and their culprits by brute force.

Nothing here uses rowsift or Spark. A query is run again on SQLite, and an RDD chain on lists.
"""

import sqlite3
from collections import defaultdict
from contextlib import closing
from itertools import count
from random import Random
from typing import NamedTuple

# Each stage maps a relation (id, k, v) to another. A pair is for Spark, then for SQLite.
_D = "SELECT s.id, s.k, {value} AS v FROM ({{}}) s {join} d ON s.k = d.k"
_ALL = "SELECT id, k, v FROM ({}) "
STAGES = {
    "join": _D.format(value="s.v * d.w", join="JOIN"),
    "left join": _D.format(value="s.v * coalesce(d.w, 1)", join="LEFT JOIN"),
    "look-up": "SELECT s.id, d.region AS k, s.v FROM ({}) s JOIN d ON s.k = d.k",
    "right join": (
        "SELECT s.id, s.k, s.v + coalesce(d.w, 0) AS v FROM d RIGHT JOIN ({0}) s ON s.k = d.k",
        "SELECT s.id, s.k, s.v + coalesce(d.w, 0) AS v FROM ({0}) s LEFT JOIN d ON s.k = d.k",
    ),
    "full join": (
        "SELECT coalesce(id, 0) AS id, coalesce(s.k, d.k) AS k, coalesce(v, w) AS v"
        " FROM ({0}) s FULL JOIN d ON s.k = d.k",
        "SELECT id, k, v FROM ({0}) s UNION ALL"
        " SELECT 0, k, w FROM d WHERE k NOT IN (SELECT k FROM ({0}))",
    ),
    "semi join": (
        "SELECT id, s.k, v FROM ({}) s LEFT SEMI JOIN d ON s.k = d.k",
        _ALL + "WHERE k IN (SELECT k FROM d)",
    ),
    "anti join": (
        "SELECT id, s.k, v FROM ({}) s LEFT ANTI JOIN d ON s.k = d.k AND d.w = 3",
        _ALL + "WHERE k NOT IN (SELECT k FROM d WHERE w = 3)",
    ),
    "in": _ALL + "WHERE k IN (SELECT k FROM d)",
    "not in": _ALL + "WHERE k NOT IN (SELECT k FROM d WHERE w = 3)",
    "scalar subquery": "SELECT id, k, v * (SELECT max(w) FROM d) AS v FROM ({})",
    "lag": "SELECT id, k, v - lag(v) OVER (PARTITION BY k ORDER BY id, v) AS v FROM ({})",
    "running sum": "SELECT id, k, sum(v) OVER (PARTITION BY k ORDER BY id) AS v FROM ({})",
    "latest": "SELECT id, k, v FROM (SELECT *, row_number() OVER"
    " (PARTITION BY k ORDER BY id DESC, v) AS n FROM ({})) WHERE n <= 2",
    "nested": "SELECT min(id) AS id, k, sum(v) AS v FROM ({}) GROUP BY k, id % 2",
    "union": "SELECT id, k, v FROM ({}) UNION SELECT 0, k, w FROM d",
    "except": "SELECT id, k, v FROM ({}) EXCEPT SELECT id, k, v FROM t WHERE id % 5 = 0",
    "limit": "SELECT * FROM (SELECT id, k, v FROM ({}) ORDER BY id, k, v LIMIT 9)",
    "filter": _ALL + "WHERE id % 4 <> 1",
    "explode": (
        "SELECT id, k, explode(array(v, 1)) AS v FROM ({0})",
        "SELECT id, k, v FROM ({0}) UNION ALL SELECT id, k, 1 FROM ({0})",
    ),
    "udf": "SELECT id, k, twice(v) AS v FROM ({})",
}
# Each gives (k, x), of which the oracle tests x.
ENDS = {
    **{f: f"SELECT k, {f}(v) AS x FROM ({{}}) GROUP BY k" for f in ("sum", "max", "avg")},
    "spread": "SELECT k, max(v) - min(v) AS x FROM ({}) GROUP BY k",
    "max_by": (
        "SELECT k, max_by(v, struct(id, v)) AS x FROM ({}) WHERE v IS NOT NULL GROUP BY k",
        "SELECT k, v FROM (SELECT *, row_number() OVER (PARTITION BY k ORDER BY id DESC, v DESC)"
        " AS n FROM ({}) WHERE v IS NOT NULL) WHERE n = 1",
    ),
    "ratio": "SELECT k, CAST(s AS DOUBLE) / nullif(lag(s) OVER (ORDER BY k), 0) AS x"
    " FROM (SELECT k, sum(v) AS s FROM ({}) GROUP BY k)",
    "collated": (
        "SELECT CASE WHEN id % 2 = 0 THEN upper(k) ELSE k END COLLATE UTF8_LCASE AS c,"
        " max(v) AS x FROM ({}) GROUP BY c",
        "SELECT k, max(v) FROM ({}) GROUP BY k",
    ),
    "pivot": (
        "SELECT k, coalesce(even, 0) + coalesce(odd, 0) AS x FROM (SELECT k, id % 2 AS p, v"
        " FROM ({})) PIVOT (max(v) FOR p IN (0 AS even, 1 AS odd))",
        "SELECT k, coalesce(max(CASE WHEN id % 2 = 0 THEN v END), 0)"
        " + coalesce(max(CASE WHEN id % 2 = 1 THEN v END), 0) FROM ({}) GROUP BY k",
    ),
    "total": "SELECT 'all' AS k, sum(v) AS x FROM ({})",
    "rows": "SELECT id AS k, v AS x FROM ({})",
}
HEADERS = {"t": "id,k,v", "d": "k,region,w"}


def twice(v):
    return None if v is None else 2 * v


def _by_key(pairs):
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return groups.items()


def _steps(values):
    ordered = sorted(values)
    return [(b[0], b[1] - a[1]) for a, b in zip(ordered, ordered[1:], strict=False)]  # noqa: RUF007


def _scaled(value, weight):
    return value[0], value[1] * (weight or 1)


# Each stage maps pairs (k, (id, v)) to others: on RDDs, then on lists. `d` has pairs (k, w).
CHAIN_STAGES = {
    "filter": (
        lambda s, d: s.filter(lambda p: p[1][0] % 4 != 1),
        lambda s, d: [p for p in s if p[1][0] % 4 != 1],
    ),
    "flatMap": (
        lambda s, d: s.flatMap(lambda p: [p, ("all", p[1])]),
        lambda s, d: [q for p in s for q in (p, ("all", p[1]))],
    ),
    "join": (
        lambda s, d: s.join(d).mapValues(lambda both: _scaled(*both)),
        lambda s, d: [(k, _scaled(v, w)) for k, v in s for j, w in d if j == k],
    ),
    "left join": (
        lambda s, d: s.leftOuterJoin(d).mapValues(lambda both: _scaled(*both)),
        lambda s, d: [(k, _scaled(v, w)) for k, v in s for w in [w for j, w in d if j == k] or [1]],
    ),
    "lag": (
        lambda s, d: s.groupByKey().flatMapValues(_steps),
        lambda s, d: [(k, step) for k, values in _by_key(s) for step in _steps(values)],
    ),
    "latest": (
        lambda s, d: s.groupByKey().flatMapValues(lambda values: sorted(values)[-2:]),
        lambda s, d: [(k, v) for k, values in _by_key(s) for v in sorted(values)[-2:]],
    ),
    "regroup": (
        lambda s, d: s.reduceByKey(max).map(lambda p: (p[0] < "c", p[1])).map(_named),
        lambda s, d: [_named((k < "c", max(values))) for k, values in _by_key(s)],
    ),
    "distinct": (lambda s, d: s.distinct(), lambda s, d: list(set(s))),
}
CHAIN_ENDS = {
    "sum": (
        lambda s: s.mapValues(lambda value: value[1]).reduceByKey(lambda a, b: a + b),
        lambda s: [(k, sum(v for _, v in values)) for k, values in _by_key(s)],
    ),
    "max_by": (
        lambda s: s.reduceByKey(max).mapValues(lambda value: value[1]),
        lambda s: [(k, max(values)[1]) for k, values in _by_key(s)],
    ),
    "spread": (
        lambda s: s.groupByKey().mapValues(_spread),
        lambda s: [(k, _spread(values)) for k, values in _by_key(s)],
    ),
}


def _named(pair):
    return "a" if pair[0] else "c", pair[1]


def _spread(values):
    return max(v for _, v in values) - min(v for _, v in values)


class Query(NamedTuple):
    stages: list[str]
    end: str

    def text(self, dialect=0):
        text = "SELECT * FROM t"
        for part in [*map(STAGES.get, self.stages), ENDS[self.end]]:
            text = (part if isinstance(part, str) else part[dialect]).format(text)
        return text

    def outputs(self, tables):
        with closing(sqlite3.connect(":memory:")) as db:
            db.create_function("twice", 1, twice)
            for name, rows in tables.items():
                db.execute(f"CREATE TABLE {name} ({HEADERS[name]})")
                db.executemany(f"INSERT INTO {name} VALUES (?, ?, ?)", rows)
            return db.execute(self.text(1)).fetchall()


class Chain(NamedTuple):
    stages: list[str]
    end: str

    def job(self, t, d):
        rows, weights = t.map(lambda line: line.split(",")), d.map(lambda line: line.split(","))
        pairs = rows.map(lambda row: (row[1], (int(row[0]), int(row[2]))))
        for stage in self.stages:
            pairs = CHAIN_STAGES[stage][0](pairs, weights.map(lambda row: (row[0], int(row[2]))))
        return CHAIN_ENDS[self.end][0](pairs)

    def outputs(self, tables):
        pairs = [(k, (n, v)) for n, k, v in tables["t"]]
        for stage in self.stages:
            pairs = CHAIN_STAGES[stage][1](pairs, [(k, w) for k, _, w in tables["d"]])
        return CHAIN_ENDS[self.end][1](pairs)


class Planted(NamedTuple):
    pipeline: Query | Chain
    tables: dict[str, list[tuple]]
    limit: float
    """An output above it is wrong. None is, without the fault."""
    faults: set[tuple[str, int]]

    def outputs(self, without):
        tables = {
            name: [row for n, row in enumerate(rows) if (name, n) not in without]
            for name, rows in self.tables.items()
        }
        return self.pipeline.outputs(tables)

    def wrong(self, without=()):
        return [k for k, x in self.outputs(without) if x is not None and x > self.limit]

    def mends(self, records):
        """Whether, without them, some wrong output of the full run is there and right."""
        keys = {k for k, _ in self.outputs(records)}
        return bool(keys & set(self.wrong()) - set(self.wrong(records)))

    def cured(self, records):
        """The wrong outputs of the full run that are right or gone without them."""
        before, after = self.wrong(), self.wrong(records)
        if self.pipeline.end == "rows":  # They have no key, so they are counted.
            before, after = [*before, *[None] * len(before)], [*after, *[None] * len(after)]
        return {key for key in before if after.count(key) < before.count(key)}

    def innocent(self, blamed):
        """A culprit is a cure alone, or is needed in one. Beside the fault, a partner is none."""
        guilty = {
            r for r in blamed if self.cured({r}) or self.cured(blamed) - self.cured(blamed - {r})
        }
        # A cure that leaves the output there comes before one that makes it vanish.
        if self.mends(self.faults) or (self.cured(self.faults) and not self.mends(blamed)):
            guilty = {r for r in guilty if r[0] in {name for name, _ in self.faults & blamed}}
        return blamed - guilty

    def feeding(self, key):
        """The records without which an output is not the same."""
        records = {(name, n) for name, rows in self.tables.items() for n in range(len(rows))}
        before = dict(self.outputs(()))[key]
        return {record for record in records if dict(self.outputs({record})).get(key) != before}


def planted(kind, seed):
    stages, ends = (STAGES, ENDS) if kind is Query else (CHAIN_STAGES, CHAIN_ENDS)
    for attempt in count():
        random = Random(f"{seed} {attempt}")
        pipeline = kind(random.sample(list(stages), random.randint(1, 3)), random.choice([*ends]))
        tables = {
            "t": [(n, random.choice("aabbccde"), random.randint(10, 30)) for n in range(1, 15)],
            "d": [(k, random.choice("ab"), random.randint(1, 3)) for k in "abcd"],
        }
        clean = [abs(x) for _, x in pipeline.outputs(tables) if x is not None]
        name = random.choice("tttd")
        positions = random.sample(range(len(tables[name])), random.choice([1, 1, 1, 2, 3]))
        for position in positions if name == "t" else positions[:1]:
            tables[name][position] = (*tables[name][position][:2], random.randint(5000, 9000))
        faults = {(name, n) for n, row in enumerate(tables[name]) if row[2] >= 5000}
        case = Planted(pipeline, tables, 4 * max(clean, default=0) + 0.5, faults)
        if clean and case.wrong():
            return case
