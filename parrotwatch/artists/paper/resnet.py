"""The paper's ResNet, as an artist classifier or as one twin of the Siamese network."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import timm
import torch
from numpy.typing import NDArray
from PIL import Image
from safetensors.torch import load_file, save_file
from timm.models.resnet import ResNet
from torch import Tensor, nn

from parrotwatch.errors import ParrotwatchError
from parrotwatch.settings.images import WEIGHT_FREE
from parrotwatch.vision.network import normalise
from parrotwatch.vision.pixels import model_input
from parrotwatch.vision.weights import pretrained_model

_BATCH = 64


@dataclass(frozen=True)
class Shape:
    architecture: str
    size: int
    frozen: int  # stages
    artists: list[str]
    head: bool = True


class ArtistNet(nn.Module):
    """`trunk` never trains, so it is run once per image; `forward` takes what it gave."""

    def __init__(self, shape: Shape, resnet: nn.Module | None = None) -> None:
        super().__init__()
        resnet = resnet or timm.create_model(shape.architecture, num_classes=0, zero_init_last=False)
        if not isinstance(resnet, ResNet):
            raise ParrotwatchError(f"train_classifiers.backbone: {shape.architecture} is not one of timm's ResNets")
        self.shape = shape
        self.colours = [vars(resnet)["pretrained_cfg"][name] for name in ("mean", "std")]
        first = nn.Sequential(resnet.conv1, resnet.bn1, resnet.act1, resnet.maxpool, resnet.get_submodule("layer1"))
        stages = [first, *(resnet.get_submodule(f"layer{number}") for number in (2, 3, 4))]
        self.trunk = nn.Sequential(*stages[: shape.frozen]).requires_grad_(False)
        self.top = nn.Sequential(*stages[shape.frozen :], resnet.global_pool)
        self.head: nn.Module = nn.Linear(resnet.num_features, len(shape.artists)) if shape.head else nn.Identity()
        self.to(memory_format=torch.channels_last).eval()

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def forward(self, prepared: Tensor) -> Tensor:
        return torch.as_tensor(self.head(self.top(self.top_input(prepared))))

    def top_input(self, prepared: Tensor) -> Tensor:
        """Without a trunk, images wait as bytes, which take a quarter of the memory."""
        x = prepared.to(self.device)
        return x if self.shape.frozen else self._normalised(x)

    def _normalised(self, pixels: Tensor) -> Tensor:
        return normalise(pixels.to(self.device), *self.colours).contiguous(memory_format=torch.channels_last)

    @torch.no_grad()
    def prepare(self, pixels: NDArray[np.uint8]) -> Tensor:
        images = torch.from_numpy(pixels)
        if not self.shape.frozen:
            return images
        return torch.cat([self.trunk(self._normalised(batch)).cpu() for batch in images.split(_BATCH)])

    @torch.no_grad()
    def predict(self, prepared: Tensor) -> Tensor:
        self.eval()
        return torch.cat([self(batch).cpu() for batch in prepared.split(_BATCH)])

    def without_head(self) -> ArtistNet:
        """This same network, now giving its pooled features."""
        self.head, self.shape = nn.Identity(), replace(self.shape, head=False)
        return self

    def embed(self, images: Sequence[Image.Image]) -> NDArray[np.float32]:
        return np.asarray(
            self.predict(self.prepare(np.stack([model_input(image, self.shape.size) for image in images])))
        )

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        save_file({name: tensor.contiguous() for name, tensor in self.state_dict().items()}, folder / "net.safetensors")
        (folder / "net.json").write_text(json.dumps(asdict(self.shape)))

    @classmethod
    def load(cls, folder: Path) -> ArtistNet:
        """On the CPU."""
        net = cls(Shape(**json.loads((folder / "net.json").read_text())))
        net.load_state_dict(load_file(folder / "net.safetensors"))
        return net

    @classmethod
    def start(cls, name: str, weights: Path | None, size: int, frozen: int, artists: list[str]) -> ArtistNet:
        """With a fresh last layer, drawn from torch's generator."""
        if name == WEIGHT_FREE:
            return cls(Shape("resnet18", size, frozen, artists))
        return cls(Shape(name, size, frozen, artists), pretrained_model(name, weights, size))
