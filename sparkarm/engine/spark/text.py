"""Text files as lines, which Spark carries as bytes.

Spark's own decoding knows few encodings, and puts the same character in place of every bad byte.
"""

from collections.abc import Callable, Sequence

from pyspark.sql import DataFrame, DataFrameReader

from sparkarm.engine.formats import UNSPLITTABLE, extends_ascii
from sparkarm.engine.interface import Engine, Frame, TextFiles
from sparkarm.engine.spark.frame import SparkFrame

_IS_SPLIT = "_metadata.file_block_length < _metadata.file_size"
_HAS_OPEN_QUOTE = (
    """contains(value, '"') AND (octet_length(value) - octet_length(replace(value, '"'))) % 2 = 1"""
)


class SparkText(TextFiles):
    def __init__(
        self,
        engine: Engine,
        reader: Callable[[], DataFrameReader],
        paths: list[str],
        files: Sequence[str],
        encoding: str,
        are_small: bool,
    ) -> None:
        self._engine, self._reader, self._paths, self._files = engine, reader, paths, files
        self._may_be_split = not (are_small or all(file.endswith(UNSPLITTABLE) for file in files))
        self._text = reader().text(paths, lineSep=None if extends_ascii(encoding) else "\n")
        self.lines = self._lines(self._text, "value" if encoding == "utf-8" else "binary(value)")
        self.partition_columns = self._text.columns[1:]

    def keep_whole(self) -> None:
        if self._may_be_split and not self._text.where(_IS_SPLIT).isEmpty():
            # Only the CSV reader streams a file without splitting it. Latin-1 lets every byte
            # through, and has none of the characters that would make the reader do more.
            whole = self._reader().csv(
                self._paths,
                "value string",
                encoding="ISO-8859-1",
                multiLine=True,
                lineSep="\n",
                sep="\uf8f0",
                quote="\uf8f1",
                escape="\uf8f2",
                comment="\uf8f3",
            )
            self.lines = self._lines(whole, "encode(coalesce(value, ''), 'ISO-8859-1')")
        self._may_be_split = False

    def keep_quotes_whole(self) -> None:
        if self._may_be_split and self._text.where(_HAS_OPEN_QUOTE).count():
            self.keep_whole()

    def _lines(self, text: DataFrame, line: str) -> Frame:
        is_one = len(text.columns) == len(self._files) == 1  # each column costs time
        file = [] if is_one else ["_metadata.file_path AS file"]
        lines = text.selectExpr(f"{line} AS line", "_metadata.file_block_start AS start", *file)
        return SparkFrame(self._engine, lines)
