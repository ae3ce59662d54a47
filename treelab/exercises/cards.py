"""What a student sees: feedback, a hint or a summary, as HTML and as plain text."""

import re
import sys
import textwrap
from dataclasses import dataclass, field
from html import escape
from typing import Any

CORRECT, NOT_YET, NOT_ATTEMPTED = "correct", "not yet", "not attempted"
RECORDED, HINT, UNKNOWN = "recorded", "hint", "unknown"

# Each colour is dark enough to carry white text, and the mark says the same without colour.
LOOKS = {
    CORRECT: ("✓", "#1a7f55"),
    NOT_YET: ("✗", "#b85400"),
    NOT_ATTEMPTED: ("○", "#6b7280"),
    RECORDED: ("✎", "#1f6fb2"),
    HINT: ("→", "#7c5cbf"),
    UNKNOWN: ("?", "#6b7280"),
}
CODE = "font-family:var(--jp-code-font-family,monospace);background-color:transparent;color:inherit"
CELL = "text-align:left;vertical-align:baseline;border:none;padding:2px 18px 2px 0"


class Card:
    """Subclasses give `__repr__` and `_repr_html_`."""

    _shown_in_cell: int | None = None

    def _repr_html_(self) -> str:
        raise NotImplementedError

    def show(self) -> None:
        """In a notebook, appear at once, so that a hint and a check can share a cell."""
        shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
        if shell is not None and self._shown_in_cell != shell.execution_count:
            self._shown_in_cell = shell.execution_count
            shell.display_pub.publish({"text/plain": repr(self), "text/html": self._repr_html_()})

    _ipython_display_ = show


@dataclass(repr=False)
class Feedback(Card):
    name: str
    status: str
    message: str
    evidence: dict[str, str] = field(default_factory=dict)  # label -> a value, written out
    points: tuple[str, ...] = ()

    def __repr__(self) -> str:
        lines = [f"{LOOKS[self.status][0]} {self.name}: {self.status}", self.message]
        lines += [f"  - {point}" for point in self.points]
        width = max(map(len, self.evidence), default=0) + 4
        for label, value in self.evidence.items():
            lines.append(f"  {label}:".ljust(width) + textwrap.indent(value, " " * width)[width:])
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        body = f'<div style="margin-top:6px">{_prose(self.message)}</div>'
        if self.points:
            items = "".join(f"<li>{_prose(point)}</li>" for point in self.points)
            body += f'<ul style="margin:4px 0 0">{items}</ul>'
        rows = [[_faint(label), _verbatim(value)] for label, value in self.evidence.items()]
        heading = f"{_badge(self.status)} &nbsp;{_code(escape(self.name))}"
        return _panel(LOOKS[self.status][1], heading + body + _table(rows))


@dataclass
class Entry:
    """One exercise's line in the summary."""

    name: str
    kind: str
    status: str = NOT_ATTEMPTED
    tries: int = 0
    hints: int = 0
    written: str = ""

    @property
    def effort(self) -> str:
        counts = [(self.tries, "check"), (self.hints, "hint")]
        return ", ".join(f"{n} {noun}{'s' * (n > 1)}" for n, noun in counts if n)


@dataclass(repr=False)
class Progress(Card):
    lessons: dict[str, list[Entry]]  # by title
    student: str = ""

    def __repr__(self) -> str:
        lines = [self._heading()]
        for title, entries in self.lessons.items():
            lines += ["", f"{title}: {_tally(entries)}"]
            width = max(len(entry.name) for entry in entries)
            for entry in entries:
                name = f"{LOOKS[entry.status][0]} {entry.name:{width}}"
                lines.append(
                    f"  {name}  {entry.kind:8}  {entry.status:13}  {entry.effort}".rstrip()
                )
                if entry.written:
                    lines.append(textwrap.indent(entry.written, "      > "))
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        body = f'<div style="font-size:1.15em;font-weight:600">{escape(self._heading())}</div>'
        for title, entries in self.lessons.items():
            bar = "".join(
                f'<span style="flex:1;height:8px;border-radius:4px;background:{LOOKS[e.status][1]}'
                f'{"44" if e.status == NOT_ATTEMPTED else ""}"></span>'
                for e in entries
            )
            rows = [
                [_badge(e.status), _code(escape(e.name)), _faint(e.kind), _faint(e.effort)]
                for e in entries
            ]
            body += (
                f'<div style="margin-top:10px"><b>{escape(title)}</b>: {_tally(entries)}</div>'
                f'<div style="display:flex;gap:3px;margin-top:6px">{bar}</div>{_table(rows)}'
            )
            body += "".join(
                f'<div style="margin-top:8px">{_code(escape(e.name))}</div>'
                f'<div style="white-space:pre-wrap;padding-left:14px">{escape(e.written)}</div>'
                for e in entries
                if e.written
            )
        return _panel(LOOKS[RECORDED][1], body)

    def _heading(self) -> str:
        if not self.lessons:
            return (
                "Nothing has been checked since the kernel started. Run the lesson's cells first."
            )
        return f"Progress of {self.student}" if self.student else "Your progress"


def _tally(entries: list[Entry]) -> str:
    readings = [entry.status for entry in entries if entry.kind == "reading"]
    marked = [entry.status for entry in entries if entry.kind != "reading"]
    tally = f"{marked.count(CORRECT)} of {len(marked)} correct"
    return tally + (f", {readings.count(RECORDED)} of {len(readings)} written" if readings else "")


def _panel(colour: str, body: str) -> str:
    """A see-through tint under the page's own text colour suits a light or a dark theme."""
    return (
        f'<div class="mathjax_ignore tex2jax_ignore" style="border-left:4px solid {colour};'
        f"background-color:{colour}14;border-radius:6px;padding:10px 16px;margin:4px 0;"
        f'max-width:56em;line-height:1.5;overflow-wrap:anywhere">{body}</div>'
    )


def _badge(status: str) -> str:
    mark, colour = LOOKS[status]
    return (
        f'<span style="background-color:{colour};color:#fff;border-radius:1em;padding:2px 10px;'
        f'font-size:0.9em;font-weight:600;white-space:nowrap">{mark} {status.capitalize()}</span>'
    )


def _table(rows: list[list[Any]]) -> str:
    cells = ("".join(f'<td style="{CELL}">{cell}</td>' for cell in row) for row in rows)
    body = "".join(f'<tr style="background-color:transparent">{row}</tr>' for row in cells)
    style = "margin:8px 0 0;border:none;font-size:inherit;table-layout:auto;color:inherit"
    return f'<table style="{style}">{body}</table>' if rows else ""


def _prose(text: str) -> str:
    return re.sub(r"`([^`]+)`", lambda match: _code(match[1]), escape(text))


def _code(html: str) -> str:
    return f'<code style="{CODE};padding:0;font-weight:600">{html}</code>'


def _verbatim(text: str) -> str:
    return f'<pre style="{CODE};margin:0;white-space:pre-wrap">{escape(text)}</pre>'


def _faint(text: str) -> str:
    return f'<span style="opacity:0.75;white-space:nowrap">{escape(text)}</span>'
