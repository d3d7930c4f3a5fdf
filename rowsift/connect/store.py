"""The overlay of a remote job: what it writes is kept as the plan that makes it.

Reading that back puts the plan in the reader's place, so lineage runs through it, and nothing is
stored on the server. Whatever else the job reads is an input.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import count
from pathlib import PurePosixPath
from posixpath import normpath
from typing import Any, NamedTuple, NoReturn

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from rowsift.connect import plans
from rowsift.connect.statements import is_query
from rowsift.connect.table import RemoteTable
from rowsift.connect.tokens import TableMention, names_in, table_mentions, tokens_of
from rowsift.spark.connect_client import Relation, copied, frame_of, message, relation_of
from rowsift.spark.expressions import named, quoted

LOCAL_KINDS = ("local_relation", "cached_local_relation", "chunked_cached_local_relation", "range")
TYPED_FORMATS = ("", "parquet", "orc", "delta")
"""Those that give back what was written."""

_FILE_FORMATS = (*TYPED_FORMATS, "csv", "json", "text", "avro", "xml", "binaryfile")
_HARMLESS_OPTIONS = {"mergeschema", "path"}
_VIEW_NUMBERS = count()


class KeptRows(NamedTuple):
    relation: Relation | None
    """None once it is dropped."""
    obstacle: str | None = None
    """Why it cannot be read back."""


class RemoteStore:
    def __init__(self, spark: SparkSession, refuse: Callable[[str], NoReturn]) -> None:
        self._spark, self._refuse = spark, refuse
        self.inputs: list[RemoteTable] = []
        self._numbers: dict[bytes, int] = {}
        self.rows: Mapping[int, Relation] = {}
        """By number, what the run under way gets in the place of an input."""
        self.views: dict[str, KeptRows] = {}
        self.tables: dict[str, KeptRows] = {}
        self.paths: dict[str, KeptRows] = {}
        self.keep()

    def keep(self) -> None:
        self._kept = dict(self.views), dict(self.tables), dict(self.paths)

    def begin_run(self, rows: Mapping[int, Relation]) -> None:
        self.rows = rows
        self.views, self.tables, self.paths = map(dict, self._kept)
        vars(self).pop("database", None)

    def input(self, name: str, relation: Relation) -> Relation:
        """The placeholder for a plan, which is an input from now on."""
        own = copied(relation)
        own.ClearField("common")
        if (key := own.SerializeToString(deterministic=True)) not in self._numbers:
            taken = {table.name for table in self.inputs}
            name = next(
                n for n in (name, *(f"{name}_{i}" for i in range(2, 999))) if n not in taken
            )
            self._numbers[key] = len(self.inputs)
            self.inputs.append(RemoteTable(self._spark, name, len(self.inputs), own))
        return plans.placeholder(self._numbers[key])

    def bound(self, given: Any, rows: Mapping[int, Relation] | None = None) -> Any:
        """As the server can run it. `rows` are those of the run under way, unless given."""
        own = self.rows if rows is None else rows
        return plans.bound(given, lambda n: own[n] if n in own else self.inputs[n].whole())

    def schema_of(self, relation: Relation) -> StructType:
        return frame_of(self._spark, self.bound(relation, {})).schema

    def frame(self, relation: Relation) -> DataFrame:
        return frame_of(self._spark, relation)

    def resolved(self, given: Any) -> Any:
        """A copy, in which each read is a placeholder or what the job has written."""
        copy = copied(given)
        for node in [copy] if copy.DESCRIPTOR.name == "Relation" else list(plans.children(copy)):
            self._resolve(node)
        return copy

    def _resolve(self, node: Relation) -> None:
        kind, query = plans.kind_of(node), node.with_relations.root
        if plans.number_of(node) is not None:
            return
        if kind == "sql":
            references = self._resolve_sql(node.sql, set())
            if references:
                whole = message("WithRelations", root=node, references=references)
                whole.root.ClearField("common")
                node.with_relations.CopyFrom(whole)
        elif kind == "with_relations" and plans.kind_of(query) == "sql":
            given = node.with_relations.references
            for reference in given:
                self._resolve(reference)
            given.extend(self._resolve_sql(query.sql, {r.subquery_alias.alias for r in given}))
        elif kind == "read":
            plans.put(node, self._read(node))
        elif kind in (*LOCAL_KINDS, "cached_remote_relation", "relation_changes"):
            plans.put(node, self.input("range" if kind == "range" else "rows", node))
        else:
            for child in list(plans.children(node)):
                self._resolve(child)

    def _resolve_sql(self, sql: Any, given: set[str]) -> list[Relation]:
        text, references = sql.query, []
        tokens = tokens_of(text)
        if not is_query(tokens):
            self._refuse(f"has the server run {' '.join(text.split())[:60]} as part of a query")
        is_hidden = any(token.word in ("IDENTIFIER", "TABLE") for token in tokens)
        if is_hidden and (self.views or self.tables or self.paths):
            self._refuse("names a table by IDENTIFIER or TABLE, after it has written one")
        for mention in reversed(list(table_mentions(tokens))):
            if mention.names[0] not in given:
                # A server may make a view of each for a moment, so no name may be in use.
                name = f"rowsift_view_{next(_VIEW_NUMBERS)}"
                rows = self._mentioned(mention, text[mention.start : mention.end])
                references.append(plans.aliased(rows, name))
                alias = f" AS {quoted(mention.names[-1])}" * mention.takes_alias
                text = f"{text[: mention.start]}{name}{alias}{text[mention.end :]}"
        sql.query = text
        return references

    def _mentioned(self, mention: TableMention, text: str) -> Relation:
        names, as_query = mention.names, plans.of_sql(f"SELECT * FROM {text}")
        if len(names) == 2 and names[0].lower() in _FILE_FORMATS and "/" in names[1]:
            if not mention.is_versioned:
                return self._read(self.reading(names[0].lower(), names[1]))
            self._check_unwritten(names[1])
            return self.input(_name_of(names[1]), as_query)
        if not mention.is_versioned:
            return self.table(names)
        if self.stored(names):
            self._refuse(f"reads a version of {'.'.join(names)}, which it has written")
        return self.input(names[-1], as_query)

    def reading(self, kind: str, path: str) -> Relation:
        relation = message("Relation")
        relation.read.data_source.format = kind or "parquet"
        relation.read.data_source.paths.append(path)
        return relation

    def _read(self, node: Relation) -> Relation:
        if node.read.is_streaming:
            self._refuse("reads a stream")
        if node.read.HasField("named_table"):
            table = node.read.named_table
            names = names_in(table.unparsed_identifier)
            if table.options and self.stored(names):
                self._refuse(f"reads {'.'.join(names)} with options, after it has written it")
            rows = self.input(names[-1], node) if table.options else self.table(names)
            return plans.aliased(rows, names[-1])
        source = node.read.data_source
        options = {name.lower(): value for name, value in source.options.items()}
        paths = [*source.paths, *([options["path"]] if "path" in options else [])]
        if len(paths) == 1 and (stored := self.paths.get(path_key(paths[0]))):
            if options.keys() - _HARMLESS_OPTIONS or source.format.lower() not in TYPED_FORMATS:
                stored = stored._replace(obstacle=stored.obstacle or "with other options")
            return self._with_schema(self._read_back(stored, paths[0]), source.schema)
        for path in paths or [connector_key(source.format)]:
            self._check_unwritten(path)
        name = _name_of(paths[0]) if paths else options.get("dbtable", source.format)
        return self.input(name if re.fullmatch(r"[\w.-]+", name) else source.format, node)

    def _with_schema(self, relation: Relation, given: str) -> Relation:
        if not given:
            return relation
        local = message("Relation", local_relation=message("LocalRelation", schema=given))
        present = {name.lower() for name in self.schema_of(relation).names}
        columns = (
            (named(f.name) if f.name.lower() in present else F.lit(None))
            .cast(f.dataType)
            .alias(f.name)
            for f in self.frame(local).schema
        )
        return relation_of(self.frame(relation).select(*columns))

    def _check_unwritten(self, path: str) -> None:
        wanted = path_key(path).split("/")
        for written in self.paths:
            pairs = zip(written.split("/"), wanted, strict=False)
            if all(own == part or "{" in part or fnmatchcase(own, part) for own, part in pairs):
                self._refuse(f"reads {path}, which overlaps with what it wrote to {written}")

    def table(self, names: Sequence[str]) -> Relation:
        if stored := self.stored(names):
            return self._read_back(stored, ".".join(names))
        relation = message("Relation")
        relation.read.named_table.unparsed_identifier = ".".join(map(quoted, names))
        return self.input(".".join(names), relation)

    def stored(self, names: Sequence[str]) -> KeptRows | None:
        view = self.views.get(".".join(names).lower())
        if view and view.relation is not None:
            return view
        return (self.tables.get(self.table_key(names)) if self.tables else None) or view

    def exists(self, names: Sequence[str]) -> bool:
        if stored := self.stored(names):
            return stored.relation is not None
        return self._spark.catalog.tableExists(".".join(map(quoted, names)))

    def table_key(self, names: Sequence[str]) -> str:
        return ".".join([*self.database[: max(3 - len(names), 0)], *names]).lower()

    @cached_property
    def database(self) -> tuple[str, str]:
        return self._spark.catalog.currentCatalog(), self._spark.catalog.currentDatabase()

    def _read_back(self, stored: KeptRows, name: str) -> Relation:
        if stored.obstacle:
            self._refuse(f"reads back {name}, {stored.obstacle}")
        if stored.relation is None:
            raise AnalysisException(f"[TABLE_OR_VIEW_NOT_FOUND] The job has dropped {name}.")
        return plans.renumbered(stored.relation)


def path_key(path: str) -> str:
    return normpath(re.sub(r"^file:/*", "/", path))


def connector_key(kind: str) -> str:
    """Which tables a connector's options mean is not known, so all count as one."""
    return f"{kind.lower()}:"


def _name_of(path: str) -> str:
    plain = (p for p in reversed(PurePosixPath(path).parts) if not re.search(r"[*?{=]|^part-", p))
    return next(plain, "files").partition(".")[0] or "files"
