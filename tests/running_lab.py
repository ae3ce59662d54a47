"""Start a real JupyterLab server, and talk to it and its kernels as a browser would."""

import json
import os
import subprocess
import time
import uuid
from contextlib import closing, contextmanager
from dataclasses import dataclass
from urllib.request import ProxyHandler, Request, build_opener

from websocket import create_connection

PATIENCE = 120  # seconds


@dataclass
class Lab:
    info: dict

    def open(self, path, body=None, method=None, *, signed=True):
        headers = {"Authorization": f"token {self.info['token']}"} if signed else {}
        data = None if body is None else json.dumps(body).encode()
        request = Request(self.info["url"] + path, data, headers, method=method)
        return build_opener(ProxyHandler({})).open(request, timeout=PATIENCE)

    def json(self, path, body=None):
        with self.open(path, body) as response:
            return json.load(response)

    def connect(self, lesson):
        """A socket to the kernel that a lesson asks for."""
        name = self.json(f"api/contents/{lesson}")["content"]["metadata"]["kernelspec"]["name"]
        session = {"path": lesson, "type": "notebook", "kernel": {"name": name}}
        kernel = self.json("api/sessions", session)["kernel"]["id"]
        url = f"ws{self.info['url'][4:]}api/kernels/{kernel}/channels"
        signed = {"Authorization": f"token {self.info['token']}"}
        return create_connection(
            url, PATIENCE, header=signed, http_no_proxy=["127.0.0.1"], skip_utf8_validation=True
        )

    def run(self, lesson, code):
        """What `code` prints in a lesson's kernel."""
        header = {"msg_id": uuid.uuid4().hex, "msg_type": "execute_request", "version": "5.3"}
        request = {"header": header, "parent_header": {}, "metadata": {}, "channel": "shell"}
        printed = ""
        with closing(self.connect(lesson)) as socket:
            socket.send(json.dumps(request | {"content": {"code": code, "silent": False}}))
            while True:
                message = json.loads(socket.recv())
                if message["parent_header"].get("msg_id") != header["msg_id"]:
                    continue
                content = message["content"]
                assert "traceback" not in content, "\n".join(content["traceback"])
                if content.get("execution_state") == "idle":
                    return printed
                printed += content.get("text", "")


@contextmanager
def running_lab(command, home):
    """Run `command` in `home`, whose `config` and `data` act as the user's Jupyter folders."""
    folders = {
        f"JUPYTER_{name.upper()}_DIR": str(home / name) for name in ("config", "data", "runtime")
    }
    server = subprocess.Popen(command, cwd=home, env=os.environ | folders, stdin=subprocess.DEVNULL)
    try:
        lab = Lab(server_info(server, home / "runtime"))
        yield lab
        lab.open("api/shutdown", {}).close()
        server.wait(PATIENCE)
    finally:
        server.terminate()
        server.wait(PATIENCE)


def server_info(server, runtime):
    deadline = time.monotonic() + PATIENCE
    while server.poll() is None and time.monotonic() < deadline:
        try:
            info = json.loads(next(runtime.glob("jpserver-*.json")).read_bytes())
            Lab(info).json("api")
            return info
        except (StopIteration, ValueError, OSError):
            time.sleep(0.1)
    raise RuntimeError(f"JupyterLab did not start (exit status {server.returncode})")
