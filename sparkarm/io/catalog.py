"""Catalog tables whose names begin alike, handled as if they were the files of a folder."""

import re
from dataclasses import dataclass
from functools import cached_property

from pyspark.sql import DataFrame, SparkSession

from sparkarm.errors import OutputError
from sparkarm.sql import literal

_GROUP = re.compile(r"_sparkarm_(?:previous|staging_[0-9a-f]+)")


@dataclass(frozen=True)
class Tables:
    """`shop.sales` is the folder of the tables `shop.sales_rules`, `shop.sales_manifest` ..."""

    _spark: SparkSession
    _schema: str  # with its final dot, if there is one
    _name: str
    _tables: tuple[str, ...]  # that are to be written
    _is_table: bool = False

    @staticmethod
    def of(spark: SparkSession, name: str, tables: tuple[str, ...] = ()) -> "Tables":
        parts = re.fullmatch(r"((?:(?:\w+|`[^`]+`)\.){0,2})(\w+)", name, re.ASCII)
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
        within = f" IN {self._schema[:-1]}" if self._schema else ""
        listed = self._spark.sql(f"SHOW TABLES{within} LIKE '{self._name}_*'").collect()
        names = set()
        for table in listed:
            rest = table.tableName.lower().removeprefix(f"{self._name}_")
            if group := _GROUP.match(rest):
                names.add(group[0])
            elif rest in (*self._tables, "manifest") or _GROUP.search(self._name):
                names.add("manifest.json" if rest == "manifest" else rest)
        return names

    def holds(self, file_uri: str) -> bool:
        return file_uri in self._files

    def make_folder(self) -> None:
        """A name needs no making."""

    def delete(self) -> None:
        if self._is_table:
            self._spark.sql(f"DROP TABLE IF EXISTS {self}")
        else:
            for name in self.names():
                (self / name).delete()

    def move_to(self, target: "Tables") -> None:
        self._spark.sql(f"ALTER TABLE {self} RENAME TO {target}")

    def read_bytes(self) -> bytes:
        table = self._spark.table(str(self))
        rows = table.take(1) if table.dtypes == [("manifest", "string")] else []
        return "".join(row.manifest or "" for row in rows).encode()

    def write_bytes(self, data: bytes) -> None:
        self.write_rows(self._spark.sql(f"SELECT {literal(data.decode())} AS manifest"))

    def write_rows(self, frame: DataFrame) -> None:
        frame.write.saveAsTable(str(self))

    @cached_property
    def _files(self) -> set[str]:
        tables = filter(
            Tables.exists,
            (self / name for name in {*self._tables, "itemsets", "patterns", "rules"}),
        )
        return {file for table in tables for file in self._spark.table(str(table)).inputFiles()}
