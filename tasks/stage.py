"""What a stage is handed. Each stage module has one function, `run(stage)`."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from parrotwatch.runtime.digests import digest
from parrotwatch.runtime.executor import Executor
from parrotwatch.settings.inputs import BUILTIN, InputName
from parrotwatch.settings.params import Params
from parrotwatch.storage.files import read_table
from parrotwatch.storage.forgotten import Forgotten, read_forgotten
from parrotwatch.storage.layout import Layout
from parrotwatch.storage.manifest import groups_in
from parrotwatch.storage.shards import ShardCache

IN_FLOW = "PARROTWATCH_IN_FLOW"  # set for the stages of `parrotwatch run`


@dataclass(frozen=True)
class Stage:
    name: str
    arguments: tuple[str, ...]  # what follows the name in the stage's `cmd`
    layout: Layout
    params: Params

    def input(self, name: str) -> Path:
        """Another stage's output."""
        return self.layout.outputs / name

    def output(self, name: str) -> Path:
        """An output folder, made now. It stays empty where the workspace lacks the corpus that the stage is for."""
        folder = self.layout.outputs / name
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def emptied(self, name: str) -> Path:
        """For an output whose files may be linked to published ones. DVC empties it, but a stage may be run without."""
        shutil.rmtree(self.layout.outputs / name, ignore_errors=True)
        return self.output(name)

    def source(self, name: InputName) -> Path | None:
        """The file or folder that `inputs` names."""
        value: str | None = getattr(self.params.inputs, name)
        if value is None:
            return None
        return self.layout.sample / name if value == BUILTIN else self.layout.root / Path(value).expanduser()

    def synthetic(self, name: InputName) -> bool:
        return bool(getattr(self.params.inputs, name) == BUILTIN)

    def manifest(self, name: InputName) -> tuple[Path, pa.Table]:
        """A folder, and the sorted `path`, `size` and content `key` of the input's files below it (maybe none)."""
        source = self.source(name) or self.layout.root
        return source.parent if source.is_file() else source, read_table(self.input("scan") / f"{name}.parquet")

    def groups(self, name: InputName) -> dict[str, str]:
        """The group that a manifest.csv gives each file, or member of an archive."""
        return groups_in(self.manifest(name)[1])

    def forgotten(self, name: InputName) -> Forgotten:
        return read_forgotten(self.layout, name)

    @property
    def executor(self) -> Executor:
        return Executor(self.params.executor.workers, self.params.executor.scheduler)

    @property
    def stamp(self) -> str:
        """A fingerprint of the code that this stage imports."""
        return (self.input("scan") / "stamps" / self.name).read_text().strip()

    def shard_cache(self, name: str, *parameters: object, executor: Executor | None = None) -> ShardCache:
        fingerprint = digest(self.stamp, *parameters)
        return ShardCache(self.layout.cache / name, fingerprint, executor or self.executor)
