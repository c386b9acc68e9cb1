"""Messages whose words stay undecoded are those that the general reader finds."""

import json
import sys

from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import Raw

from tutorlens.clean.as_text import array_of_texts
from tutorlens.readers.messages import message_of, messages_in
from tutorlens.readers.plain_messages import plain_history, plain_reply

WORDS = st.text(st.sampled_from('a \n"\\/\0é’😀{'), max_size=6)
CONTENT = st.one_of(WORDS, WORDS, st.sampled_from([None, 7, [], [{"type": "text", "text": "Hi"}]]))
MESSAGE = st.fixed_dictionaries(
    {"role": st.sampled_from(["user", "assistant", "system", ""]), "content": CONTENT},
    optional={"refusal": st.sampled_from([None, "No"]), "annotations": st.just([])},
)


def said(messages):
    words = array_of_texts([message.words for message in messages]).to_pylist()
    return [(message.role, text.strip()) for message, text in zip(messages, words, strict=True)]


def expected(messages):
    return [(message.role, message.words.strip()) for message in messages]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(MESSAGE, min_size=1, max_size=3), st.booleans())
def test_plain_messages_equal_the_general_readers(listed, escaped):
    response = {"id": "c1", "choices": [{"index": 0, "message": entry} for entry in listed]}
    history, reply = (Raw(json.dumps(v, ensure_ascii=escaped).encode()) for v in (listed, response))
    if found := plain_history(history):
        assert said(found) == expected(map(message_of, listed))
    if found := plain_reply(reply):
        assert said(found) == expected(messages_in(response, "assistant"))


def test_only_messages_of_nothing_but_text_are_plain():
    plain = {"role": "assistant", "content": "Why?"}
    others = [{"tool_calls": []}, {"content": None}, {"content": ""}, {"refusal": "No"}]
    lists = [Raw(json.dumps([plain, plain | other]).encode()) for other in [{}, *others]]
    assert [len(plain_history(listed)) for listed in lists] == [2, 0, 0, 0, 0]


def test_decoded_texts_and_half_a_character_may_stand_beside_undecoded_ones():
    texts = [Raw(b'"caf\\u00e9"'), None, "cut \ud83d"]
    assert array_of_texts(texts[:2]).to_pylist() == ["café", ""]
    assert array_of_texts(texts).to_pylist() == ["café", "", "cut ?"]
    assert array_of_texts([]).to_pylist() == []


def test_a_message_does_not_keep_its_record_in_memory():
    record = json.dumps([{"role": "user", "content": "Why?"}]).encode()
    before = sys.getrefcount(record)
    messages = plain_history(Raw(record))
    assert (len(messages), sys.getrefcount(record)) == (1, before)
