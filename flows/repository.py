"""A workspace as a Git and DVC repository."""

import contextlib
import shutil
from collections.abc import Mapping
from pathlib import Path

from parrotwatch.errors import ParrotwatchError
from parrotwatch.runtime.atomic import atomic
from parrotwatch.settings.document import to_yaml, with_missing_sections
from parrotwatch.settings.inputs import SAMPLE_INPUTS, Inputs
from parrotwatch.settings.params import preset

from .dag import update_dag
from .environment import prepare, quieten_dvc

_DEPLOYMENTS = Path(__file__).with_name("deployments.yaml")
IGNORED = (
    *("/.parrotwatch/", "/builtin-sample/", "/history/", "/inbox/", "/outputs/", "/published/"),
    *("/parrotwatch.duckdb", "/report.html", "/dvc_plots/", "/prompted/"),
)


def _inputs(paths: Mapping[str, Path | None]) -> Inputs:
    """The sample, unless any corpus is given."""
    for name, path in paths.items():
        if path and not path.expanduser().exists():
            raise ParrotwatchError(f"--{name}: {path} does not exist")
    try:
        absolute = {name: str(path.expanduser().resolve()) if path else None for name, path in paths.items()}
        return Inputs(**dict.fromkeys(vars(Inputs())) | absolute) if any(paths.values()) else SAMPLE_INPUTS
    except ValueError as error:
        raise ParrotwatchError(str(error)) from error


def create_workspace(folder: Path, paths: Mapping[str, Path | None], preset_name: str) -> None:
    params = preset(preset_name, _inputs(paths))
    for name in ("params.yaml", "dvc.yaml"):
        if (folder / name).exists():
            raise ParrotwatchError(f"{folder / name} exists already: edit params.yaml there, or choose another folder")
    (folder / "inbox").mkdir(parents=True, exist_ok=True)
    (folder / "params.yaml").write_text(to_yaml(params), encoding="utf-8")
    if not (folder / "prefect.yaml").exists():
        shutil.copyfile(_DEPLOYMENTS, folder / "prefect.yaml")
    bring_up_to_date(folder.resolve())


def bring_up_to_date(root: Path) -> None:
    """Makes dvc.yaml, params.yaml and the repositories fit this release."""
    prepare()
    if completed := with_missing_sections(root / "params.yaml"):
        with atomic(root / "params.yaml") as scratch:
            scratch.write_bytes(completed)
    update_dag(root / "dvc.yaml")
    ignore = root / ".gitignore"
    text = ignore.read_text(encoding="utf-8") if ignore.exists() else ""
    if missing := [line for line in IGNORED if line not in text.splitlines()]:
        ignore.write_text("\n".join([*text.splitlines(), *missing, ""]), encoding="utf-8")
    _ensure_repositories(root)


def _nearest(root: Path, marker: str) -> Path | None:
    return next((folder for folder in (root, *root.parents) if (folder / marker).exists()), None)


def _ensure_repositories(root: Path) -> None:
    git_root, dvc_root = _nearest(root, ".git"), _nearest(root, ".dvc")
    if git_root and dvc_root == root:
        return
    from dvc.repo import Repo
    from scmrepo.git import Git

    quieten_dvc()
    if git_root:
        with contextlib.closing(Git(git_root)) as outer:
            git_root = None if outer.is_ignored(str(root / "dvc.yaml")) else git_root  # DVC cannot see ignored stages
    if git_root and dvc_root and dvc_root.is_relative_to(git_root):
        return
    if not git_root:
        Git.init(str(root)).close()
    if dvc_root != root:
        with Repo.init(str(root), subdir=git_root not in (None, root)) as repo, repo.config.edit() as config:
            config["core"].update(analytics=False, check_update=False)
            # DVC still makes copies, but leaves an index's files linked to its cache instead of copying them again.
            config["cache"]["type"] = "reflink,copy,hardlink"
    if not git_root:
        # `dvc exp` needs a first commit. It is not the user's work, so it asks for no signing key.
        from dulwich import porcelain

        names = (
            "params.yaml",
            "dvc.yaml",
            "prefect.yaml",
            ".gitignore",
            ".dvcignore",
            ".dvc/config",
            ".dvc/.gitignore",
        )
        porcelain.add(str(root), [str(root / name) for name in names if (root / name).exists()])
        porcelain.commit(str(root), b"Make a parrotwatch workspace", no_verify=True, sign=False)
