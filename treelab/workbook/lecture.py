"""Open the 90-minute lecture as slides. Its explorers are live for as long as this runs."""

import argparse
import json
import secrets
import sys
import threading
import tomllib
import webbrowser
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from treelab import explore
from treelab.exercises import find
from treelab.exercises.kinds import Question
from treelab.explore import Click, Explorer
from treelab.workbook import course
from treelab.workbook.build import read
from treelab.workbook.course import WEB, Drawing, prose

Part = dict[str, Any]  # A [[part]] of lecture.toml, which says what its fields mean.
REVEAL = ["dist/reveal.css", "dist/reveal.js", "plugin/notes/notes.js"]
KINDS = {"html": "text/html", "css": "text/css", "js": "text/javascript"}


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="treelab lecture", description=__doc__)
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    parts = {part["lesson"]: part for part in script()}
    course.offer_lessons(parser, list(parts))
    chosen = parser.parse_args(argv)
    deck = Deck([part for lesson, part in parts.items() if lesson in chosen.lessons])
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, deck)) as server:
        address = f"http://127.0.0.1:{server.server_port}/{deck.key}/"
        print(f"The lecture is at {address}")
        print("Keys: → next or answer, ← back, F full screen, S notes. Ctrl-C here stops it.")
        sys.stdout.flush()
        if not chosen.no_browser:
            webbrowser.open(address)
        with suppress(KeyboardInterrupt):
            server.serve_forever()


def script() -> list[Part]:
    return tomllib.loads(Path(__file__).with_name("lecture.toml").read_text(encoding="utf-8"))[
        "part"
    ]


def cells_named(part: Part) -> tuple[list[Any], dict[int, str]]:
    """A part's lesson, and the place in it of each cell whose output a slide shows."""
    lesson = course.lessons()[part["lesson"]]
    cells, places = read(lesson).cells, {}
    for code in (slide["shows"] for slide in part["slide"] if "shows" in slide):
        found = [i for i, c in enumerate(cells) if c.cell_type == "code" and code in c.source]
        if not found:
            raise ValueError(f"lecture.toml shows {code!r}, which is not in {lesson.name}.")
        places[found[0]] = code
    return cells, places


def results(part: Part) -> dict[str, Any]:
    """Run a lesson as far as its slides need, for the last output of each of their cells."""
    cells, places = cells_named(part)
    needed = [i for i in range(max(places, default=-1) + 1) if "tl.explore." not in cells[i].source]
    shown = zip(needed, course.run([cells[i] for i in needed]), strict=True)
    last = ((places[i], outputs[-1]) for i, outputs in shown if i in places)
    return {code: o if isinstance(o, Drawing) else course.output(o) for code, o in last}


class Deck:
    """The files that the browser loads, and the figures and explorers that it asks about."""

    def __init__(self, parts: list[Part]) -> None:
        folder = Path(str(distribution("sphinx-revealjs").locate_file("sphinx_revealjs")))
        own = [
            *(folder / "_static/revealjs" / name for name in REVEAL),
            *sorted(WEB.glob("deck.*")),
        ]
        assets = course.assets() | {path.name: path.read_text(encoding="utf-8") for path in own}
        self.key = secrets.token_urlsafe()  # Other users of this computer cannot guess it.
        self.lock = threading.Lock()
        self.drawings: list[Drawing] = []
        outputs = course.in_parallel(results, parts, "Preparing the slides")
        slides = "".join(
            self.slide(slide, part, shown)
            for part, shown in zip(parts, outputs, strict=True)
            for slide in part["slide"]
        )
        body = f'<div class="reveal"><div class="slides">{slides}</div></div>'
        self.files = {f"assets/{name}": text for name, text in assets.items()}
        self.files["index.html"] = course.page(course.TITLE, body, *assets)

    def slide(self, slide: dict[str, Any], part: Part, outputs: dict[str, Any]) -> str:
        words, figure = prose(slide.get("text", "")), ""
        shown = outputs.get(slide.get("shows", ""), "")
        if "explorer" in slide:
            shown = getattr(explore, slide["explorer"])().enlarged()
            shown.set(**slide.get("set", {}))
        if isinstance(shown, Drawing):
            address = {
                "url": str(len(self.drawings)),
                "clickable": isinstance(shown, Explorer) and shown.clickable,
            }
            figure = course.place(course.text_form(shown), "treelab-large", **address)
            self.drawings.append(shown)
        else:
            words += shown
        if isinstance(question := find(slide.get("question")), Question):
            words += course.options(question) + '<span class="fragment"></span>'
        if "answer" in slide:
            words += f'<div class="fragment answer">{prose(slide["answer"])}</div>'
        notes = f"From {part['starts']}. Sections {part['sections']}.\n\n{slide.get('notes', '')}"
        return (
            f'<section class="{"opening" * slide.get("opening", False)}">'
            f"<h2>{escape(slide['title'])}</h2>"
            + f'<div class="words">{words}</div>' * bool(words)
            + f'{figure}<aside class="notes">{prose(notes)}</aside></section>'
        )

    def act(self, number: int, action: dict[str, Any]) -> dict[str, Any]:
        drawing = self.drawings[number]
        with self.lock:
            if isinstance(drawing, Explorer):
                for name, index in action.get("set", {}).items():
                    with suppress(ValueError):  # The frame says what is wrong.
                        drawing.set(**{name: drawing.options()[name][index][1]})
                if "press" in action:
                    drawing.buttons[action["press"]].click()
                if "click" in action:
                    drawing.click(Click(**action["click"]))
            return course.state(drawing)


class Handler(BaseHTTPRequestHandler):
    def __init__(self, deck: Deck, *arguments: Any) -> None:
        self.deck = deck
        super().__init__(*arguments)

    @property
    def name(self) -> str:
        """What is asked for. Without the deck's key it keeps its first slash, and names nothing."""
        return self.path.partition("?")[0].removeprefix(f"/{self.deck.key}/") or "index.html"

    def do_GET(self) -> None:
        if self.name not in self.deck.files:
            return self.send_error(404)
        self.reply(self.deck.files[self.name], KINDS[self.name.rpartition(".")[2]])

    def do_POST(self) -> None:
        if self.name not in map(str, range(len(self.deck.drawings))):
            return self.send_error(404)
        action = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.reply(json.dumps(self.deck.act(int(self.name), action)), "application/json")

    def reply(self, text: str, kind: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_: Any) -> None:
        """Keep the terminal quiet."""
