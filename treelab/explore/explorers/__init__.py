"""One explorer per file: `NAME.py` is `tl.explore.NAME`. Files that start with `_` are helpers."""
