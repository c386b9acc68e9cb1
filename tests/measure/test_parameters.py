"""Every parameter, against a plain loop over the raw files of a simulated study."""

import csv
import json
from collections import Counter, defaultdict
from datetime import datetime
from itertools import pairwise

import jiwer
import pandas as pd
import pytest
from statsmodels.stats.inter_rater import cohens_kappa

from studies import as_csv, student_turns
from tutorlens.settings import Settings

LABELS = {
    "correctness": "correct incorrect partial",
    "certainness": "certain uncertain neutral mixed",
    "frustration": "frustrated not_frustrated",
}


def read(path):
    with path.open() as file:
        return list(map(json.loads, file) if path.suffix == ".jsonl" else csv.DictReader(file))


def words(text):
    """Enough for the simulator's plain English."""
    spaced = jiwer.SubstituteRegexes({r"\[.*?\]|<\w+>|[,?!:;()-]|\.(?!\d)": " ", "['’]": ""})
    return spaced((text or "").lower()).split()


def by_hand(inbox):
    affect = {
        (row["student_id"], row["dialogue_id"], row["turn"]): row
        for row in read(inbox / "annotations/affect.csv")
    }
    dialogues, totals = defaultdict(list), defaultdict(Counter)
    for path in sorted((inbox / "turns").iterdir()):
        for row in read(path):
            dialogues[row["student_id"], row["dialogue_id"]].append(row)
    for (student, dialogue), rows in dialogues.items():
        total, previous = totals[student], {}
        moments = sorted(datetime.fromisoformat(row[e]) for row in rows for e in ("start", "end"))
        gaps = [(b - a).total_seconds() / 60 for a, b in pairwise(moments)]
        total["time_on_task_minutes"] += sum(gap for gap in gaps if gap <= 30)
        for row in rows:
            total[f"{row['event']}s"] += 1
            if row["event"] in {"timeout", "essay"}:
                continue
            total[f"{row['speaker']}_turns"] += 1
            total[f"{row['speaker']}_words"] += len(words(row["text"]))
            if row["speaker"] == "student":
                row |= affect.get((student, dialogue, str(row["turn"])), {})
                count_answer(total, row, previous)
                previous = row
    return totals


def count_answer(total, row, previous):
    edits = jiwer.process_words(" ".join(words(row["text"])), " ".join(words(row["asr"])))
    total.update({n: getattr(edits, n) for n in ("substitutions", "deletions", "insertions")})
    for column in LABELS:
        if label := row.get(column):
            total[f"{label}_turns"] += 1
            total[f"{label}_repeats"] += previous.get(column) == label


def test_the_demo_matches_a_plain_computation(itspoke_demo):
    students = pd.read_parquet(itspoke_demo / "warehouse/students").set_index("student_id")
    checked = Counter()
    for student, total in by_hand(itspoke_demo / "inbox").items():
        errors = total["substitutions"] + total["deletions"] + total["insertions"]
        expected = {**total, "word_error_rate": errors / total["student_words"]}
        for labels in map(str.split, LABELS.values()):
            if labelled := sum(total[f"{label}_turns"] for label in labels):
                expected |= {f"{n}_percent": 100 * total[f"{n}_turns"] / labelled for n in labels}
        for name in expected.keys() & set(students):
            assert students.loc[student, name] == pytest.approx(expected[name]), (student, name)
            checked[name] += 1
    assert len(checked) >= 36
    assert (checked["correct_percent"], checked["certain_percent"]) == (77, 37)


def test_the_papers_groups_are_whole():
    groups = Counter(parameter.group for parameter in Settings().catalogue.parameters)
    assert [groups[name] for name in ("generic", "tutoring", "affect")] == [13, 12, 25]


def test_repeats_pass_over_timeouts_and_tutors_but_not_gaps_or_dialogues(study):
    sure = {"certainness": "certain"}
    rows = [sure, {"speaker": "tutor"}, sure, {"event": "timeout"}, sure, {}, sure]
    study.put("turns/a.csv", student_turns(*rows, {**sure, "dialogue_id": "d2"})).build()
    assert (study.only("certain_turns"), study.only("certain_repeats")) == (5, 2)
    assert study.only("certainness_labelled_percent") == pytest.approx(500 / 6)


def test_unknown_is_null_and_never_zero(study):
    study.put("turns/a.csv", student_turns({"text": "hi", "event": ""}, corpus="A"))
    study.put("turns/b.csv", student_turns({"concepts": "a"}, corpus="B", student_id="s2"))
    study.put("tests/t.csv", "student_id,pretest,posttest\ns3,1,2\n").build()
    assert study.column("students", "timeouts") == [0, None, None]
    assert study.column("students", "dialogues") == [1, 1, 0]
    assert study.column("students", "student_words") == [1, None, None]
    for name in ("concept_accuracy", "correct_turns", "time_on_task_minutes", "learning_gain"):
        assert study.column("students", name) == [None] * 3


def test_typed_and_untranscribed_turns_are_counted_but_not_scored(study):
    rows = [{"text": "a b", "asr": "a"}, {"text": "c d e", "modality": "typed"}, {"asr": "f"}]
    study.put("turns/a.csv", student_turns(*rows, {"text": "an essay", "event": "essay"})).build()
    assert (study.only("student_words"), study.only("student_turns")) == (6, 3)
    assert (study.only("word_error_rate"), study.only("essays")) == (0.5, 1)


def test_declared_labels_and_measures_get_parameters(new_study):
    study = new_study("""
        labels:
          Move: [Question, give answer]
          tactic: {values: [hint, tell], speaker: tutor}
        measures: [latency]
    """)
    asks = {"move": "question", "latency": "1"}
    study.put(
        "turns/a.csv",
        student_turns(asks, asks, {"move": "Give Answer", "latency": "4"}, {"speaker": "tutor"}),
    )
    study.put("annotations/a.csv", "student_id,dialogue_id,turn,tactic\ns1,d1,4,hint\n").build()
    names = ("move_question_turns", "move_question_repeats", "move_give_answer_percent")
    assert [study.only(name) for name in names] == [2, 1, pytest.approx(100 / 3)]
    assert (study.only("latency_mean"), study.only("tactic_hint_percent")) == (2, 100)


def test_scales_are_scored_per_dialogue_and_averaged_per_student(new_study):
    study = new_study("instruments: {mine: {items: [a, b, c], high: 7, reversed: b, blanks: 1}}")
    study.put("turns/a.csv", student_turns({}, {"dialogue_id": "d2"}, {"dialogue_id": "d3"}))
    study.put("surveys/s.csv", "student_id,dialogue_id,a,b,c\ns1,d1,7,1,4\ns1,d2,2,5,\ns1,d3,1,,\n")
    assert study.build().column("dialogues", "mine_mean") == [6, 2.5, None]
    assert study.only("mine_mean") == 4.25


FIRST = [
    "certain",
    "certain",
    "uncertain",
    "uncertain",
    "uncertain",
    "neutral",
    "neutral",
    "neutral",
    "certain",
]
SECOND = [
    "certain",
    "neutral",
    "uncertain",
    "uncertain",
    "neutral",
    "neutral",
    "neutral",
    "uncertain",
    "certain",
]


def marks(annotator, labels):
    place = {"student_id": "s1", "dialogue_id": "d1", "annotator": annotator}
    return as_csv([{**place, "turn": n, "certainness": mark} for n, mark in enumerate(labels, 1)])


def kappa(first, second):
    return cohens_kappa(pd.crosstab(pd.Series(first), pd.Series(second)).to_numpy()).kappa


@pytest.mark.parametrize("rest", [None, "other", "not uncertain", ""])
def test_agreement_matches_statsmodels(new_study, rest):
    study = new_study("primary_annotator: A").put("turns/a.csv", student_turns(*[{}] * 9))
    second = [mark if rest is None or mark == "uncertain" else rest for mark in SECOND]
    study.put("annotations/a.csv", marks("a", FIRST)).put("annotations/b.csv", marks("b", second))
    rows = study.build().table("agreement").fillna({"label": "all"}).set_index("label")
    binary = ([mark == "uncertain" for mark in side] for side in (FIRST, SECOND))
    assert rows.loc["uncertain", "kappa"] == pytest.approx(kappa(*binary))
    assert rows.loc["uncertain", "agreement_percent"] == pytest.approx(700 / 9)
    if rest is None:
        assert rows.loc["all", "kappa"] == pytest.approx(kappa(FIRST, SECOND))
    else:
        assert list(rows.index) == ["uncertain"]
    assert (study.column("turns", "certainness"), study.problems()) == (FIRST, [])
