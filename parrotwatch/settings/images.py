"""Parameters of the image stages."""

from dataclasses import dataclass

from parrotwatch.settings.section import Section, knob


@dataclass(frozen=True)
class IndexImages(Section):
    seed: int = knob(0, "Seeds every draw.", ge=0)


@dataclass(frozen=True)
class VaryImages(Section):
    seed: int = knob(0, "Seeds every draw.", ge=0)


# Preset name to the sections of params.yaml that it replaces; `quick` is the defaults.
PRESETS: dict[str, dict[str, object]] = {}
