"""Other programs' exports, written here from their makers' descriptions.

Each is read by its example under config/, and by the entry that `check` proposes.
"""

import json
import re
from pathlib import Path

import pytest

from readers.test_chat_logs import CHAT, WRITTEN, chatgpt_export, dialogues
from studies import as_csv, student_turns

CONFIG = Path(__file__).parents[2] / "config"


def statement(number, verb, about, **result):
    return {
        "id": f"00000000-0000-4000-8000-{number:012}",
        "actor": {
            "objectType": "Agent",
            "account": {"homePage": "https://example.org", "name": "s1"},
        },
        "verb": {"id": f"http://adlnet.gov/expapi/verbs/{verb}", "display": {"en-US": verb}},
        "object": {"id": about},
        "context": {"registration": "r1", "extensions": {"https://a.org/id": "x1"}},
        "timestamp": f"2026-03-02T10:0{number}:00.000+01:00",
        **({"result": result} if result else {}),
    }


STATEMENTS = [
    statement(0, "launched", "https://example.org/lesson"),
    statement(1, "answered", "https://example.org/q1", response="mass", success=False),
    statement(2, "answered", "https://example.org/q1", response="a slip", success=False),
    *[
        statement(
            3,
            "answered",
            "https://example.org/q1",
            response="force",
            success=True,
            duration="PT4.5S",
        )
    ]
    * 2,
    statement(4, "voided", "00000000-0000-4000-8000-000000000002"),
    statement(5, "completed", "https://example.org/posttest", score={"raw": 8, "max": 10}),
]
XAPI = {"xapi/1.json": json.dumps({"statements": STATEMENTS[::-1], "more": ""})}
TRANSACTIONS = """
Row|Sample Name|Transaction Id|Anon Student Id|Session Id|Time|Time Zone|Duration (sec)|Student Response Type|Student Response Subtype|Problem Name|Outcome|Input|Input|Feedback Text|Condition Name|Class
1|All Data|a|s1|x1|2026-03-02 10:00:00|America/New_York|.|ATTEMPT||P1|INCORRECT|"mass|kg|Not quite.|full|7B
2|All Data|b|s1|x1|2026-03-02 10:01:00|America/New_York|60|HINT_REQUEST||P1|HINT|||What pulls it?|full|7B
3|All Data|c|s1|x1|2026-03-02 10:02:00|America/New_York|60|ATTEMPT||P1|CORRECT|force|N||full|7B
4|All Data|d|s1|x1|2026-03-02 10:02:00|America/New_York|0|ATTEMPT|tutor-performed|P1|CORRECT|done|||full|7B
5|Week 1|c|s1|x1|2026-03-02 10:02:00|America/New_York|60|ATTEMPT||P1|CORRECT|force|N||full|7B
"""  # noqa: E501
DATASHOP = {"datashop/ds1_tx.txt": TRANSACTIONS.replace("|", "\t")}
CANVAS = {
    "canvas/grades.csv": """
        Student,ID,SIS User ID,SIS Login ID,Section,Pretest (101),Posttest (102),Current Score
        ,,,,,Manual Posting,,
            Points Possible,,,,,20.00,20.00,(read only)
        "Ash, Ann",11,s1,ann,7B,8.00,14.00,55.00
        "Birch, Bo",12,s2,bo,7B,10.00,EX,50.00
        "Student, Test",13,,9f8e7d,7B,20.00,20.00,100.00
    """
}
MOODLE = {
    "moodle/grades.csv": """
        "First name","Last name","ID number","Email address","Quiz: Pretest (Real)","Course total (Real)","Last downloaded from this course"
        Ann,Ash,s1,ann@example.org,8.00,22.00,1772445600
        Bo,Birch,s2,bo@example.org,10.00,10.00,1772445600
    """,  # noqa: E501
    "moodle/posttest.csv": """
        "Last name","First name","ID number",State,"Started on","Time taken",Grade/20.00,"Q. 1 /20.00"
        Ash,Ann,s1,Finished,"2 March 2026  10:00 AM","9 mins",14.00,14.00
        Birch,Bo,s2,"In progress","2 March 2026  10:00 AM",-,-,-
        "Overall average",,,,,,14.00,14.00
    """,  # noqa: E501
}


def traces():
    """Newest first, with `input` and `output` as JSON in a text."""
    history = [{"role": "system", "content": "You are a tutor"}]
    for minute, ((_, asked), (_, told)) in enumerate(zip(CHAT[::2], CHAT[1::2], strict=True)):
        history.append({"role": "user", "content": asked})
        reply = {"role": "assistant", "content": told}
        trace = {"id": f"t{minute}", "timestamp": f"2026-03-02T10:0{minute}:00.000Z"}
        trace |= {"userId": "s1", "sessionId": "x1", "release": None, "bookmarked": False}
        yield trace | {"input": json.dumps(history), "output": json.dumps(reply)}
        history.append(reply)


TRACES = list(traces())[::-1]
LANGFUSE = {
    "json": json.dumps(TRACES),
    "api.json": json.dumps({"data": TRACES, "meta": {"page": 1}}),
    "csv": as_csv([{**t, "timestamp": json.dumps(t["timestamp"])} for t in TRACES]),
    "encoded.csv": as_csv([{name: json.dumps(v) for name, v in t.items()} for t in TRACES]),
}


def delivered(study, files, example=""):
    """Built with an example's settings, or else with those that `check` proposes."""
    for name, content in files.items():
        study.put(name, content)
    if example:
        study.configure((CONFIG / f"{example}.yaml").read_text())
    else:
        study.configure(re.search(r"(?ms)^sources:.*?\n\n", study.cli("check").stdout)[0])
    assert (study.cli("check").exit_code, study.build().problems()) == (0, [])
    return study


@pytest.mark.parametrize("example", ["xapi", ""])
def test_xapi(study, example):
    found = dialogues(delivered(study, XAPI, example), "text", "correctness")
    assert found == {"r1": [("mass", "incorrect"), ("force", "correct")]}
    assert study.column("turns", "start")[0].hour == 9
    if example:
        assert (study.only("posttest"), study.column("turns", "seconds")) == (8, [None, 4.5])


def test_a_quoted_key_may_hold_dots(study):
    entry = (CONFIG / "xapi.yaml").read_text()
    study.configure(
        entry.replace("context.registration", """'context.extensions["https://a.org/id"]'""")
    )
    assert (
        study.put("xapi/1.json", XAPI["xapi/1.json"]).build().only("dialogue_id", "dialogues")
        == "x1"
    )


@pytest.mark.parametrize("example", ["datashop", ""])
def test_datashop(study, example):
    delivered(study, DATASHOP, example)
    assert study.column("turns", "text") == ['"mass', "Not quite.", None, "What pulls it?", "force"]
    assert (study.only("correct_percent"), study.column("turns", "start")[0].hour) == (50, 15)


@pytest.mark.parametrize("proposed", [False, True])
@pytest.mark.parametrize(("files", "example"), [(CANVAS, "canvas"), (MOODLE, "moodle")])
def test_gradebooks(study, files, example, proposed):
    students = delivered(study, files, "" if proposed else example).table("students")
    assert study.column("students", "posttest") == [14, None]
    assert (list(students["pretest"]), students["learning_gain"][0]) == ([8, 10], 0.5)


def test_canvas_with_names_as_ids(new_study):
    entry = "{files: canvas, kind: tests, columns: {student_id: Student, pretest: Pretest (101)}}"
    study = new_study(f"sources: {entry}").put("canvas/a.csv", CANVAS["canvas/grades.csv"]).build()
    assert (study.column("students", "student_id"), study.problems()) == (
        ["Ash, Ann", "Birch, Bo"],
        [],
    )


def test_chat_logs_by_the_entries_proposed(study):
    files = {f"langfuse/{n}/traces.{end}": log for n, (end, log) in enumerate(LANGFUSE.items())}
    files |= {f"chatgpt/{name}/conversations.json": chatgpt_export() for name in ("ann", "bo")}
    request = next(
        r for r in map(json.loads, WRITTEN.splitlines()) if "anthropic" in r["dialogue_id"]
    )
    request["metadata"] = {"user_id": "cy", "thread_id": request.pop("dialogue_id")}
    del request["student_id"]
    files["calls/a.jsonl"] = json.dumps(request)
    roles = {"student": "Pupil", "tutor": "Teacher"}
    bare = [{"role": roles[speaker], "content": said} for speaker, said in CHAT]
    files["sessions/di/monday.json"] = json.dumps(bare)
    turns = delivered(study, files).table("turns").groupby("student_id")[["speaker", "text"]]
    found = {name: list(rows.itertuples(index=False, name=None)) for name, rows in turns}
    assert found == dict.fromkeys(["ann", "bo", "cy", "di", "s1"], CHAT)


def test_a_proposal_takes_no_reply_for_the_chat_and_no_prompt_or_model_for_the_corpus(study):
    record = {"user_id": "s1", "timestamp": "2026-03-02T10:00:00Z"}
    reply = {"role": "assistant", "content": [{"type": "output_text", "text": "Gravity."}]}
    responses = {
        "session_id": "a",
        "request": {"input": "Why?"},
        "response": {"model": "m-1", "output": [{"type": "reasoning", "summary": []}, reply]},
    }
    messages = {
        "session_id": "b",
        "request": {"system": "Be kind", "messages": [{"role": "user", "content": "Why?"}]},
        "response": reply,
    }
    files = {
        "openai/1.jsonl": json.dumps(record | responses),
        "anthropic/1.jsonl": json.dumps(record | messages),
    }
    said = [("default", "Why?"), ("default", "Gravity.")]
    assert dialogues(delivered(study, files), "corpus", "text") == {"a": said, "b": said}


def test_a_wide_file_is_proposed_for_both_its_roster_and_its_scores(study):
    delivered(study, {"trial.csv": "student_id,class,arm,exam\ns1,7B,hints,12\n"})
    assert [study.only(name) for name in ("cluster", "condition", "posttest")] == [
        "7B",
        "hints",
        12,
    ]


def test_check_describes_like_files_together_and_counts_each_unknown_label(study):
    for number in range(20):
        labels = ({"correctness": label} for label in ("contradictory", "correct", "contradictory"))
        study.put(f"turns/{number}.csv", student_turns(*labels, dialogue_id=number))
        study.put(f"scans/{number}.xml", "<a/>")
    described, _, proposed = study.cli("check").stdout.partition("Guessed")
    assert len(described.splitlines()) < 25
    assert described.count("nothing reads") == described.count("not one of") == 1
    assert re.findall("contradictory.*", described) == ["contradictory (40)"]
    assert proposed.count("files:") == proposed.count('"contradictory": "?"') == 1
