"""Start a real JupyterHub on loopback, from the configuration in hub/."""

import secrets
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tests.running_lab import PATIENCE, Lab

CONFIG = Path(__file__).resolve().parents[1] / "hub" / "jupyterhub_config.py"
# System accounts need root, so a password and a folder each stand in for them.
TRIAL = """
load_subconfig("jupyterhub_config.py")
c.JupyterHub.authenticator_class = "shared-password"
c.SharedPasswordAuthenticator.user_password = {password!r}
c.JupyterHub.spawner_class = "simple"
c.Spawner.args.append("--allow-root")
c.SimpleLocalProcessSpawner.home_dir_template = {homes!r}
c.JupyterHub.bind_url, c.JupyterHub.hub_bind_url, c.ConfigurableHTTPProxy.api_url = {urls!r}
c.JupyterHub.services = [dict(name="trial", api_token={token!r})]
scopes = ["list:users", "read:users", "servers", "access:servers"]
c.JupyterHub.load_roles = [dict(name="trial", services=["trial"], scopes=scopes)]
"""


class Hub(Lab):
    def server(self, student):
        return Lab(self.info | {"url": f"{self.info['url']}user/{student}/"})

    def start(self, student):
        self.open(f"hub/api/users/{student}/server", {}).close()
        wait_for(lambda: self.json(f"hub/api/users/{student}")["servers"][""]["ready"])
        return self.server(student)


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        with suppress(OSError):
            if condition():
                return
        time.sleep(0.5)
    raise TimeoutError("The hub did not get ready. See hub.log in its folder.")


def free_urls(count):
    with ExitStack() as held:
        ends = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [f"http://127.0.0.1:{end.getsockname()[1]}/" for end in ends]


@contextmanager
def running_hub(folder, students):
    """The hub keeps its records in `folder`, and each student's home in `folder/NAME`."""
    urls, token, password = free_urls(3), secrets.token_hex(), secrets.token_hex()
    homes = str(folder / "{username}")
    shutil.copy(CONFIG, folder)
    (folder / "students.txt").write_text("\n".join(students), encoding="utf-8")
    trial = TRIAL.format(urls=urls, token=token, password=password, homes=homes)
    (folder / "trial.py").write_text(trial, encoding="utf-8")
    with (folder / "hub.log").open("ab") as log:
        command = [sys.executable, "-m", "jupyterhub", "-f", "trial.py"]
        process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
    try:
        hub = Hub({"url": urls[0], "token": token, "password": password, "pid": process.pid})
        wait_for(lambda: hub.json("hub/api/users"))
        yield hub
    finally:
        process.terminate()
        process.wait(PATIENCE)
