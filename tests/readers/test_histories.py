"""However a tutor shortens the history in its requests, each message of a chat counts once."""

import json
from itertools import product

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
