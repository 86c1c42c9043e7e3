"""Where things lie in a workspace."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Layout:
    root: Path

    @property
    def params(self) -> Path:
        return self.root / "params.yaml"

    @property
    def database(self) -> Path:
        return self.root / "parrotwatch.duckdb"

    @property
    def outputs(self) -> Path:
        """DVC's outputs, which it deletes before a rerun and rolls back on checkout."""
        return self.root / "outputs"

    @property
    def published(self) -> Path:
        """Finished outputs, copied or linked, which is what answers queries."""
        return self.root / "published"

    @property
    def history(self) -> Path:
        """Append-only verdicts: the one folder that no run can rebuild."""
        return self.root / "history"

    @property
    def forgotten(self) -> Path:
        """Hashes of what is never indexed again. It belongs in Git, so that clones keep to it."""
        return self.root / "forgotten.json"

    @property
    def prompted(self) -> Path:
        """The pictures that the `generate_pictures` stage has made, which no run deletes."""
        return self.root / "prompted"

    @property
    def sample(self) -> Path:
        return self.root / "builtin-sample"

    @property
    def cache(self) -> Path:
        """Shards, embeddings and checkpoints. Deleting it costs only time."""
        return self.root / ".parrotwatch" / "cache"

    @property
    def upgraded(self) -> Path:
        """Indexes of earlier formats, brought up to this one."""
        return self.cache / "upgraded"

    @property
    def unpublished(self) -> Path:
        """Work that the next published index will hold, and that is kept until then."""
        return self.cache / "unpublished"

    @property
    def prefect(self) -> Path:
        return self.root / ".parrotwatch" / "prefect"

    def lock(self, name: str) -> Path:
        return self.root / ".parrotwatch" / "locks" / f"{name}.lock"
