import pytest

from pages import FORMULA, hostile_study
from studies import Folder

LOG = """
    student_id,dialogue_id,speaker,turn,start,text,asr,correctness,concepts,asr_concepts
    007,b,tutor,1,2026-03-02T15:00:00Z,Which force?,,,,
    007,b,student,2,2026-03-02T15:00:09Z,"Um, the net force.",a net force up,partial,f=net,f=up
    007,a,student,1,2026-03-03T15:00:00Z,,gravity,,,
    7,a,student,1,2026-03-03T15:00:00Z,somebody else,,,,
"""


@pytest.fixture(scope="module")
def logged(tmp_path_factory):
    settings = "{timezone: America/New_York, words: {ignore: um}}"
    return Folder(tmp_path_factory.mktemp("show"), settings).put("turns/a.csv", LOG).build()


def test_a_dialogue_shows_where_its_numbers_came_from(logged):
    shown = logged.cli("show", "007", "b").stdout
    assert "2  student  10:00:09, partial" in shown
    assert "REF: the net force **\n      HYP:   a net force up\n" in shown
    assert "1 S, 0 D, 1 I in 3 words" in shown
    assert "meant f=net, understood f=up" in shown
    assert "word_error_rate 0.6667 (2/3)" in shown
    assert "gravity" not in shown


def test_a_student_is_shown_whole_in_the_order_of_time(logged):
    shown = logged.cli("show", "007").stdout
    assert shown.index("Student 007") < shown.index("Dialogue b") < shown.index("Dialogue a")
    assert "heard, and not scored: gravity" in shown
    assert "somebody else" not in shown


@pytest.mark.parametrize(
    ("arguments", "message"), [(["07"], "No student has the id '07'"), (["7", "b"], "have 'a'")]
)
def test_an_unknown_id_is_a_clear_error(logged, arguments, message):
    result = logged.cli("show", *arguments)
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr


def test_a_student_with_no_dialogue_shows_their_scores(study):
    study.put("tests/a.csv", "student_id,pretest\ns1,12\n").build()
    assert "pretest 12" in study.cli("show", "s1").stdout


def test_text_cannot_act_on_the_terminal(study, trained_once):
    study.put("turns/a.csv", 'student_id,dialogue_id,speaker,text\ns,d,tutor,"a\x1b[2J\nb"\n')
    assert "      a\\x1b[2J b\n" in study.build().cli("show", "s").stdout
    assert FORMULA in Folder(hostile_study(trained_once)).cli("show", FORMULA, FORMULA).stdout
