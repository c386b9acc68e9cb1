"""Records that repeat their chat are archived once, and give what whole records would."""

import json
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from random import Random

from tutorlens.readers.layouts import chats, threads

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)
HABITS = [
    "untimed",
    "reply apart",
    "unanswered",
    "labelled",
    "two files",
    "slow clock",
    "clock slips",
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
    monkeypatch.setattr(threads, "_REMEMBERED", 2000)
    forgetful = write_chats(new_study(), 1500).build()
    monkeypatch.setattr(chats, "cut_repeats", lambda rows, *_: rows.block.lines.tolist())
    whole = write_chats(new_study(), 1500).build()
    assert cut.outcome.rows_read < forgetful.outcome.rows_read < whole.outcome.rows_read
    cut.assert_same(whole)
    forgetful.assert_same(whole)
    assert set(cut.problems()) == set(whole.problems())


def test_each_message_of_an_ordinary_chat_is_archived_once(study):
    write_chats(study, 40, odd=False).build()
    records = study.read("inbox/turns/a.jsonl").count(b"\n")
    assert study.outcome.rows_read == len(study.table("turns")) == 2 * records


def test_requests_of_one_minute_lose_no_message_when_they_are_no_thread(study):
    said = ["Hi", "Hello", "Why?", "Think", "Gravity", "Right", "Bye"]
    # A cell of their own keeps these messages out of threads.
    chat = [
        {"role": ["user", "assistant"][at % 2], "content": text, "modality": "typed"}
        for at, text in enumerate(said)
    ]
    named = {"student_id": "s", "dialogue_id": "d"}
    records = [
        named | {"start": f"2026-03-02 12:0{minute}", "messages": chat[:size]}
        for minute, size in [(0, 1), (0, 3), (0, 5), (1, 7)]
    ]
    study.put("turns/a.jsonl", "\n".join(map(json.dumps, records))).build()
    assert (study.column("turns", "text"), study.problems()) == (said, [])
