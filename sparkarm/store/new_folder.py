"""A result in a new folder, by Spark's writers alone. That is all that Spark Connect can do, or a
cluster whose catalog keeps the credentials to itself.
"""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager

from sparkarm.engine.interface import Engine, Frame
from sparkarm.engine.locks import Confirm
from sparkarm.errors import OutputError
from sparkarm.options import OutputOptions
from sparkarm.sql import literal
from sparkarm.store.manifest import MANIFEST, Manifest
from sparkarm.store.output import Output


class NewFolder(Output):
    def __init__(self, engine: Engine, options: OutputOptions, tables: Sequence[str]) -> None:
        super().__init__(options, tables)
        self._engine, self._path = engine, str(options.output)
        self.addresses = {self._path}

    def lock(self) -> AbstractContextManager[Confirm]:
        return self._engine.lock_beside(self._path)

    def check(self) -> None:
        if self._engine.has_files(self._path):
            raise OutputError(
                f"{self.name} is not empty, and this session cannot replace its files safely. "
                "Choose a new folder, or `output_format` table."
            )

    def write(self, frames: Mapping[str, Frame], manifest: Manifest) -> None:
        with self.writing():
            self.check()  # mining took time
            for table in self._tables:
                frames[table].write(f"{self._path}/{table}", "parquet")
            document = self._engine.row(literal(manifest.to_json().decode().strip()))
            document.write(f"{self._path}/{MANIFEST}", "text")
