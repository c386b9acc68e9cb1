import re
import subprocess
import sys

import pytest

from studies import Folder, student_turns
from tutorlens.errors import TutorlensError
from tutorlens.settings import load_settings


def test_init_writes_settings_that_are_valid_as_they_are_and_uncommented(tmp_path):
    study = Folder(tmp_path)
    assert (study.cli("init").exit_code, study.cli("run").exit_code) == (0, 0)
    written = (tmp_path / "study.yaml").read_text().partition("\n\n")[2]
    assert load_settings(re.sub(r"(?m)^# ", "", written).encode()).max_score == 40
    study.configure("title: Mine").cli("init")
    assert (tmp_path / "study.yaml").read_text() == "title: Mine"


def test_check_writes_nothing_and_proposes_an_entry_that_works(study):
    study.put(
        "exports/monday.csv", "Subject,Session,Role,Utterance,Email\n007,d1,user,hello,a@b.c\n"
    )
    result = study.cli("check")
    assert (result.exit_code, [path.name for path in study.path.iterdir()]) == (3, ["inbox"])
    result = study.configure(re.search(r"(?ms)^sources:.*?\n\n", result.stdout)[0]).cli("check")
    assert result.exit_code == 0
    assert re.search(r"text +hello\n +Ignored: Email", result.stdout)
    assert study.build().only("student_id") == "007"


def test_what_a_file_holds_does_not_act_on_the_terminal(study):
    study.put("turns/\x1b[2J.csv", student_turns({"correctness": "\x1b]0;x\x07"}))
    for command in ("check", "build", "status"):
        output = study.cli(command).output
        assert ("\\x1b[2J" in output, "\x1b" in output) == (True, False)


def test_status_shows_freshness_coverage_and_problems(study):
    study.put("turns/a.csv", student_turns({"start": "2026-03-02", "text": "a"}, {"event": "?"}))
    assert "not built yet" in study.cli("status").stdout
    shown = study.build().put("tests/t.csv", "student_id,pretest\n").cli("status").stdout
    assert "1 file waiting\n  tests/t.csv" in shown
    assert re.search(r"default +1 +1 +2 +2026-03-02 +50%", shown)
    assert "turns/a.csv, line 3, column event" in shown


@pytest.mark.parametrize(
    ("arguments", "status"),
    [(["train"], 1), (["report"], 1), (["build", "--from", "soon"], 2), (["build"], 0),
     (["build", "--from", "2026-03-02", "--to", "2026-03-01"], 2)],
)  # fmt: skip
def test_exit_status(study, arguments, status):
    assert study.cli(*arguments).exit_code == status


def test_a_misnamed_settings_file_is_not_passed_over(study):
    (study.path / "study.yml").write_text("max_score: 3")
    assert "rename study.yml" in study.cli("build").stderr


@pytest.mark.parametrize("command", ["--help", "status", "build"])
def test_quick_commands_import_nothing_heavy(study, command):
    study.put("turns/a.csv", student_turns({})).build()
    program = [sys.executable, "-X", "importtime", "-m", "tutorlens", command, study.path]
    imported = subprocess.run(program, capture_output=True, text=True, check=True).stderr
    assert not re.search(
        r"\| +(numpy|polars|pyarrow|pandas|airflow|great_expectations)$", imported, re.M
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("max_scor: 3", "did you mean `max_score`"),
        ("max_score: 3\nMax Score: 4", "given twice"),
        ("timezone: Mars/Olympus", "not a time zone"),
        ("encoding: klingon", "not an encoding"),
        ("sources:\n  - files: *.csv", "line 2"),
        ("sources:\n\t- files: a", "Indent with spaces"),
        ("sources: [{files: a, kind: turns, columns: {Subject: student_id}}]", "our name first"),
        ("sources: [{files: ../a, kind: turns}]", "under inbox/"),
        ("labels: {text: [a]}", "`text` would be a column"),
        ("carry: pretest", "`pretest` would be a column"),
        ("- a list", "study.yaml"),
    ],
)
def test_bad_settings_name_their_fault(text, message):
    with pytest.raises(TutorlensError, match=message):
        load_settings(text.encode())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_settings_as_people_save_them(encoding):
    text = "Max-Score: '40'\r\nTimezone: america/new york\r\n"
    text += "Day first: Yes\r\ncarry:\r\nprimary_annotator: 007\r\n"
    settings = load_settings(text.encode(encoding))
    assert (settings.max_score, settings.timezone) == (40, "America/New_York")
    assert (settings.day_first, settings.primary_annotator) == (True, "007")
