"""Keeps dead widgets out of saved notebooks.

An explorer lives in its kernel, and a notebook stores only a pointer to it. Once the kernel is
gone, JupyterLab shows that pointer as "model not found". So the server swaps it, as it saves, for a
line that says what to do. The notebook on screen is left as it is.

Every Jupyter server in the environment imports this file, so it imports nothing of treelab's.
"""

from typing import Any

MARK = "treelab_explorer"  # The key that an explorer puts in its output's metadata.
LAST_VIEW = "treelab_view"  # The key under which it keeps what it shows, for an export.
ASLEEP = "*Choose Run ▸ Run All Cells to bring the explorer back.*"


def put_to_sleep(notebook: dict[str, Any]) -> None:
    """Leave each explorer one output, with its last view. Nothing else is touched."""
    for cell in notebook.get("cells", []):
        outputs = cell.get("outputs", [])
        # An explorer sends its later views to a second output, which has no data.
        updates = [o for o in outputs if LAST_VIEW in o.get("metadata", {}) and not o["data"]]
        latest = {o["metadata"][LAST_VIEW]["id"]: o["metadata"][LAST_VIEW] for o in updates}
        outputs[:] = [output for output in outputs if output not in updates]
        for output in outputs:
            if MARK in output.get("metadata", {}):
                view = output["metadata"].get(LAST_VIEW)
                output["metadata"] = {LAST_VIEW: latest.get(view["id"], view)} if view else {}
                output["data"] = {"text/markdown": ASLEEP}
                # Widget state, for those who have Jupyter save it, would hold all of plotly.js.
                notebook["metadata"].pop("widgets", None)


def forget_explorers(model: dict[str, Any], **_: Any) -> None:
    """Jupyter's pre-save hook."""
    if model.get("type") == "notebook" and model.get("content"):
        put_to_sleep(model["content"])


def _load_jupyter_server_extension(server: Any) -> None:
    """Called by any Jupyter server in treelab's environment: see jupyter-config/treelab.json."""
    server.contents_manager.register_pre_save_hook(forget_explorers)


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]
