"""Log in to a real JupyterHub, as students do. Run by .ci/hub."""

import shutil

import requests
from traitlets.config import PyFileConfigLoader

from tests.running_hub import CONFIG, running_hub, wait_for
from treelab.bundled import bundled
from treelab.workbook.copies import lessons_in

LESSONS = [path.name for path in lessons_in(bundled("notebooks"))]
IN_A_LESSON = """
import treelab as tl, ipykernel
encrypted = "curve_secretkey" in open(ipykernel.get_connection_file()).read()
print(len(tl.datasets.penguins()), encrypted)
"""


def log_in(hub, student, password=None):
    """Fill in the form, and follow where it leads."""
    browser, url = requests.Session(), hub.info["url"] + "hub/login"
    browser.trust_env = False
    browser.get(url)
    form = {"username": student, "password": password or hub.info["password"]}
    return browser, browser.post(url, form | {"_xsrf": browser.cookies["_xsrf"]})


def arrive(hub, student):
    browser, _ = log_in(hub, student)
    wait_for(lambda: browser.get(hub.info["url"]).url.endswith(f"{student}/lab/tree/workbook"))
    return browser


def test_the_configuration_keeps_system_accounts_and_stays_on_loopback(tmp_path):
    (tmp_path / "students.txt").write_text("first\r\nsecond\r\n", encoding="utf-8-sig")
    config = PyFileConfigLoader(shutil.copy(CONFIG, tmp_path)).load_config()
    assert config.Authenticator.allowed_users == {"first", "second"}
    assert config.JupyterHub == {"bind_url": "http://127.0.0.1:8000"}


def test_a_term_on_the_hub(tmp_path):
    workbook = tmp_path / "first" / "workbook"
    with running_hub(tmp_path, ["first", "second"]) as hub:
        assert log_in(hub, "stranger")[1].status_code == 403
        assert log_in(hub, "first", "a wrong password")[1].status_code == 403
        arrive(hub, "first")
        second, server = arrive(hub, "second"), hub.server("first")
        for student in ("first", "second"):
            listing = hub.server(student).json("api/contents/workbook")["content"]
            assert sorted(entry["name"] for entry in listing) == LESSONS
        assert second.get(server.info["url"] + "lab").status_code == 403
        assert workbook.stat().st_mode & 0o077 == 0

        lesson = f"workbook/{LESSONS[0]}"
        assert server.run(lesson, IN_A_LESSON) == "344 True\n"
        notebook = server.json(f"api/contents/{lesson}")
        notebook["content"]["cells"][0]["source"] = "My own work"
        server.open(f"api/contents/{lesson}", notebook, "PUT").close()

    work = (workbook / LESSONS[0]).read_bytes()
    assert b"My own work" in work
    (workbook / LESSONS[1]).unlink()
    with running_hub(tmp_path, ["first"]) as hub:
        assert log_in(hub, "second")[1].status_code == 403
        arrive(hub, "first")
    assert (workbook / LESSONS[0]).read_bytes() == work
    assert [path.name for path in lessons_in(workbook)] == LESSONS
