"""Parameters of the artist stages."""

from dataclasses import dataclass

from parrotwatch.settings.section import Section, knob


@dataclass(frozen=True)
class FitArtists(Section):
    seed: int = knob(0, "Seeds every draw.", ge=0)


@dataclass(frozen=True)
class WritePrompts(Section):
    seed: int = knob(0, "Seeds every draw.", ge=0)


@dataclass(frozen=True)
class CleanArtists(Section):
    seed: int = knob(0, "Seeds every draw.", ge=0)


@dataclass(frozen=True)
class TrainClassifiers(Section):
    seed: int = knob(0, "Seeds every draw.", ge=0)


@dataclass(frozen=True)
class TrainSiamese(Section):
    seed: int = knob(0, "Seeds every draw.", ge=0)


@dataclass(frozen=True)
class EvaluateArtists(Section):
    seed: int = knob(0, "Seeds every draw.", ge=0)


# Preset name to the sections of params.yaml that it replaces; `quick` is the defaults.
PRESETS: dict[str, dict[str, object]] = {}
