"""Where the data and the notebooks that come with treelab are kept."""

from pathlib import Path


def bundled(folder: str) -> Path:
    """A wheel holds `data` and `notebooks` inside the package; a checkout holds them beside it."""
    package = Path(__file__).resolve().parent
    return package / folder if (package / folder).is_dir() else package.parent / folder
