"""Run a lesson's source in real JupyterLab at 1280 x 720, and save a PNG of each figure."""

import argparse
from pathlib import Path

from tools import lessons
from tools.lab import box, open_lab


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.screenshots", description=__doc__)
    parser.add_argument("lesson", metavar="LESSON", help="such as 08")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--dark", action="store_true", help="use the dark theme")
    parser.add_argument("--solved", action="store_true", help="run the solved notebook")
    options = parser.parse_args()
    lesson = lessons.find_lesson(options.lesson)
    options.out.mkdir(parents=True, exist_ok=True)
    with open_lab() as lab:
        if options.dark:
            lab.set_theme(dark=True)
        lab.open(lessons.notebook(lesson, options.solved))
        lab.run_all()
        for number, figure in enumerate(lab.figures(), start=1):
            path = options.out / f"{lesson}-{number:02}{'-dark' if options.dark else ''}.png"
            path.write_bytes(lab.screenshot(figure))
            print(f"{path} ({box(figure)['height']:.0f} px high)")
        if faults := lab.cell_errors() + lab.problems:
            raise SystemExit("\n".join(faults))


if __name__ == "__main__":
    main()
