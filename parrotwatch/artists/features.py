"""The works and negatives of a workspace as embeddings."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from PIL import Image

from parrotwatch.artists.examples import Examples
from parrotwatch.runtime.executor import Executor
from parrotwatch.storage.files import read_table
from parrotwatch.vision.backbone import Backbone, stack
from parrotwatch.vision.corpus import Corpus
from parrotwatch.vision.pixels import thumbnail


@dataclass(frozen=True)
class Embedded:
    works: pa.Table  # WORKS
    parts: Sequence[Path]  # cached shards with one row per work, in order

    @classmethod
    def compute(
        cls, works: pa.Table, homes: Mapping[str, Path], backbone: Backbone, cache: Path, executor: Executor
    ) -> Embedded:
        """The works come back sorted by home."""
        corpora = {home: Corpus(root, works.filter(pc.field("home") == home)) for home, root in homes.items()}
        parts = [
            part
            for home, corpus in corpora.items()
            if len(corpus.files)
            for part in backbone.embed_corpus(corpus, cache / f"embeddings_of_{home}", executor, _extras)
        ]
        return cls(pa.concat_tables(corpus.files for corpus in corpora.values()), parts)

    def column(self, name: str) -> Iterator[bytes]:
        for part in self.parts:
            yield from read_table(part, [name])[name].to_pylist()

    def examples(self) -> Examples:
        features = stack(list(self.column("embedding"))).astype(np.float32)
        return Examples.of(self.works, features)


def _extras(image: Image.Image) -> dict[str, bytes]:
    return {"thumbnail": thumbnail(image)}
