"""Has any explorer draw its frames beforehand, for a page that has no Python behind it.

A frame's address is the split's number and each control's position. One slider runs through the
frames of a file, and the rest of the address is the file's name.
"""

import base64
import gzip
import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from treelab.explore import Explorer, controls
from treelab.workbook.pages import Drawing, state

MOST_FRAMES, MOST_BYTES = 1200, 15_000_000  # For each explorer. The bytes are an estimate.
MOST_SPLITS, FEWEST_STEPS = 4, 4
STRIDES = (1, 2, 3, 5, 10, 20, 50)  # These keep a slider's numbers round.


def record(drawing: Drawing, folder: Path) -> dict[str, Any]:
    """Write the files, and return what course.js needs to find its way in them."""
    folder.mkdir(parents=True)
    if not (isinstance(drawing, Explorer) and drawing.values):
        _write(folder / "0.js", [state(drawing)])
        return {"order": [], "start": {}, "splits": 1}
    recorder = Recorder(drawing)
    start = {c["name"]: c["index"] for c in recorder.thinned_state()["controls"]}
    for split in range(recorder.splits):
        if split:
            drawing.buttons["New split"].click()
        for address, states in recorder.runs(recorder.order):
            _write(folder / f"{'-'.join(map(str, [split, *address]))}.js", states)
    return {"order": recorder.order, "start": start, "splits": recorder.splits}


class Recorder:
    """Menus keep every entry. Sliders keep their ends and their start, and every so many steps."""

    def __init__(self, explorer: Explorer) -> None:
        self.explorer, self.start = explorer, explorer.values
        self.strides = dict.fromkeys(self.start, 1)
        sliders = [n for n in self.start if controls.kind(explorer.controls[n]) == "slider"]
        # The first slider is the one to play with, and one fit usually serves all its steps.
        self.order = sorted(self.start, key=lambda name: name in sliders[:1])
        size = len(gzip.compress(explorer.frame["figure"].encode()))
        most = min(MOST_FRAMES, MOST_BYTES // size)
        while self.frames > most and sliders:
            name = max(sliders, key=lambda n: len(self.steps(n)) / (1 + (n == self.order[-1])))
            if len(self.steps(name)) <= FEWEST_STEPS or self.strides[name] == STRIDES[-1]:
                sliders.remove(name)
            else:
                self.strides[name] = STRIDES[STRIDES.index(self.strides[name]) + 1]
        room = most // self.frames if "New split" in explorer.buttons else 1
        self.splits = min(max(room, 1), MOST_SPLITS)

    @property
    def frames(self) -> int:
        return math.prod(len(self.steps(name)) for name in self.order)

    def steps(self, name: str) -> list[tuple[str, Any]]:
        """A control's choices that are kept. They may depend on the controls before it."""
        choices = self.explorer.options()[name]
        first = next((i for i, (_, value) in enumerate(choices) if value == self.start[name]), 0)
        kept = {
            0,
            len(choices) - 1,
            *range(first % self.strides[name], len(choices), self.strides[name]),
        }
        return [choices[i] for i in sorted(kept)]

    def runs(self, names: list[str]) -> Iterator[tuple[list[int], list[dict[str, Any]]]]:
        """For each position of all but the last control, the states along that last one."""
        name, *later = names
        states = []
        for position, (_, value) in enumerate(self.steps(name)):
            with suppress(ValueError):  # The frame then says what the explorer would.
                self.explorer.set(**{name: value})
            if later:
                yield from (([position, *address], run) for address, run in self.runs(later))
            else:
                states.append(self.thinned_state())
        if states:
            yield [], states

    def thinned_state(self) -> dict[str, Any]:
        made = state(self.explorer)
        for control in made["controls"]:
            labels = [label for label, _ in self.steps(control["name"])]
            control.update(labels=labels, index=labels.index(control["labels"][control["index"]]))
        return made


def _write(path: Path, states: list[dict[str, Any]]) -> None:
    """A script, as a page opened from a disk may load no other data. Each array is stored once."""
    pieces: dict[str, int] = {}
    texts = (re.split(r'([^"]{100,})', json.dumps(made)) for made in states)
    spelt = [[pieces.setdefault(piece, len(pieces)) for piece in text] for text in texts]
    packed = gzip.compress(json.dumps([list(pieces), spelt]).encode(), compresslevel=6, mtime=0)
    script = f'document.currentScript.packed = "{base64.b64encode(packed).decode()}";\n'
    path.write_text(script, encoding="ascii")
