"""A JupyterHub for one class, on one Linux machine. docs/hub.md says how to start it."""

import sys
from pathlib import Path

from treelab.workbook.launch import lab_command

c = get_config()  # noqa: F821
programs = Path(sys.executable).parent  # Under sudo, they are not on the path.

# Students log in with their accounts on this machine, and only while they are on the list.
students = Path(__file__).with_name("students.txt")
c.Authenticator.allowed_users = set(students.read_text(encoding="utf-8-sig").split())
c.Authenticator.allow_existing_users = False

# Passwords must not cross a network in the clear: put an HTTPS server in front of this address.
c.JupyterHub.bind_url = "http://127.0.0.1:8000"
c.ConfigurableHTTPProxy.command = [str(programs / "configurable-http-proxy")]

# This runs as the student, whose files nobody else may read. The server starts even if the copy
# fails, so that a student whose disk is full can make room.
start = 'umask 077; "$0/treelab" ~/workbook --copy-only; exec "$0/jupyterhub-singleuser" "$@"'
c.Spawner.cmd = ["/bin/sh", "-c", start, str(programs)]
c.Spawner.default_url = "/lab/tree/workbook"
c.Spawner.args = [
    # Otherwise any account on the machine could listen to a kernel's output.
    "--MappingKernelManager.transport_encryption=required",
    # Closing a lesson's tab leaves its kernel in memory.
    "--MappingKernelManager.cull_idle_timeout=3600",
    # As on a laptop, JupyterLab stays off the network.
    *(
        word
        for word in lab_command(Path())
        if word.startswith("--LabApp") and "default_url" not in word
    ),
]
# A class shares the cores, and starts all at once.
c.Spawner.environment = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
c.Spawner.http_timeout = 300
