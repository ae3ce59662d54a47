"""python -m benchmarks.hub [--students 20] [--seconds 40]

A class on one JupyterHub. All log in, all run lesson 08, then each moves a slider of its first
explorer once a second. A move is timed from its message to the frame that answers it, through the
proxy and the student's server, but with no browser to draw it.
"""

import argparse
import json
import os
import random
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psutil

from benchmarks.report import ms, print_table, seconds
from tests.running_hub import Hub, running_hub

B, DEPTH, RATE = "Trees B", "Depth d", "Learning rate λ"
REFITS = 0.1  # The share of moves that change d or λ, and so need a new fit.


class Student:
    def __init__(self, hub: Hub, name: str) -> None:
        self.hub, self.name, self.random = hub, name, random.Random(name)
        self.sliders: dict[str, dict[str, Any]] = {}
        self.waits: dict[str, list[float]] = defaultdict(list)

    def log_in(self) -> None:
        server = self.hub.start(self.name)
        files = server.json("api/contents/workbook")["content"]
        lesson = next(file["path"] for file in files if file["name"].startswith("08_"))
        self.cells = server.json(f"api/contents/{lesson}")["content"]["cells"]
        self.socket = server.connect(lesson)

    def ask(self, kind: str, content: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """Send a message, and yield all that the kernel says once it has taken it up."""
        header = {"msg_id": uuid.uuid4().hex, "msg_type": kind, "version": "5.3"}
        request = {"header": header, "parent_header": {}, "metadata": {}, "channel": "shell"}
        self.socket.send(json.dumps(request | {"content": content}))
        heard = False
        while True:
            message = json.loads(self.socket.recv())
            assert "traceback" not in message["content"], message["content"]
            message["ours"] = message["parent_header"].get("msg_id") == header["msg_id"]
            if heard := heard or message["ours"]:
                yield message

    def run_lesson(self) -> None:
        for cell in (cell for cell in self.cells if cell["cell_type"] == "code"):
            for message in self.ask("execute_request", {"code": cell["source"], "silent": False}):
                content, state = message["content"], state_in(message)
                if message["msg_type"] == "comm_open" and "_options_labels" in state:
                    self.sliders.setdefault(state["description"], state | content)
                if message["ours"] and content.get("execution_state") == "idle":
                    break

    def move(self, name: str, index: int) -> None:
        """Move a slider, and wait for a frame with as many trees as B says."""
        slider, trees = self.sliders[name], self.sliders[B]
        slider["index"] = index
        wanted = f"After {trees['_options_labels'][trees['index']]} tree"
        update = {"method": "update", "state": {"index": index}, "buffer_paths": []}
        start = time.perf_counter()
        for message in self.ask("comm_msg", {"comm_id": slider["comm_id"], "data": update}):
            if frame := state_in(message).get("frame"):
                assert not frame["error"], frame["error"]
                if "".join(frame["sentence"]).startswith(wanted):
                    break
        self.waits[name].append(time.perf_counter() - start)

    def explore(self, duration: float) -> None:
        """Drag B anywhere, then take single steps. A large B sets the explorer fitting ahead."""
        end = time.monotonic() + duration
        time.sleep(self.random.random())
        name, reach = B, len(self.sliders[B]["_options_labels"])
        while (now := time.monotonic()) < end:
            slider = self.sliders[name]
            places = range(len(slider["_options_labels"]))
            near = [place for place in places if 0 < abs(place - slider["index"]) <= reach]
            self.move(name, self.random.choice(near))
            time.sleep(max(now + 1 - time.monotonic(), 0))
            refit = self.random.random() < REFITS
            name, reach = self.random.choice([DEPTH, RATE]) if refit else B, 1


def state_in(message: dict[str, Any]) -> dict[str, Any]:
    return message["content"].get("data", {}).get("state", {})


def megabytes(processes: list[psutil.Process]) -> float:
    """Proportional set size: a page that several processes share is divided among them."""
    return sum(process.memory_full_info().pss for process in processes) / 1e6


def measure(hub: Hub, names: list[str], duration: float) -> Iterator[tuple[str, str]]:
    students = [Student(hub, name) for name in names]

    def together(work: Callable[[Student], None]) -> str:
        with ThreadPoolExecutor(len(students)) as pool:
            return f"{seconds(lambda: list(pool.map(work, students))):.0f} s"

    yield "All log in at once", together(Student.log_in)
    yield "All run lesson 08 at once", together(Student.run_lesson)
    together(lambda student: student.explore(duration))
    for label, sliders in {"A step of B": [B], "A step of d or λ": [DEPTH, RATE]}.items():
        if waits := [wait for s in students for name in sliders for wait in s.waits[name]]:
            middle, high = map(ms, np.percentile(waits, [50, 95]))
            yield f"{label}: median, 95th percentile", f"{middle}, {high} ({len(waits)} moves)"
    top = psutil.Process(hub.info["pid"])
    servers = [child for child in top.children() if "JUPYTERHUB_USER" in child.environ()]
    each = [megabytes([server, *server.children(recursive=True)]) for server in servers]
    yield "A student's server and kernel: mean, most", f"{np.mean(each):.0f} MB, {max(each):.0f} MB"
    yield "Of which the server", f"{megabytes(servers) / len(servers):.0f} MB"
    yield "The hub and its proxy", f"{megabytes([top, *{*top.children()} - {*servers}]):.0f} MB"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Time a class on one JupyterHub.")
    parser.add_argument("--students", type=int, default=20)
    parser.add_argument("--seconds", type=float, default=40, help="of moving sliders")
    chosen = parser.parse_args()
    names = [f"student{number}" for number in range(chosen.students)]
    with TemporaryDirectory() as folder, running_hub(Path(folder), names) as hub:
        title = f"{len(names)} students on {os.cpu_count()} cores"
        print_table(title, ["Measure", "Result"], measure(hub, names, chosen.seconds))
