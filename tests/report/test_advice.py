"""The report's advice fits the cause, and works when it is followed."""

import re
from html import unescape

from pages import report_of
from studies import as_csv, student_turns


def setting_in(page, key):
    return unescape(re.search(f"<code>({key}: .*?)</code>", page.html)[1])


def test_unreadable_scores_are_not_called_missing(study):
    study.put("tests/scores.csv", "student_id,pretest,posttest\na,12 pts,20 pts\n").cli("run")
    page = report_of(study.path)
    assert "could not be read" in page.answers["Are students learning?"]
    assert "not a number" in page.answers["Are students learning?"]
    assert "needs a file under inbox/tests/" not in page.text
    assert "1 file in inbox/tests/ from line 2" in page.rows("Open problems, commonest first")


def test_a_study_without_logs_is_asked_for_them_and_not_for_more_students(study):
    scores = "".join(f"s{n},{n % 7},{n % 5}\n" for n in range(30))
    study.put("tests/scores.csv", f"student_id,pretest,posttest\n{scores}").cli("run")
    text = report_of(study.path).text
    assert "Drivers and models need logs of dialogues" in text
    assert not re.search("Too few students|Latest dialogue|Coverage", text)


def test_pretests_alone_wait_for_the_posttest(study):
    study.put("tests/scores.csv", "student_id,pretest\na,12\n").cli("run")
    assert "no later test has arrived yet" in report_of(study.path).text


def test_the_advice_on_surveys_gets_a_survey_read(study):
    study.cli("run")
    setting = setting_in(report_of(study.path), "instruments")
    study.put("surveys/a.csv", "student_id,q1,q2,q3\na,4,5,3\nb,2,2,2\n").cli("run")
    assert "could not be read" in report_of(study.path).answers["Are they satisfied?"]
    assert study.configure(setting).cli("run").exit_code == 0
    assert "3.0 on a scale of 1 to 5" in report_of(study.path).answers["Are they satisfied?"]


def test_an_anonymous_survey_is_not_asked_for_again(study):
    study.configure("instruments: {exit: {items: [q1, q2], low: 1, high: 5}}")
    printed = study.put("surveys/a.csv", "q1,q2\n4,5\n2,3\n").cli("run").stdout
    assert "Are they satisfied? The mean of all exit items is 3.5 on a scale of 1 to 5" in printed
    text = report_of(study.path).text
    assert "needs a student_id on each form" in text
    assert "needs a file under inbox/surveys/" not in text


def test_an_anonymous_survey_is_scored_as_a_named_one_is(study):
    """By Brooke's rule these two forms score 100 and 50."""
    forms = [{f"sus{n}": best if n % 2 else 6 - best for n in range(1, 11)} for best in (5, 3)]
    printed = study.put("surveys/a.csv", as_csv(forms)).cli("run").stdout
    assert "is 75.0 on a scale of 0 to 100" in printed


def test_the_suggested_spelling_removes_its_errors_and_no_others(study):
    said = [("thank you good bye", "thank you goodbye"), ("the force", "the fours")]
    turns = [{"student_id": s, "text": text, "asr": asr} for s in "abc" for text, asr in said]
    page = report_of(study.put("turns/a.csv", student_turns(*turns)).build().path)
    assert setting_in(page, "words") == 'words: {spellings: {"good bye": "goodbye"}}'
    assert study.column("students", "word_errors") == [3, 3, 3]
    study.configure(setting_in(page, "words")).build()
    assert study.column("students", "word_errors") == [1, 1, 1]
    assert "spellings" not in report_of(study.path).text


def test_what_a_study_lacks_is_one_line_each_at_the_end(study):
    rows = [{"student_id": n, "pretest": 20, "posttest": 25 + n % 3} for n in range(9)]
    study.put("tests/a.csv", as_csv(rows)).cli("run")
    page = report_of(study.path)
    sections = re.findall(r'<section id="(\w+)"', page.html)
    assert sections[-1] == "missing"
    assert not {"recognition", "days", "drivers", "effects", "questionnaires"} & set(sections)
    assert "Are they satisfied?" not in page.answers
    assert page.text.count("inbox/surveys/") == 1
