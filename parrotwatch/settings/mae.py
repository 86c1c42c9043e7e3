"""Parameters of the Masked Autoencoder."""

from dataclasses import dataclass

from parrotwatch.settings.section import Section, knob


@dataclass(frozen=True)
class MaeConfig(Section):
    seed: int = knob(0, "Seeds every draw.", ge=0)


@dataclass(frozen=True)
class ScoreConfig(Section):
    seed: int = knob(0, "Seeds every draw.", ge=0)


SKETCH_RUNS = {"main": MaeConfig()}
IMAGE_RUNS = {"main": MaeConfig()}

# Preset name to the sections of params.yaml that it replaces; `quick` is the defaults.
PRESETS: dict[str, dict[str, object]] = {}
