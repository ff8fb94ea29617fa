"""Catalog tables whose names begin alike, handled as if they were the files of a folder."""

import re
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass

from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructType

from sparkarm.engine.formats import is_table_name
from sparkarm.engine.interface import Frame, Place
from sparkarm.engine.locks import Board, Confirm, leased
from sparkarm.engine.places import Inputs
from sparkarm.engine.spark.inputs import inputs_of
from sparkarm.errors import OutputError
from sparkarm.sql import literal

_GROUP = re.compile(r"_sparkarm_(?:previous|staging_[0-9a-f]+)")
_NAME_AND_DOT = r"(?:\w+|`[^`]+`)\."
_ATOMIC = ("delta", "iceberg")
_LEASE = StructType().add("lease", "string")


def has_table(spark: SparkSession, name: str) -> bool:
    try:
        return is_table_name(name) and spark.catalog.tableExists(name)
    except PySparkException:
        return False


@dataclass(frozen=True)
class Tables(Place):
    """`shop.sales` is the folder of the tables `shop.sales_rules`, `shop.sales_manifest` ..."""

    _spark: SparkSession
    _schema: str  # with its final dot, if there is one
    _name: str
    _tables: tuple[str, ...]  # that are to be written
    _is_table: bool = False

    @staticmethod
    def of(spark: SparkSession, name: str, tables: tuple[str, ...] = ()) -> "Tables":
        parts = re.fullmatch(rf"((?:{_NAME_AND_DOT}){{0,2}})(\w+)", name, re.ASCII)
        if not parts:
            raise OutputError(f'For tables, `output` takes a name like shop.sales, not "{name}".')
        return Tables(spark, parts[1], parts[2].lower(), tables)

    def __str__(self) -> str:
        return self._schema + self._name

    def __truediv__(self, name: str) -> "Tables":
        child = f"{self._name}_{name.removesuffix('.json')}"
        return Tables(self._spark, self._schema, child, self._tables, not _GROUP.fullmatch(name))

    def exists(self) -> bool:
        return self._spark.catalog.tableExists(str(self)) if self._is_table else bool(self.names())

    def is_folder(self) -> bool:
        return not self._is_table

    def names(self) -> set[str]:
        """Only names that a result may use: other tables that begin alike are not ours."""
        names = set()
        for rest in self._endings():
            if group := _GROUP.match(rest):
                names.add(group[0])
            elif rest in (*self._tables, "manifest") or _GROUP.search(self._name):
                names.add("manifest.json" if rest == "manifest" else rest)
        return names

    @property
    def addresses(self) -> set[str]:
        return set()

    def holds(self, inputs: Inputs) -> bool:
        """Whether an input is among the tables that a new result may replace."""
        names = {*self._tables, "itemsets", "patterns", "rules", "taxonomy"}
        tables = (str(self / name) for name in names if (self / name).exists())
        own = Inputs.joined(inputs_of(self._spark.table(table)) for table in tables)
        return bool(own.paths & inputs.paths or own.tables & inputs.tables)

    def lock(self, name: str) -> AbstractContextManager[Confirm]:
        """Each lease is an empty table, which takes no Spark job that could wait behind mining."""

        def post(lease: str) -> None:
            self._spark.catalog.createTable(str(self / lease), schema=_LEASE)

        board = Board(self._endings, post, lambda lease: (self / lease).delete())
        return leased(board, name.replace(".", "_"))

    def make_folder(self) -> None:
        """A name needs no making."""

    def delete(self) -> None:
        if self._is_table:
            self._spark.sql(f"DROP TABLE IF EXISTS {self}")
        else:
            for name in self.names():
                (self / name).delete()

    def move_to(self, target: "Tables") -> None:
        if not (self.is_atomic or target.exists()):
            with suppress(Exception):  # Glue cannot rename
                # The new name stays in the same catalog, and some take its name for a schema's.
                schema = "".join(re.findall(_NAME_AND_DOT, target._schema)[-1:])
                self._spark.sql(f"ALTER TABLE {self} RENAME TO {schema}{target._name}")
                return
        self._copy_to(target)
        self.delete()

    @property
    def is_atomic(self) -> bool:
        return self._is_table and self.exists() and self._provider() in _ATOMIC

    def set_aside(self, backup: "Tables") -> None:
        (self._copy_to if self.is_atomic else self.move_to)(backup)

    def _copy_to(self, target: "Tables") -> None:
        rows = self._spark.table(str(self))
        if not target.is_atomic:
            target._create(rows)
            return
        writer = rows.writeTo(str(target)).using(target._provider())
        for name, value in _properties(rows).items():
            writer = writer.tableProperty(name, value)
        writer.replace()  # which keeps its history, and who may read it

    def _provider(self) -> str:
        described = self._spark.sql(f"DESCRIBE TABLE EXTENDED {self}").collect()
        return str({name: value for name, value, _ in described}.get("Provider")).lower()

    def _create(self, rows: DataFrame) -> None:
        rows.write.options(**_properties(rows)).saveAsTable(str(self), mode="overwrite")

    def read_bytes(self, limit: int = 0) -> bytes:
        table = self._spark.table(str(self))
        rows = table.take(1) if table.dtypes == [("manifest", "string")] else []
        return "".join(row.manifest or "" for row in rows).encode()

    def write_bytes(self, data: bytes) -> None:
        self._create(self._spark.sql(f"SELECT {literal(data.decode())} AS manifest"))

    def write_rows(self, frame: Frame) -> None:
        self._create(frame.native)

    def _endings(self) -> list[str]:
        within = f" IN {self._schema[:-1]}" if self._schema else ""
        listed = self._spark.sql(f"SHOW TABLES{within} LIKE '{self._name}_*'").collect()
        return [table.tableName.lower().removeprefix(f"{self._name}_") for table in listed]


def _properties(rows: DataFrame) -> dict[str, str]:
    """Delta refuses these characters in the name of a column, unless it maps the names."""
    needs_mapping = any(re.search(r"[ ,;{}()\n\t=]", name) for name in rows.columns)
    return {"delta.columnMapping.mode": "name"} if needs_mapping else {}
