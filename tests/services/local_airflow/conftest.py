"""`tutorlens airflow`, as a team uses it.

The tests in this folder share one Airflow and run in the order of their files. The last stops it.
"""

import email.policy
import json
import os
import re
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import psutil
import pytest
from aiosmtpd.controller import Controller
from playwright.sync_api import expect

from airflow_runs import (
    LIMIT_SECONDS,
    TUTORLENS,
    Airflow,
    free_ports,
    wait_for,
    write_small_study,
)
from browsers import chromium
from tutorlens.orchestration import NIGHTLY
from tutorlens.simulate.logs import TIMEZONE


@dataclass
class Mailbox:
    mails: list = field(default_factory=list)

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        self.mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    def about(self, task):
        return wait_for(lambda: [m for m in self.mails if task in m["subject"]], "the mail")


@dataclass
class Local:
    study: Path
    process: psutil.Popen
    airflow: Airflow
    password: str

    def run(self, conf=None, note=None):
        run_id = self.airflow.trigger(conf, note)
        self.airflow.settle()
        return run_id

    def log_in(self, page):
        page.fill("input[name=username]", "admin")
        page.fill("input[name=password]", self.password)
        page.click("button[type=submit]")
        page.wait_for_url(lambda url: "/auth/" not in url)

    def open_run(self, page, run_id):
        page.goto(self.airflow.url)
        self.log_in(page)
        page.goto(f"{self.airflow.url}/dags/{NIGHTLY}/runs/{run_id}")

    def arrival_card(self):
        report = (self.study / "report/index.html").read_text()
        return re.search("<!--arrival-->(.*)<!--/arrival-->", report, re.DOTALL)[1]

    def family(self):
        return self.process.children(recursive=True)


@pytest.fixture(scope="session")
def mail_server():
    server = Controller(Mailbox(), "127.0.0.1", *free_ports(1), ready_timeout=LIMIT_SECONDS)
    server.start()
    yield server
    server.stop()


@pytest.fixture(scope="session")
def local(tmp_path_factory, mail_server):
    folder = tmp_path_factory.mktemp("local")
    study, (port,), output = write_small_study(folder / "a study"), free_ports(1), folder / "output"
    (study / "inbox/tests/scores.csv").rename(folder / "scores.csv")  # to arrive late
    smtp = {"conn_type": "smtp", "host": "127.0.0.1", "port": mail_server.port}
    smtp["extra"] = {"disable_ssl": True, "disable_tls": True}
    env = os.environ | {"AIRFLOW_CONN_SMTP_DEFAULT": json.dumps(smtp)}
    with output.open("w") as file:
        command = [*TUTORLENS, "airflow", str(study), "--port", str(port)]
        process = psutil.Popen(command, stdout=file, stderr=file, env=env)
    try:
        wait_for(lambda: "Ctrl-C" in output.read_text() or process.poll() is not None, "Airflow")
        printed = output.read_text()
        assert f"ready at http://127.0.0.1:{port}" in printed, printed
        password = json.loads(Path(re.search("password in (.*)", printed)[1]).read_text())["admin"]
        with closing(Airflow(f"http://127.0.0.1:{port}", "admin", password)) as airflow:
            yield Local(study, process, airflow, password)
    finally:
        if process.poll() is None:
            process.terminate()
            process.wait(LIMIT_SECONDS)


@pytest.fixture
def settled(local):
    """After the run for last night, which a new Airflow makes up at once."""
    wait_for(lambda: local.airflow.runs(NIGHTLY), "the first run")
    local.airflow.settle()
    return local


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened.page.context.browser


@pytest.fixture
def page(browser):
    """Not logged in."""
    expect.set_options(timeout=120_000)
    with closing(browser.new_page(timezone_id=TIMEZONE, locale="en-US")) as page:
        page.set_default_timeout(120_000)
        yield page


@pytest.fixture
def settings(settled):
    """study.yaml, which is put back afterwards."""
    path = settled.study / "study.yaml"
    before = path.read_text()
    yield path
    path.write_text(before)
