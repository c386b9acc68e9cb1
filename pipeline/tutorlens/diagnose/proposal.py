"""Guessing an entry of `sources` from a file's first rows."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from tutorlens.clean.cells import side_of
from tutorlens.clean.numbers import MISSING
from tutorlens.diagnose import exports
from tutorlens.diagnose.entries import UNKNOWN, Entry
from tutorlens.readers.blocks import Block, ReadOptions, UnreadableError
from tutorlens.readers.fields import Fields, path_steps
from tutorlens.readers.formats import read_blocks
from tutorlens.readers.layouts.chats import HISTORIES
from tutorlens.readers.messages import Message, messages_in
from tutorlens.schema.labels import SPELLINGS
from tutorlens.schema.names import fold
from tutorlens.schema.tables import DIALOGUE_KEY, Catalogue
from tutorlens.settings import Settings

_USUAL_NAMES = {
    # Codes come first, since a column headed Student may hold names.
    "student_id": "pid sid userid subjectid participantid learnerid workerid callerid "
    "anonstudentid studentnumber studentno studentcode participantnumber participantcode "
    "student subject participant learner user worker caller pupil respondent id",
    "dialogue_id": "dialogue dialog dialogid session sessionid conversation conversationid chat "
    "chatid thread threadid call callid problem problemid lesson",
    "speaker": "role who sender author from actor agent",
    "turn": "turnid turnnumber turnno turnindex index seq sequence step",
    "start": "timestamp time starttime begin began datetime createdat created createtime "
    "sentat date",
    "end": "endtime finish finished stop",
    "seconds": "duration elapsed elapsedtime",
    "text": "transcript transcription utterance message content parts answer said reference",
    "asr": "asrhypothesis asroutput hypothesis hyp asrhyp asrtext recognised recognized heard",
    "asr_confidence": "confidence asrscore",
    "student_text": "userinput usermessage usertext studentmessage studentutterance input",
    "tutor_text": "modelcompletion completion tutormessage tutorutterance reply response output",
    "correctness": "correct accuracy outcome grade",
    "certainness": "certainty uncertainty",
    "corpus": "version system cohort",
    "annotator": "rater coder labeller labeler judge",
    "task_success": "success completed solved",
    "condition": "group arm treatment",
    "cluster": "class classroom team section",
    "pretest": "pre prescore pretestscore before",
    "posttest": "post postscore posttestscore after exam examscore finalexam",
    "item": "question questionid itemid",
    "max_score": "max outof maximum",
}
_USUAL_CELLS = {
    "student": "s learner pupil participant child",
    "tutor": "t teacher instructor bot chatbot agent gpt",
    "correct": "true yes right 1",
    "incorrect": "false no wrong 0",
}
_MOST_CELLS, _SAMPLED_RECORDS = 30, 20
_HEADER_WORDS = frozenset(
    fold(word) for name, words in _USUAL_NAMES.items() for word in (name, *words.split())
)
# A file has a kind if it has one of these columns; the first that fits is taken.
_TELLING = {
    "turns": {"speaker", "messages", "student_text", "tutor_text"},
    "tests": {"pretest", "posttest", "score"},
    "annotations": {"annotator", "correctness", "certainness", "frustration"},
    "dialogues": {"task_success"},
    "students": {"condition", "cluster", "exclude"},
}
# One wide file often holds several of these.
_BY_STUDENT = {"surveys", "tests", "students"}


def for_unread(path: Path, name: str, settings: Settings) -> tuple[list[str], Entry | None]:
    """The headers of a file that is skipped, and an entry that would read it."""
    sources = settings.sources_for(name)
    kind, headers = sources[0].kind if sources else "", []
    # The first full row is usually the header. Under a wide title, the usual names find it.
    for expected in (frozenset[str](), _HEADER_WORDS):
        try:
            block, records = _first_block(path, ReadOptions(expected, settings.encoding, name=name))
            headers = list(filter(None, block.headers))
            if any(source.format for source in sources):
                break
            entry = exports.recognise(block, name) or _guessed(block, kind, settings.catalogue)
        except UnreadableError, OSError, StopIteration:
            break
        is_header = expected or block.named_cells or _HEADER_WORDS & {*map(fold, headers)}
        if entry and (entry.export or is_header):
            for one in (entry, *entry.also):
                one.settings = ({"records": records} if records else {}) | one.settings
            return headers, entry
    return headers, None


def improve(
    kind: str,
    taken: Collection[str],
    unused: Sequence[str],
    unknown: Mapping[str, Iterable[str]],
    catalogue: Catalogue,
) -> Entry | None:
    """An entry that reads some `unused` headers, or explains each column's `unknown` cells."""
    guessed = guess_columns([*taken, *unused], kind, catalogue)
    columns = {ours: theirs for ours, theirs in guessed.items() if theirs in unused}
    values = _values(kind, unknown, catalogue)
    return Entry(kind, columns, values=values) if columns or values else None


def _first_block(path: Path, options: ReadOptions) -> tuple[Block, str]:
    """The first rows, and the `records` under which they lie if a JSON document wraps them."""
    try:
        block = next(read_blocks(path, options))
    except UnreadableError:
        block = next(read_blocks(path, replace(options, quotes=False)))
    fields = Fields(block)
    for header in block.headers[:100] if block.named_cells and len(block) == 1 else ():
        (listed,) = fields.parsed(header)
        is_rows = listed and isinstance(listed, list) and isinstance(listed[0], dict)
        if is_rows and header not in {"segments", "words"} and not _messages(fields, header):
            return next(read_blocks(path, replace(options, records=header))), header
    return block, ""


def _guessed(block: Block, kind: str, catalogue: Catalogue) -> Entry | None:
    fields, headers = Fields(block), list(block.headers[:1000])
    samples = Fields(block.take(np.arange(min(len(block), _SAMPLED_RECORDS))))
    nested = [path for h in headers for value in samples.parsed(h) for path in _paths(value, h)]
    nested = sorted(dict.fromkeys(nested), key=lambda path: len(path_steps(path)))[:1000]
    usual = [
        name for name in (*HISTORIES, *headers, *nested) if fold(name) not in {"input", "output"}
    ]
    history = next((name for name in usual if _messages(samples, name)), "")
    kinds = (
        [kind] if kind else ["turns"] if history else guess_kinds([*headers, *nested], catalogue)
    )
    entries = [_entry(one, fields, [*headers, *nested], history, catalogue) for one in kinds]
    return replace(entries[0], also=entries[1:]) if entries else None


def _entry(
    kind: str, fields: Fields, headers: Sequence[str], history: str, catalogue: Catalogue
) -> Entry:
    """`history` is the header of the records' chats, if they have any."""
    # Beside a chat, `system` is the prompt, and not the name of a system.
    offered = [h for h in headers if not history or h.rpartition(".")[2] != "system"]
    columns = guess_columns(offered, kind, catalogue)
    cells = {n: (fields.get(h) or pa.array([])).unique().to_pylist() for n, h in columns.items()}
    if history and kind == "turns":
        messages = _messages(fields, history)
        own = guess_columns(list({k: None for m in messages for k in m.fields}), kind, catalogue)
        kept = {*DIALOGUE_KEY, "start", "corpus", "correctness"}
        columns = {name: header for name, header in columns.items() if name in kept}
        columns |= {name: own[name] for name in ("start",) if name in own}
        columns |= {} if history in HISTORIES else {"messages": history}
        if "dialogue_id" not in columns and fields.has("id"):
            columns["dialogue_id"] = fields.header("id")
        cells = {name: cells.get(name, []) for name in columns}
        cells["speaker"] = list({message.role: None for message in messages})
    declared = catalogue.readable[kind].columns
    lacking = [c.name for c in declared if c.required and c.name not in columns]
    if history or _TELLING["turns"].intersection(columns):
        lacking = [name for name in lacking if name != "speaker"]
    columns = {ours: theirs for ours, theirs in columns.items() if fold(ours) != fold(theirs)}
    return Entry(
        kind,
        dict.fromkeys(lacking, "") | columns,
        values=_values(kind, cells, catalogue),
        ids_in_path=set(lacking) == {*DIALOGUE_KEY},
    )


def _messages(fields: Fields, name: str) -> list[Message]:
    """The messages in a column, if it holds chats: lists that have a student's message."""
    found = [m for value in fields.parsed(name) for m in messages_in(value, "user") if m.fields]
    # A reply's reasoning and calls of tools are no second speaker.
    roles = {message.role for message in found if message.words is not None}
    return found if len(roles) > 1 or any(side_of(r, {}) == "student" for r in roles) else []


def _paths(value: Any, path: str, depth: int = 3) -> Iterator[str]:
    for key, child in value.items() if isinstance(value, dict) and depth else ():
        deeper = f'{path}["{key}"]' if "." in key else f"{path}.{key}"
        yield from _paths(child, deeper, depth - 1) if isinstance(child, dict) else [deeper]


def _values(
    kind: str, cells: Mapping[str, Iterable[str]], catalogue: Catalogue
) -> dict[str, dict[str, str]]:
    """For each column of labels, its cells that mean nothing yet, with their likely meaning."""
    values = {}
    for name, written in cells.items():
        labels = catalogue.readable[kind][name].labels
        spelt = (s.spellings for s in catalogue.label_sets if s.column == name)
        known = set(map(fold, chain(labels, MISSING, SPELLINGS.get(name, ()), *spelt)))
        usual = {cell: label for label in labels for cell in _USUAL_CELLS.get(label, "").split()}
        unknown = [c for c in written if labels and fold(c) not in known]
        unknown = [c for c in unknown if name != "speaker" or not side_of(c, {})][:_MOST_CELLS]
        values[name] = {cell: usual.get(fold(cell), UNKNOWN) for cell in unknown}
    return {name: meanings for name, meanings in values.items() if meanings}


def guess_columns(headers: Sequence[str], kind: str, catalogue: Catalogue) -> dict[str, str]:
    """Our name for each header that has it, or is commonly used for it."""
    # A nested field goes by its last key, and gives way to a header or a shallower field.
    last = {h: path_steps(h)[-1] if re.fullmatch(r"\w+(\.\w+)+", h) else h for h in headers}
    unclaimed = {fold(last[header]).strip(".#"): header for header in reversed(headers)}
    if kind == "turns" or "." in unclaimed.get("id", ""):
        # In a log it is the row's own.
        unclaimed.pop("id", None)
    names = catalogue.readable[kind].names
    guessed = {name: unclaimed.pop(fold(name)) for name in names if fold(name) in unclaimed}
    for name in names:
        words = (word for word in _USUAL_NAMES.get(name, "").split() if word in unclaimed)
        is_other_layout = name in _TELLING["turns"] and "speaker" in guessed
        if name not in guessed and not is_other_layout and (word := next(words, None)):
            guessed[name] = unclaimed.pop(word)
    return guessed


def guess_kinds(headers: Sequence[str], catalogue: Catalogue) -> list[str]:
    """The kinds of rows that these headers suggest."""
    items = {item for instrument in catalogue.instruments for item in instrument.items}
    kinds = [
        kind
        for kind, telling in {"surveys": items, **_TELLING}.items()
        if telling.intersection(guess_columns(headers, kind, catalogue))
    ]
    if not kinds:
        return ["turns"] if "text" in guess_columns(headers, "turns", catalogue) else []
    return [kind for kind in kinds if kind in _BY_STUDENT] if kinds[0] in _BY_STUDENT else kinds[:1]
