"""The stages of a workspace's dvc.yaml, through DVC's own API.

They run one at a time from one thread: DVC's locks are not thread-safe, and each stage uses every core.
"""

import contextlib
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from parrotwatch.errors import ParrotwatchError
from parrotwatch.storage.layout import Layout
from parrotwatch.storage.locks import exclusive

from .environment import prepare, quieten_dvc
from .repository import bring_up_to_date

SCAN = "scan"


class Stages:
    def __init__(self, root: Path) -> None:
        prepare()
        import networkx as nx
        from dvc.repo import Repo

        quieten_dvc()
        self.root = root
        with self._dvc():
            self._repo = Repo(str(root), _wait_for_lock=True)
            graph = self._repo.index.graph
            own = {
                stage: stage.name for stage in graph if Path(stage.path) == root / "dvc.yaml" and hasattr(stage, "name")
            }
            # DVC's edges point from a stage to what it needs.
            self.graph = nx.relabel_nodes(graph.subgraph(own), own).reverse()
            position = {name: number for number, name in enumerate(own.values())}
            self.order: list[str] = list(nx.lexicographical_topological_sort(self.graph, position.get))

    @contextlib.contextmanager
    def _dvc(self) -> Iterator[None]:
        from dvc.exceptions import DvcException, ReproductionError

        try:
            with contextlib.chdir(self.root), contextlib.redirect_stdout(sys.stderr):
                yield
        except ReproductionError as error:
            cause = "" if "failed to run" in str(error.__cause__) else f": {error.__cause__}"
            raise ParrotwatchError(f"{error}{cause}. What was published before still stands.") from error
        except DvcException as error:
            raise ParrotwatchError(f"{error}: {error.__cause__}" if error.__cause__ else str(error)) from error

    def needed_for(self, targets: Sequence[str]) -> list[str]:
        """In running order. A target without its `@name` stands for all of its runs."""
        import networkx as nx

        needed = set(self.order if not targets else ())
        for target in targets:
            if not (named := [name for name in self.order if target in (name, name.partition("@")[0])]):
                raise ParrotwatchError(f"there is no stage {target!r}; choose from {', '.join(self.order)}")
            needed.update(named, *(nx.ancestors(self.graph, name) for name in named))
        return [name for name in self.order if name in needed]

    def stale(self, names: Sequence[str]) -> list[str]:
        """Those whose inputs, parameters, code or outputs have changed since they ran."""
        with self._dvc():
            changed: dict[str, Any] = self._repo.status()  # given targets, DVC parses dvc.lock again for each
        return [name for name in names if name != SCAN and name in changed]

    def reproduce(self, name: str) -> bool:
        """Runs one stage unless it is up to date, as `dvc repro -s` does. True if it ran."""
        os.environ["PARROTWATCH_IN_FLOW"] = "1"
        with self._dvc():
            return bool(self._repo.reproduce([name], single_item=True))


class Plan(NamedTuple):
    stages: Stages
    needed: list[str]
    stale: list[str]


@contextlib.contextmanager
def planned(layout: Layout, targets: Sequence[str]) -> Iterator[Plan]:
    """Takes the workspace's lock for one run, and scans its inputs."""
    with exclusive(layout.lock("run"), "another run"):
        bring_up_to_date(layout.root)
        stages = Stages(layout.root)
        needed = stages.needed_for(targets)
        stages.reproduce(SCAN)
        yield Plan(stages, needed, stages.stale(needed))
