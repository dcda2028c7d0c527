"""What weft raises, and what it warns of."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from typing import NamedTuple

FLAW_KINDS = ("damage", "gap", "left_out")


class Error(Exception):
    """Something could not be read. The message is weft's, and names the file and the cause."""

    __module__ = "weft"


class DamageWarning(UserWarning):
    """A part of a file is cut, altered or missing. All the rest has been read."""

    __module__ = "weft"


class GapWarning(UserWarning):
    """The rows lack something that could not be recorded."""

    __module__ = "weft"


class Flaw(NamedTuple):
    kind: str
    text: str


def as_warnings(flaws: Iterable[Flaw]) -> list[Warning]:
    """What was left out by choice is no cause for one."""
    classes = {"damage": DamageWarning, "gap": GapWarning}
    return [classes[kind](text) for kind, text in flaws if kind in classes]


def warn_of(flaws: Iterable[Flaw]) -> None:
    """Points at the caller of the function that calls this."""
    for warning in as_warnings(flaws):
        warnings.warn(warning, stacklevel=3)
