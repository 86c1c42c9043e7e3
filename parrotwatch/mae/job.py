"""One training run, described by plain values so that torchrun's processes can each load it."""

import json
import shlex
import subprocess
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

from parrotwatch.errors import ParrotwatchError
from parrotwatch.runtime.progress import say
from parrotwatch.settings.mae import MaeConfig

WORKER = "parrotwatch.mae.worker"


@dataclass(frozen=True)
class Job:
    name: str
    config: MaeConfig
    study: Path
    output: Path
    cache: Path  # the job file, and a folder of checkpoints
    stamp: str  # a fingerprint of the training code

    def save(self) -> Path:
        self.cache.mkdir(parents=True, exist_ok=True)
        path = self.cache / "job.json"
        path.write_text(json.dumps(asdict(self), default=lambda folder: str(folder.resolve()), indent=1))
        return path

    @classmethod
    def load(cls, path: Path) -> Job:
        values = json.loads(path.read_bytes())
        config = MaeConfig(**values["config"] | {"score_epochs": tuple(values["config"]["score_epochs"])})
        return cls(**values | {name: Path(values[name]) for name in ("study", "output", "cache")} | {"config": config})


def launch(job: Job, options: str) -> None:
    """Runs the job through torchrun, and waits for it."""
    try:
        arguments = [*shlex.split(options), "-m", WORKER, str(job.save())]
    except ValueError as error:
        raise ParrotwatchError(f"the torchrun options of the MAE run {job.name!r}: {error}") from error
    say(f"torchrun {shlex.join(arguments)}")
    if status := subprocess.run([sys.executable, "-m", "torch.distributed.run", *arguments]).returncode:
        raise ParrotwatchError(f"torchrun ended with status {status} on the MAE run {job.name!r}; its output is above")
