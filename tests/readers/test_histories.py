"""However a tutor shortens the history in its requests, each message of a chat counts once."""

import json
from collections import defaultdict
from itertools import combinations_with_replacement, product, starmap

import pytest

from studies import as_csv

KEEPS = {
    "all": lambda history: history,
    "last exchange": lambda history: history[-2:],
    "last three": lambda history: history[-3:],
    "first message and last exchange": lambda history: history[:-2][:1] + history[-2:],
    "first and last exchanges": lambda history: history[:-2][:2] + history[-2:],
}


def chat(keep, greets, alike, thinks, mishap, when):
    """The requests of five exchanges, each with its reply, and what was said in them."""
    history = [("assistant", "Hello")] * greets
    said, requests = [text for _, text in history], []
    for at in range(5):
        question, answer = ("user", "yes" if alike else f"q{at}"), ("assistant", f"a{at}")
        request = [*keep(history), question]
        if at == when and mishap == "edited":
            requests.append(([*request[:-1], ("user", "typo")], "Eh?"))
            said += ["typo", "Eh?"]
        said.append(question[1])
        if at == when and mishap in {"asked again", "tool"}:
            requests.append((request, "Let me see"))
            said.append("Let me see")
            request = request + [("assistant", "Let me see"), ("tool", "9.8")] * (mishap == "tool")
        reply = "<think>Hm</think>" * thinks + answer[1]
        requests.append((request, reply))
        said.append(reply)
        history += [question, answer]
    return requests, said


def as_lines(name, requests):
    for minute, (request, reply) in enumerate(requests):
        messages = [{"role": role, "content": text} for role, text in request]
        named = {"student_id": "s", "dialogue_id": name, "start": f"2026-03-02 10:{minute:02}"}
        yield json.dumps(named | {"messages": messages, "reply": reply}) + "\n"


def test_each_message_counts_once_and_in_order(study):
    cases = product(KEEPS, *[[0, 1]] * 3, ["none", "asked again", "edited", "tool"], range(5))
    chats = {str(case): chat(KEEPS[case[0]], *case[1:]) for case in cases}
    lines = (line for name, (requests, _) in chats.items() for line in as_lines(name, requests))
    turns = study.put("turns/a.jsonl", "".join(lines)).build().table("turns")
    found = turns.groupby("dialogue_id")["text"].agg(list)
    assert {name: found[name] for name in chats if found[name] != chats[name][1]} == {}
    assert study.problems() == []


def test_the_same_answer_counts_twice_where_requests_have_no_history(study):
    requests = [([("user", "yes")], "Sure?"), ([("user", "yes")], "Right")]
    study.put("turns/a.jsonl", "".join(as_lines("d", requests))).build()
    assert study.column("turns", "text") == ["yes", "Sure?", "yes", "Right"]


def test_the_same_answer_to_the_same_reply_counts_twice(study):
    again = [("assistant", "Try again"), ("user", "4")]
    requests = [([("user", "3")], "Try again"), (again, "Try again"), (again, "It is 5")]
    study.put("turns/a.jsonl", "".join(as_lines("d", requests))).build()
    assert study.column("turns", "text") == ["3", "Try again", "4", "Try again", "4", "It is 5"]


def test_a_response_as_it_was_streamed_is_listed_and_not_counted_as_words(study):
    stream = 'data: {"choices": [{"delta": {"content": "Hi"}}]}\n\ndata: [DONE]'
    study.put("turns/a.jsonl", "".join(as_lines("d", [([("user", "Why?")], stream)]))).build()
    assert study.table("turns")["text"].dropna().tolist() == ["Why?"]
    assert "this is JSON" in study.reasons()


@pytest.mark.parametrize("opening", ["", "event: delta\n"])
@pytest.mark.parametrize("by_exchange", [True, False])
def test_a_streamed_response_is_no_tutors_words_in_any_layout(study, opening, by_exchange):
    stream = opening + 'data: {"delta": {"content": "Hi"}}\n\ndata: [DONE]'
    said = [(stream, "data matter"), ("Why?", stream), ("Oh", "Yes"), ("So", "No")]
    rows = [{"student_text": asked, "tutor_text": reply} for asked, reply in said]
    if not by_exchange:
        rows = [{"speaker": n[:-5], "text": words} for row in rows for n, words in row.items()]
    named = [{"student_id": "s", "dialogue_id": "d"} | row for row in rows]
    study.put("turns/a.csv", as_csv(named)).build()
    texts = study.table("turns")["text"].dropna().tolist()
    assert texts == [stream, "data matter", "Why?", "Oh", "Yes", "So", "No"]
    assert "this is JSON" in study.reasons()


def timed_lines(keep, greets, minutes, mishap=""):
    """A chat's name, its records at these minutes, and what was said."""
    name = str((keep, greets, minutes, mishap))
    requests, said = chat(KEEPS[keep], greets, 0, 0, mishap, 2)
    starts = (None if minute is None else f"2026-03-02 10:{minute:02}" for minute in minutes)
    records = zip(map(json.loads, as_lines(name, requests)), starts, strict=True)
    return name, [json.dumps(record | {"start": start}) + "\n" for record, start in records], said


DELIVERIES = {
    "in order": lambda lines: {"a": lines},
    "newest first": lambda lines: {"a": lines[::-1]},
    "each line twice": lambda lines: {"a": [line for line in lines for _ in range(2)]},
    "with a copy of the end": lambda lines: {"a": lines, "b": lines[2:]},
    "in two files": lambda lines: {"a": lines[:2], "b": lines[2:]},
}


def misread(study, cases, delivery="in order"):
    """The chats whose turns differ from what was said."""
    files, said = defaultdict(list), {}
    for name, lines, words in starmap(timed_lines, cases):
        said[name] = words
        for file, some in DELIVERIES[delivery](lines).items():
            files[file] += some
    for file, lines in files.items():
        study.put(f"turns/{file}.jsonl", "".join(lines))
    found = study.build().table("turns").groupby("dialogue_id")["text"].agg(list)
    return {name: found[name] for name in said if found[name] != said[name]}


def test_requests_that_lack_their_time_lose_no_turn(study):
    minutes = product(*([minute, None] for minute in (0, 1, 1, 2, 3)))
    assert (misread(study, product(["all"], [0, 1], minutes)), study.problems()) == ({}, [])


@pytest.mark.parametrize("delivery", DELIVERIES)
def test_requests_of_the_same_minute_lose_no_turn(study, delivery):
    minutes = list(combinations_with_replacement(range(3), 5))
    # Nothing says in which order two files' short requests of one minute were sent.
    keeps = ["all"] if delivery == "in two files" else KEEPS
    assert (misread(study, product(keeps, [0, 1], minutes), delivery), study.problems()) == ({}, [])


def test_a_request_that_is_sent_again_within_the_minute_adds_only_what_is_new(study):
    minutes = combinations_with_replacement(range(2), 6)
    cases = product(KEEPS, [0, 1], minutes, ["asked again", "edited"])
    assert (misread(study, cases), study.problems()) == ({}, [])
