"""A trained model on disk: model.json, and the weights at each scored epoch."""

from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save

from parrotwatch.errors import ParrotwatchError
from parrotwatch.mae.model import MaskedAutoencoder
from parrotwatch.mae.patches import Grid
from parrotwatch.runtime.atomic import atomic
from parrotwatch.runtime.onednn import frozen
from parrotwatch.settings.mae import MaeConfig
from parrotwatch.storage.files import read_json, write_json


def weights_path(folder: Path, epochs: int) -> Path:
    return folder / f"epoch-{epochs}.safetensors"


def save_weights(path: Path, model: MaskedAutoencoder) -> None:
    with atomic(path) as scratch:
        scratch.write_bytes(save(model.state_dict()))


@dataclass(frozen=True)
class ModelCard:
    config: MaeConfig
    grid: Grid
    parameters: int
    settings: dict[str, int]  # each scored setting's label and epochs; the last is the final model

    def save(self, folder: Path) -> None:
        write_json(folder / "model.json", asdict(self))

    @classmethod
    def load(cls, folder: Path) -> ModelCard:
        values = read_json(folder / "model.json")
        try:
            values |= {"config": MaeConfig(**values["config"]), "grid": Grid(**values["grid"])}
            return cls(**values)
        except (KeyError, TypeError) as error:
            raise ParrotwatchError(f"{folder} holds an MAE from another release: run `parrotwatch run`") from error

    def model(self, path: Path, device: torch.device) -> MaskedAutoencoder:
        model = MaskedAutoencoder(self.config, self.grid)
        try:
            model.load_state_dict(load_file(path))
        except (SafetensorError, RuntimeError) as error:
            raise ParrotwatchError(f"{path} is damaged: {' '.join(str(error).split())}") from error
        return frozen(model.to(device))
