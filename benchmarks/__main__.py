"""python -m benchmarks [TABLE ...]"""

import argparse
import os
import platform
from importlib import import_module
from importlib.metadata import version

TABLES = {
    "fits": "standings",
    "uses": "standings",
    "others": "standings",
    "growth": "growth",
    "controls": "controls",
    "plots": "controls",
    "repaints": "in_lab",
    "lessons": "in_lab",
}

if __name__ == "__main__":
    # Set before numpy loads, and inherited by every process that is started.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", TQDM_DISABLE="1")
    parser = argparse.ArgumentParser(description="Time treelab beside its peers.")
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(TABLES)}; all by default")
    tables = parser.parse_args().tables or list(TABLES)
    if unknown := set(tables) - set(TABLES):
        parser.error(f"there is no table {unknown.pop()!r}")
    libraries = ", ".join(f"{n} {version(n)}" for n in ("numpy", "scikit-learn", "lightgbm"))
    print(f"Python {platform.python_version()}, {libraries}, {os.cpu_count()} cores")
    for table in tables:
        getattr(import_module(f"benchmarks.{TABLES[table]}"), table)()
