"""Records that repeat their chat are archived once, and give what whole records would."""

import json
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from random import Random

import pytest

from studies import as_csv
from tutorlens.readers.formats import json_records, text
from tutorlens.readers.layouts import threads

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)
HABITS = [
    "untimed",
    "reply apart",
    "unanswered",
    "labelled",
    "two files",
    "slow clock",
    "clock slips",
    "calls tools",
]
SLIPS = ["edit", "resend", "skip", "window", "reworded", "no time", "bad time", "copy", "own time"]


def requests(random, habits, slips):
    """One chat's records, with the file of each."""
    history = [{"role": "system", "content": "Be kind"}]
    for step in range(random.randint(1, 6)):
        slip = random.choice([*slips, "", "", ""])
        if slip == "edit" and step:
            history = history[:-2]
        asked = {"role": "user", "content": random.choice(["yes", "why?", f"it is {step}"])}
        minute = step // 3 if "slow clock" in habits else step
        sent = NOON + timedelta(minutes=minute - random.choice([0, 2]) * ("clock slips" in habits))
        asked |= {"timestamp": sent.isoformat()} if slip == "own time" else {}
        reply = {"role": "assistant", "content": random.choice(["Go on", f"Step {step}"])}
        history = [*(history[-2:] if slip == "window" else history), asked]
        if "calls tools" in habits and step % 2:
            call = {"role": "assistant", "content": None, "tool_calls": [{"id": f"c{step}"}]}
            history = [*history, call, {"role": "tool", "content": "9.8"}]
        record = {"messages": history if "unanswered" in habits else [*history, reply]}
        if "reply apart" in habits:
            choice = {"message": reply | {"refusal": None}}
            record = {"messages": history, "response": {"choices": [choice]}}
        if "untimed" not in habits and slip != "no time":
            record["start"] = "soon" if slip == "bad time" else sent.isoformat()
        if "labelled" in habits:
            record |= {"correctness": random.choice(["correct", "incorrect"]), "seconds": step}
        file = "b" if "two files" in habits and step > 2 else "a"
        yield from [(file, record)] * {"skip": 0, "resend": 2}.get(slip, 1)
        yield from [("c", record)] * (slip == "copy")
        history = [*history, reply | ({"content": "Hm"} if slip == "reworded" else {})]


def write_chats(study, count, odd=True):
    random, files = Random(count), defaultdict(list)
    for number in range(count):
        habits = [habit for habit in HABITS if odd and random.random() < 0.25]
        slips = random.sample(SLIPS, random.choice([0, 1, 1, 2]) * odd)
        for place, (file, record) in enumerate(requests(random, habits, slips)):
            named = {"student_id": f"s{number % 7}", "dialogue_id": f"d{number}"}
            # Chats run side by side. A file with no `start` at all is read in another way.
            file += "-untimed" * ("untimed" in habits and number % 2)
            files[file].append((number // 5, place, json.dumps(named | record)))
    for file, records in files.items():
        study.put(f"turns/{file}.jsonl", "".join(f"{line}\n" for *_, line in sorted(records)))
    return study


def test_threads_give_the_tables_that_whole_records_give(new_study, monkeypatch):
    cut = write_chats(new_study(), 1500).build()
    monkeypatch.setattr(json_records, "_has_long_lines", bool)
    undecoded = write_chats(new_study(), 1500).build()
    assert undecoded.outcome.rows_read == cut.outcome.rows_read
    monkeypatch.setattr(threads, "_json_of_list", lambda history: None)
    whole = write_chats(new_study(), 1500).build()
    assert cut.outcome.rows_read < whole.outcome.rows_read
    cut.assert_same(whole)
    undecoded.assert_same(whole)
    assert set(cut.problems()) == set(undecoded.problems()) == set(whole.problems())


def test_a_forgotten_thread_changes_no_table(new_study, monkeypatch):
    remembered = write_chats(new_study(), 60).build()
    monkeypatch.setattr(threads, "_REMEMBERED", 0)
    monkeypatch.setattr(text, "CHUNK_BYTES", 700)
    forgetful = write_chats(new_study(), 60).build()
    assert remembered.outcome.rows_read < forgetful.outcome.rows_read
    forgetful.assert_same(remembered)


def test_each_message_of_an_ordinary_chat_is_archived_once(study):
    write_chats(study, 40, odd=False).build()
    records = study.read("inbox/turns/a.jsonl").count(b"\n")
    assert study.outcome.rows_read == len(study.table("turns")) == 2 * records


LONG = "Why does it fall? " * 15_000


def long_records(said, wrap=lambda messages: {"messages": messages}):
    """A record for each exchange, on lines so long that they are not decoded at once."""
    chat = [{"role": ["user", "assistant"][at % 2], "content": s} for at, s in enumerate(said)]
    return [
        {"student_id": "s", "dialogue_id": "d", "start": f"2026-03-02 12:0{at}"}
        | wrap([{"role": "system", "content": LONG}, *chat[:at]])
        | {"response": {"choices": [{"message": chat[at]}]}}
        for at in range(1, len(chat), 2)
    ]


def as_lines(records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


@pytest.mark.parametrize("form", ["jsonl", "json", "csv"])
@pytest.mark.parametrize(
    "wrap",
    [
        lambda messages: {"messages": messages},
        lambda messages: {"request": {"model": "m", "messages": messages, "seed": 1}},
        lambda messages: {"request": {"body": {"messages": messages}, "retries": 0}},
    ],
)
def test_repeats_are_archived_once_however_the_requests_are_kept(study, form, wrap):
    said = ["Hi", f"{LONG}1", "é?", f"{LONG}2", "Gravity", "Right"]
    records = long_records(said, wrap)
    cells = [{k: v if isinstance(v, str) else json.dumps(v) for k, v in r.items()} for r in records]
    saved = {"jsonl": as_lines(records), "json": json.dumps(records), "csv": as_csv(cells)}
    study.put(f"turns/a.{form}", saved[form]).build()
    assert (study.column("turns", "text"), study.outcome.rows_read) == (said, len(said))


def test_half_an_emoji_in_a_long_record_loses_no_message(study):
    said = ["Hi", f"{LONG}\ud83d", "Why?", "Think"]
    study.put("turns/a.jsonl", as_lines(long_records(said))).build()
    assert study.column("turns", "text") == ["Hi", f"{LONG}?", "Why?", "Think"]


def test_a_long_record_that_is_not_utf8_is_refused_by_its_line(study):
    lines = as_lines(long_records(["Hi", "Hello", "Why?", f"{LONG}MARK"])).encode()
    study.put("turns/a.jsonl", lines.replace(b"MARK", b"\xe9")).build()
    (problem,) = study.table("problems").itertuples()
    assert (problem.line, "not UTF-8" in problem.reason) == (2, True)


def test_a_long_record_that_is_too_deep_is_listed(study):
    lines = as_lines(long_records(["Hi", "Hello", "MARK", "Think"]))
    study.put("turns/a.jsonl", lines.replace('"MARK"', "[" * 500 + "]" * 500)).build()
    assert study.column("turns", "text")[:2] == ["Hi", "Hello"]
    assert list(study.table("problems")["line"]) == [2]


def test_requests_of_one_minute_lose_no_message_when_they_are_no_thread(study):
    said = ["Hi", "Hello", "Why?", "Think", "Gravity", "Right", "Bye"]
    # A cell of their own keeps these messages out of threads.
    chat = [
        {"role": ["user", "assistant"][at % 2], "content": words, "modality": "typed"}
        for at, words in enumerate(said)
    ]
    named = {"student_id": "s", "dialogue_id": "d"}
    records = [
        named | {"start": f"2026-03-02 12:0{minute}", "messages": chat[:size]}
        for minute, size in [(0, 1), (0, 3), (0, 5), (1, 7)]
    ]
    study.put("turns/a.jsonl", "\n".join(map(json.dumps, records))).build()
    assert (study.column("turns", "text"), study.problems()) == (said, [])
