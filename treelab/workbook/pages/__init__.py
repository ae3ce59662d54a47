"""The instructor's pages. Jinja escapes whatever a student or a roster supplies."""

from base64 import b64encode
from collections import Counter
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader

TEMPLATES = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
TEMPLATES.globals["Counter"] = Counter
TEMPLATES.globals["base64"] = lambda text: b64encode(text.encode()).decode()
TEMPLATES.globals["short"] = lambda cell: cell if isinstance(cell, str) else f"{round(cell, 3):g}"


def write_page(path: Path, template: str, **content: Any) -> None:
    page = TEMPLATES.get_template(template).render(content)
    path.write_text(page, encoding="utf-8", errors="replace")
