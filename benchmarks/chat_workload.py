"""Simulated logs of a chat tutor, for timing: a record for each request, with the chat so far."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from benchmarks.workload import FIRST_DAY, drawn_ranks, vocabulary

_PROMPT = {"role": "system", "content": "You are a patient physics tutor. Ask before you tell."}
_EXCHANGES, _CHATS_PER_STUDENT, _SECONDS_APART = 5, 5, 40
_QUESTIONS = ("{}?", "{}.", "{} {}?", "{}, {}. {}?")
# Each gap takes a phrase of about 7 words, and five of these make a reply of about 150.
_PARAGRAPHS = (
    "Good, {}, {}. The {} **{}**, and {}.",
    "So {} ({}), {}. Then *{}*: {}.",
    "Now {}, {}. It’s {}, {}?",
    "### Why {}\n\nFirst {}, {}. Next {}.",
    "1. **Step {}**: {}\n2. Then {}\n3. Last, {}",
    "- One {}\n- Two {}, {}\n- Three {}",
    "Here {} $v = 9.8$ {}, {}. Use `speed` {}.",
    "See [{}](https://example.org/notes/forces) for {}. Also {}, {}.",
    "| Cause | Effect |\n|---|---|\n| {} | {} |\n| {} | {} |",
    "Try {}, {}:\n\n```python\nforce = {}\n```\n\nNote {}.",
)
_CHANCES = (0.25, 0.15, 0.2, 0.08, 0.1, 0.1, 0.05, 0.03, 0.02, 0.02)


def write_chats(study: Path, messages: int, days: int) -> None:
    """A JSON Lines file for each day. A message counts once, however often it is repeated."""
    random = np.random.default_rng(messages + days)
    phrases = _phrases(random)
    (study / "inbox/turns").mkdir(parents=True, exist_ok=True)
    students = max(1, messages // 2 // _EXCHANGES // _CHATS_PER_STUDENT)
    for day in range(days):
        records: list[dict[str, Any]] = []
        while (left := messages // days // 2 - len(records)) > 0:
            named = {"student_id": f"s{random.integers(students)}", "dialogue_id": f"d{day}-{left}"}
            exchanges = min(left, int(random.geometric(1 / _EXCHANGES)))
            records += (named | record for record in _chat(day, exchanges, phrases, random))
        records.sort(key=lambda record: record["start"])
        lines = msgspec.json.Encoder().encode_lines(records)
        (study / f"inbox/turns/day{day:04}.jsonl").write_bytes(lines)


def _phrases(random: np.random.Generator) -> Iterator[str]:
    words = vocabulary(random).to_list()
    while True:
        sizes = random.integers(3, 11, 10_000)
        drawn = map(words.__getitem__, drawn_ranks(int(sizes.sum()), random).tolist())
        yield from (" ".join(islice(drawn, size)) for size in sizes.tolist())


def _chat(
    day: int, exchanges: int, phrases: Iterator[str], random: np.random.Generator
) -> Iterator[dict[str, Any]]:
    def filled(template: str) -> str:
        return template.format(*islice(phrases, template.count("{}")))

    history, sent = [_PROMPT], FIRST_DAY + timedelta(day, random.uniform(0, 30_000))
    for paragraphs in random.choice(len(_PARAGRAPHS), (exchanges, 5), p=_CHANCES).tolist():
        asked = filled(_QUESTIONS[random.integers(len(_QUESTIONS))])
        history = [*history, {"role": "user", "content": asked}]
        said = filled("\n\n".join(_PARAGRAPHS[at] for at in paragraphs))
        reply = {"role": "assistant", "content": said}
        choice = {"index": 0, "message": reply, "finish_reason": "stop"}
        yield {"start": sent, "messages": history, "response": {"choices": [choice]}}
        history = [*history, reply]
        sent += timedelta(seconds=1 + random.exponential(_SECONDS_APART))
