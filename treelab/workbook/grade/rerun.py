"""Run a copy of each hand-in afresh, so that its marks rest on its code alone."""

import asyncio
import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from subprocess import DEVNULL
from tempfile import TemporaryDirectory

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

from treelab.waiting import progress_bar
from treelab.workbook.grade.handins import HandIn, read_checks

EXPLORER = re.compile(r"tl\.explore\.\w+\([^()]*\)")  # slow to start, and no check needs one
QUIET = {"TQDM_DISABLE": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def rerun_all(handins: list[HandIn], seconds: int) -> None:
    notebooks = [handin for handin in handins if handin.code]
    files = [handin for handin in handins if not handin.code and not handin.path.is_symlink()]
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 4))
    try:
        with progress_bar(len(notebooks), "Running notebooks") as advance:
            for _ in pool.map(lambda handin: rerun(handin, files, seconds), notebooks):
                advance(1)
    finally:
        pool.shutdown(cancel_futures=True)


def rerun(handin: HandIn, files: list[HandIn], seconds: int) -> None:
    cells = [new_code_cell(code) for code in handin.code if not EXPLORER.fullmatch(code.strip())]
    client = NotebookClient(
        notebook := new_notebook(cells=cells),
        # With no folders of kernels to search, Jupyter uses this environment's Python.
        km=AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[])),
        allow_errors=True,
        timeout=max(1, seconds // 3),  # One endless loop must not cost the exercises after it.
        interrupt_on_timeout=True,
        shutdown_kernel="immediate",
        store_widget_state=False,
    )
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        try:
            for file in files:
                if file.student == handin.student and file.path.is_file():
                    Path(scratch, file.name).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(file.path, Path(scratch, file.name))
            run = client.async_execute(
                cwd=scratch, cleanup_kc=True, env=os.environ | QUIET, stdout=DEVNULL, stderr=DEVNULL
            )
            asyncio.run(asyncio.wait_for(run, seconds))
        except Exception:  # Out of time, or the kernel died: what it checked until then stands.
            handin.problems.append(f"stopped early: it crashed, or ran for over {seconds} seconds")
    outputs = [output for cell in notebook.cells for output in cell.outputs]
    if any(output.get("ename") == "KeyboardInterrupt" for output in outputs):
        handin.problems.append(f"a cell was interrupted after {client.timeout} seconds")
    try:
        read_checks(handin, notebook.cells)
    except (ValueError, LookupError, TypeError):
        handin.problems.append("its code wrote a record that cannot be read")
