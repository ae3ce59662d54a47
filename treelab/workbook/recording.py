"""Has any explorer draw its frames beforehand, for a page that has no Python behind it.

A frame's address is the split's number, a 0 or 1 for each button of the explorer's own, and each
control's position. One slider runs through the frames of a file, and the rest is the file's name.
"""

import base64
import gzip
import json
import math
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import compress, product
from pathlib import Path
from typing import Any

import numpy as np

from treelab.explore import Explorer, controls
from treelab.workbook.course import Drawing, state

MOST_FRAMES, MOST_BYTES = 1500, 20_000_000  # For each explorer. The bytes are an estimate.
MOST_SPLITS, FEWEST_STEPS = 4, 4


def record(drawing: Drawing, folder: Path) -> dict[str, Any]:
    """Write the files, and return what course.js needs to find its way in them."""
    folder.mkdir(parents=True)
    if not (isinstance(drawing, Explorer) and drawing.values):
        _write(folder / "0.js", [state(drawing)])
        return {"order": [], "start": {}, "splits": 1, "buttons": []}
    recorder = Recorder(drawing)
    start = {c["name"]: c["index"] for c in recorder.frame(0, [])["controls"]}
    order, splits, buttons = recorder.order, recorder.splits, recorder.buttons
    for split, *flags in product(range(splits), *[(0, 1)] * len(buttons)):
        recorder.restart(split)
        frame = partial(recorder.frame, split, list(compress(buttons, flags)))
        for address, states in recorder.runs(order, frame):
            _write(folder / f"{'-'.join(map(str, [split, *flags, *address]))}.js", states)
    return {"order": order, "start": start, "splits": splits, "buttons": buttons}


class Recorder:
    """Menus keep every entry. Sliders keep their ends and their start, and the roundest between."""

    def __init__(self, explorer: Explorer) -> None:
        self.explorer, self.start = explorer, explorer.values
        self.kept = dict.fromkeys(self.start, MOST_FRAMES)  # How many steps, at most.
        sliders = [n for n in self.start if controls.kind(explorer.controls[n]) == "slider"]
        # The first slider is the one to play with, and one fit usually serves all its steps.
        self.order = sorted(self.start, key=lambda name: name in sliders[:1])
        most = min(MOST_FRAMES, MOST_BYTES // self.bytes_per_frame())
        while self.frames > most and sliders:
            name = max(sliders, key=lambda n: len(self.steps(n)) / (1 + (n == self.order[-1])))
            self.kept[name] = max(min(self.kept[name], len(self.steps(name))) - 1, FEWEST_STEPS)
            sliders = [n for n in sliders if self.kept[n] > FEWEST_STEPS]
        # A button that does nothing by itself, such as Undo, is left out.
        first = explorer.frame["sentence"]
        self.buttons = [
            label
            for label in explorer.make_buttons()
            if self.frame(0, [label])["frame"]["sentence"] != first
        ]
        room = most // (self.frames * 2 ** len(self.buttons))
        self.splits = min(max(room, 1), MOST_SPLITS) if "New split" in explorer.buttons else 1

    @property
    def frames(self) -> int:
        return math.prod(len(self.steps(name)) for name in self.order)

    def steps(self, name: str) -> list[tuple[str, Any]]:
        """A control's choices that are kept. They may depend on the controls before it."""
        choices = self.explorer.options()[name]
        musts = {0, len(choices) - 1}
        musts |= {i for i, (_, value) in enumerate(choices) if value == self.start[name]}

        def rank(i: int) -> tuple[bool, int, int]:
            digits = re.sub(r"\D", "", choices[i][0]).strip("0")
            return i not in musts, len(digits), "152346879".find(digits[:1])

        stretches = np.array_split(range(len(choices)), min(self.kept[name], len(choices)))
        return [choices[i] for i in sorted(musts | {min(each, key=rank) for each in stretches})]

    def bytes_per_frame(self) -> int:
        """Judged from a few steps along the last control."""
        name, sample = self.order[-1], []
        for _, value in (steps := self.steps(name))[:: math.ceil(len(steps) / 8)]:
            self.move({name: value})
            sample.append(state(self.explorer))
        self.restart(0)
        return len(_pack(sample)) // len(sample)

    def runs(self, names: list[str], frame: Callable[[], Any]) -> Iterator[tuple[list[int], list]]:
        """For each position of all but the last control, the frames along that last one."""
        name, *later = names
        frames = []
        for position, (_, value) in enumerate(self.steps(name)):
            self.move({name: value})
            if later:
                yield from (([position, *rest], run) for rest, run in self.runs(later, frame))
            else:
                frames.append(frame())
        if frames:
            yield [], frames

    def frame(self, split: int, presses: list[str]) -> dict[str, Any]:
        """The state after these buttons are pressed, which are then taken back."""
        values = self.explorer.values
        for label in presses:
            self.explorer.buttons[label].click()
        made = state(self.explorer)
        for control in made["controls"]:
            labels = [label for label, _ in self.steps(control["name"])]
            control.update(labels=labels, index=labels.index(control["labels"][control["index"]]))
        if presses:
            self.restart(split)
            self.move(values)
        return made

    def restart(self, split: int) -> None:
        for label in ["Reset", *["New split"] * split]:
            self.explorer.buttons[label].click()

    def move(self, values: dict[str, Any]) -> None:
        with suppress(ValueError):  # The frame then says what is wrong, as the explorer would.
            self.explorer.set(**values)


def _pack(states: list[dict[str, Any]]) -> str:
    """Compressed JSON, in which an array that several frames share is stored once."""
    pieces: dict[str, int] = {}
    texts = (re.split(r'([^"]{100,})', json.dumps(made)) for made in states)
    spelt = [[pieces.setdefault(piece, len(pieces)) for piece in text] for text in texts]
    packed = gzip.compress(json.dumps([list(pieces), spelt]).encode(), compresslevel=6, mtime=0)
    return base64.b64encode(packed).decode()


def _write(path: Path, states: list[dict[str, Any]]) -> None:
    """As a script, since a page opened from a disk may load no other kind of data."""
    path.write_text(f'document.currentScript.packed = "{_pack(states)}";\n', encoding="ascii")
