"""A real server, started for a user whose own Jupyter set-up is as unhelpful as can be."""

import json
import socket
import sys
from urllib.error import HTTPError

import nbformat
import pytest
from jupyter_server.auth import passwd
from running_lab import running_lab

from treelab.saving import MARK
from treelab.workbook.launch import lab_command
from treelab.workbook.server import TokenAlwaysOn

OWN_HOOK = """
def sign(model, **_):
    import sys
    heavy = sorted({"numpy", "pandas"} & set(sys.modules))
    model["content"]["metadata"]["server_has"] = heavy

c.FileContentsManager.pre_save_hook = sign
"""


@pytest.fixture(scope="module")
def busy_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


@pytest.fixture(scope="module")
def lab(tmp_path_factory, busy_port):
    home = tmp_path_factory.mktemp("home")
    other_python = {"argv": ["/another/python"], "display_name": "Other", "language": "python"}
    kernelspec = {"name": "python3", "display_name": "Python 3"}
    files = {
        "data/kernels/python3/kernel.json": other_python,
        "data/kernels/other/kernel.json": other_python,
        "config/jupyter_server_config.json": {
            "ServerApp": {"ip": "localhost", "preferred_dir": str(home / "data")},
            "PasswordIdentityProvider": {"hashed_password": passwd("mine", "sha256")},
            "FileContentsManager": {"root_dir": str(home / "data")},
        },
        "my lessons/00_start.ipynb": nbformat.v4.new_notebook(metadata={"kernelspec": kernelspec}),
    }
    for name, content in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(json.dumps(content), encoding="utf-8")
    (home / "config/jupyter_server_config.py").write_text(OWN_HOOK, encoding="utf-8")
    command = lab_command(home / "my lessons", ["--no-browser", "--port", str(busy_port)])
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JUPYTER_PREFER_ENV_PATH", "0")  # the user's kernels come first
        with running_lab(command, home) as started:
            yield started


def test_it_listens_on_loopback_and_steps_round_a_busy_port(lab, busy_port):
    assert lab.info["hostname"] == "127.0.0.1"
    assert lab.info["port"] != busy_port


def test_it_needs_its_token_though_a_password_is_saved(lab):
    assert len(lab.info["token"]) >= 32
    with pytest.raises(HTTPError, match="403"):
        lab.open("api/contents", signed=False)


def test_an_empty_token_is_replaced():
    assert len(TokenAlwaysOn(token="").token) >= 32


def test_both_save_hooks_run_and_the_server_stays_light(lab):
    view = {"application/vnd.jupyter.widget-view+json": {"model_id": "gone"}}
    output = nbformat.v4.new_output("display_data", view, metadata={MARK: "0"})
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(outputs=[output])])
    lab.open("api/contents/a.ipynb", {"type": "notebook", "content": notebook}, "PUT").close()
    saved = lab.json("api/contents/a.ipynb")["content"]
    assert saved["metadata"]["server_has"] == []
    assert "gone" not in json.dumps(saved)


def test_it_opens_on_the_first_lesson_whatever_root_is_configured(lab):
    assert "00_start.ipynb" in [entry["name"] for entry in lab.json("api/contents")["content"]]
    with lab.open("") as page:
        assert "/lab/tree/00_start.ipynb" in page.url


def test_lessons_run_in_our_python_and_other_kernels_remain(lab):
    assert lab.run("00_start.ipynb", "import sys; print(ascii(sys.prefix))") == f"{sys.prefix!a}\n"
    assert "other" in lab.json("api/kernelspecs")["kernelspecs"]


def test_nothing_asks_the_network(lab):
    settings = lab.json("lab/api/settings/@jupyterlab/apputils-extension:notification")
    defaults = {
        name: entry.get("default") for name, entry in settings["schema"]["properties"].items()
    }
    assert (defaults["fetchNews"], defaults["checkForUpdates"]) == ("false", False)
    with lab.open("lab") as page:
        assert b'"can_install": false' in page.read()
    assert lab.json("lab/api/news") == {"news": []}
    assert lab.json("lab/api/update") == {"notification": None}
