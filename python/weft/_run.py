"""Files that have been opened as one set."""

from __future__ import annotations

import functools
import html
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from . import _library
from ._errors import Error, warn_of
from ._table import Place, Row, Table, options_of

PAGE_HEIGHT = 800


def paths_in(source: Place | Iterable[Place]) -> list[str]:
    places = [source] if isinstance(source, (str, bytes, os.PathLike)) else source
    return [os.path.expanduser(os.fsdecode(place)) for place in places]


def _command() -> Path:
    """The package lies in PREFIX/lib/*/*, or in PREFIX after `pip install --target`."""
    beside = _library.PACKAGE.parent / "bin/weft"
    return beside if beside.exists() else _library.PACKAGE.parents[3] / "bin/weft"


class Page:
    """The page of `weft report`, which a notebook shows in a frame."""

    __module__ = "weft"

    def __init__(self, text: str) -> None:
        self.html = text

    def __repr__(self) -> str:
        return f"<weft.Page of {len(self.html)} characters>"

    def _repr_html_(self) -> str:
        return (
            f'<iframe title="weft report" srcdoc="{html.escape(self.html)}" '
            f'style="width: 100%; height: {PAGE_HEIGHT}px; border: 0"></iframe>'
        )


class Run:
    """What `open` gives. A notebook shows its summary."""

    __module__ = "weft"

    def __init__(self, paths: list[str], options: list[str]) -> None:
        self.paths, self._options = paths, options
        self._folder = "" if all(map(os.path.isabs, paths)) else os.getcwd()
        self._opened = _library.Input(paths, options)

    def _input(self) -> _library.Input:
        """libweft opens a file again as it reads, perhaps after the working folder has changed."""
        if self._folder and self._folder != os.getcwd():
            self.paths = [os.path.join(self._folder, path) for path in self.paths]
            self._folder, self._opened = "", _library.Input(self.paths, self._options)
        return self._opened

    @property
    def tables(self) -> list[str]:
        """The names that `table` takes. A table of a layer that the files lack has no rows."""
        return _library.table_names()

    def table(
        self,
        name: str,
        *,
        include: Place | Iterable[Place] | None = None,
        exclude: Place | Iterable[Place] | None = None,
        rank: int | str | Iterable[int] | None = None,
        module: str | Iterable[str] | None = None,
        phase: str | Iterable[str] | None = None,
        time: str | tuple[float | None, float | None] | None = None,
        by: str | None = None,
        frames: int | str | range | None = None,
        type: str | Iterable[str] | None = None,
        window: str | range | None = None,
    ) -> Table:
        """A table of `weft dump`, unsorted, with that command's options.

        `time` is in seconds, as (1.5, 2) or (10, None); or a text, such as "300ms-450ms".
        """
        storage = dict(include=include, exclude=exclude, rank=rank, module=module, phase=phase)
        others = dict(time=time, by=by, frames=frames, type=type, window=window)
        return Table(self._input, name, options_of({**storage, **others}))

    @functools.cached_property
    def findings(self) -> list[Row]:
        """Those of `weft info`, the costliest first, each with its `id`, `text` and `advice`."""
        return list(self.table("findings"))

    @functools.cached_property
    def _flaws(self) -> list[Row]:
        return list(self.table("gaps")._rows([]))

    @property
    def gaps(self) -> list[str]:
        """What could not be recorded."""
        return [row["text"] for row in self._flaws if row["kind"] == "gap"]

    @property
    def damage(self) -> list[str]:
        """The parts of the files that are cut, altered or missing."""
        return [row["text"] for row in self._flaws if row["kind"] == "damage"]

    @property
    def left_out(self) -> list[str]:
        """What was not to be recorded."""
        return [row["text"] for row in self._flaws if row["kind"] == "left_out"]

    def _ask(self, command: str, options: list[str]) -> str:
        import subprocess

        self._input()
        flags = [f"--{option}" for option in self._options + options]
        result = subprocess.run(
            [str(_command()), command, *flags, "--", *self.paths],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="backslashreplace",
            check=False,
        )
        if result.returncode not in (0, 1):  # the latter means damage, which the output names
            raise Error(result.stderr.strip().removeprefix("weft: "))
        return result.stdout

    def summary(self, **options: Any) -> str:
        """The text of `weft info`. It takes the filters of `table`."""
        return self._ask("info", options_of(options))

    def report(self, path: Place | None = None, **options: Any) -> Page:
        """The page of `weft report`, with that command's options. It is saved if given a path."""
        if path is None:
            return Page(self._ask("report", [*options_of(options), "output=-"]))
        self._ask("report", options_of({**options, "output": path}))
        return Page(Path(path).read_text(encoding="utf-8"))

    def __repr__(self) -> str:
        return f"weft.open({(self.paths[0] if len(self.paths) == 1 else self.paths)!r})"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(self._summary)

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self._summary)}</pre>"

    @functools.cached_property
    def _summary(self) -> str:
        return self.summary()


def open(
    source: Place | Iterable[Place],
    *,
    clock: str | None = None,
    reset: str | None = None,
    scope: str | None = None,
    depth: int | None = None,
    channels: Place | None = None,
) -> Run:
    """Opens a file, a folder, or a list of them: whatever weft's commands read.

    The keywords are the commands' options for waveforms.
    """
    waveform = dict(clock=clock, reset=reset, scope=scope, depth=depth, channels=channels)
    run = Run(paths_in(source), options_of(waveform))
    warn_of(run._opened.flaws())
    return run
