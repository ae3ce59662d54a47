"""Keeps dead widgets out of saved notebooks.

An explorer lives in its kernel, and a notebook stores only a pointer to it. Once the kernel is
gone, JupyterLab shows that pointer as "model not found". So the server swaps it, as it saves, for a
line that says what to do. The notebook on screen is left as it is.
"""

from typing import Any

MARK = "treelab_explorer"  # The key that an explorer puts in its output's metadata.
ASLEEP = "*Run this cell to bring the explorer back, or choose Run ▸ Run All Cells.*"


def forget_explorers(model: dict[str, Any], **_: Any) -> None:
    """Jupyter's pre-save hook. A notebook with no explorer in it is not touched."""
    if model.get("type") != "notebook" or not model.get("content"):
        return
    notebook = model["content"]
    for cell in notebook.get("cells", []):
        for output in cell.get("outputs", []):
            if MARK in output.get("metadata", {}):
                output.update(data={"text/markdown": ASLEEP}, metadata={})
                # Widget state, for those who have Jupyter save it, would hold all of plotly.js.
                notebook["metadata"].pop("widgets", None)


def _load_jupyter_server_extension(server: Any) -> None:
    """Called by any Jupyter server in treelab's environment: see jupyter-config/treelab.json."""
    server.contents_manager.register_pre_save_hook(forget_explorers)


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]
