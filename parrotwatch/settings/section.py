"""A section of params.yaml is a frozen dataclass whose fields carry their comment and bounds."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import field
from typing import ClassVar


class Section:
    """Rules that span fields go in `__post_init__`, and raise ValueError."""

    __pydantic_config__: ClassVar[Mapping[str, object]] = {"extra": "forbid", "allow_inf_nan": False}


def knob[T](default: T, description: str, **bounds: float) -> T:
    """A parameter. `bounds` are pydantic's: ge, gt, le, lt, min_length."""
    return field(default_factory=lambda: deepcopy(default), metadata={"description": description, **bounds})
