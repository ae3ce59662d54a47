"""The command that starts JupyterLab on a folder of lessons."""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn
from urllib.parse import quote

from treelab.workbook.copies import lessons_in

# A user's configuration may name another folder in any of these. Where two classes have the same
# setting, the subclass's wins, even over the command line.
FOLDER_SETTINGS = [
    "ServerApp.preferred_dir",
    "ServerApp.root_dir",
    "FileContentsManager.preferred_dir",
    "FileContentsManager.root_dir",
    "AsyncLargeFileManager.root_dir",
]


def lab_command(folder: Path, options: Sequence[str] = ()) -> list[str]:
    """The command line that `treelab` runs. JupyterLab `options` replace the settings below."""
    lessons = lessons_in(folder)
    settings = {
        **dict.fromkeys(FOLDER_SETTINGS, folder.resolve()),
        "ServerApp.ip": "127.0.0.1",
        "ServerApp.allow_root": True,
        "ServerApp.identity_provider_class": "treelab.workbook.server.TokenAlwaysOn",
        "ServerApp.kernel_spec_manager_class": "treelab.workbook.server.OwnPythonKernel",
        "LabApp.default_url": f"/lab/tree/{quote(lessons[0].name)}" if lessons else "/lab",
        # These four keep JupyterLab off the network.
        "LabApp.news_url": None,
        "LabApp.check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
        "LabApp.extension_manager": "readonly",
        "LabApp.app_settings_dir": Path(__file__).resolve().with_name("settings"),
    }
    chosen = {setting_name(option) for option in options if option.startswith("-")}
    if "token" in chosen:
        chosen.add("identity_provider_class")
    defaults = [
        f"--{name}={value}" for name, value in settings.items() if setting_name(name) not in chosen
    ]
    # -P: a student's own random.py in the current folder must not stand in for Python's.
    return [sys.executable, "-P", "-m", "jupyterlab", *defaults, *options]


def setting_name(option: str) -> str:
    """`--ip`, `--ip=::1` and `--ServerApp.ip=::1` all set "ip"."""
    return option.partition("=")[0].lstrip("-").rpartition(".")[2].replace("-", "_")


def become(command: list[str]) -> NoReturn:
    """Hand the terminal over to `command`, so that Ctrl-C and the exit status are its own."""
    sys.stdout.flush()
    if sys.platform != "win32":
        os.execv(command[0], command)
    child = subprocess.Popen(command)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.exit(child.wait())
