"""Deleting what was made from a corpus while it still held a forgotten item."""

import re
import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from ruamel.yaml import YAML

from parrotwatch.errors import DamagedError
from parrotwatch.storage import published
from parrotwatch.storage.files import open_table
from parrotwatch.storage.layout import Layout
from parrotwatch.storage.lockfile import Locked, locked, parse_lock
from parrotwatch.storage.sharing import dvc_members, dvc_object
from parrotwatch.workspace.programs import run_module

WEIGHTS = "mae"  # under outputs/ and the cache. Training may have taken days, so only a new run replaces them


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _is_about_others(path: Path, contents: set[str]) -> bool:
    with suppress(DamagedError), open_table(path) as file:
        return "key" in file.schema_arrow.names and set(file.read(["key"])["key"].to_pylist()) <= contents
    return False


def clear_cache(layout: Layout, remaining: set[str]) -> None:
    """Only shards that are known to be about the `remaining` files stay, so that a corpus is not embedded again."""
    for folder in layout.cache.glob("*"):
        if folder.name in (WEIGHTS, "inbox"):
            continue
        shards = {path for path in folder.glob("*/*.parquet") if _is_about_others(path, remaining)}
        for path in set(folder.glob("*/*")) - shards if shards else [folder]:
            remove(path)


def clear_releases(layout: Layout) -> None:
    """Earlier releases, and the study, whose tables and figures cover every corpus."""
    remove(layout.published / "study")
    for part in published.PARTS:
        for folder in set((layout.published / part).glob("*/")) - {published.current(layout, part).folder}:
            remove(folder)


def clear_by_products(layout: Layout, pattern: re.Pattern[bytes]) -> None:
    """The database and pages, and Prefect's own records where they name it."""
    for path in (layout.database, layout.root / "report.html", layout.root / "dvc_plots", *layout.history.glob(".*")):
        remove(path)
    for home in layout.prefect.glob("*"):
        if any(pattern.search(path.read_bytes()) for path in home.rglob("*") if path.is_file()):
            remove(home)


def _committed_locks(root: Path) -> Iterator[bytes]:
    from dulwich.errors import NotGitRepository
    from dulwich.object_store import tree_lookup_path
    from dulwich.repo import Repo

    with suppress(NotGitRepository), Repo.discover(str(root)) as repo:
        name = (root / "dvc.lock").relative_to(Path(repo.path).resolve()).as_posix().encode()
        heads = {repo.get_peeled(ref) for ref in repo.get_refs()}
        commits = [head for head in heads if repo[head].type_name == b"commit"]
        blobs = set()
        for entry in repo.get_walker(commits, paths=[name]) if commits else ():
            with suppress(KeyError):  # the commit deleted it
                blobs.add(tree_lookup_path(repo.__getitem__, entry.commit.tree, name)[1])
        yield from (repo[blob].as_raw_string() for blob in blobs)


def _objects(cache: Path, md5: str) -> set[Path]:
    """An output's files in DVC's cache. That of a folder is a list of the others."""
    return {path for path in (dvc_object(cache, md5), *dvc_members(cache, md5).values()) if path.is_file()}


def clear_dvc_cache(
    layout: Layout, earlier: Collection[Locked], outputs: Collection[str], kept: Mapping[str, str]
) -> None:
    """Every recorded version of these outputs but the `kept` ones. `dvc gc` would take the user's own data too."""
    cache = Path(run_module(layout, "dvc", "cache", "dir").strip())
    runs = [locked(YAML(typ="safe").load(path.read_bytes()) or {}) for path in cache.glob("runs/*/*/*")]
    committed = [stage for data in _committed_locks(layout.root) for stage in parse_lock(data).values()]
    versions = {
        md5 for stage in (*earlier, *runs, *committed) if stage for path, md5 in stage.outs.items() if path in outputs
    }
    in_use = {path for md5 in kept.values() for path in _objects(cache, md5)}
    doomed = {path for md5 in versions for path in _objects(cache, md5)} - in_use
    for path in sorted(doomed, key=lambda path: path.suffix == ".dir"):  # the lists last, in case this is interrupted
        path.unlink()
