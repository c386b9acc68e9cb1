"""Guessing an entry of `sources` from a file's headers, for a person to check and paste."""

import json
from collections.abc import Mapping, Sequence

from tutorlens.schema.names import fold
from tutorlens.schema.tables import Catalogue

_USUAL_NAMES = {
    "student_id": "student subject participant learner user worker caller pupil pid sid userid "
    "subjectid participantid learnerid workerid callerid anonstudentid respondent",
    "dialogue_id": "dialogue dialog dialogid session sessionid conversation conversationid chat "
    "chatid thread threadid call callid problem problemid lesson",
    "speaker": "role who sender author from actor agent",
    "turn": "turnid turnnumber turnno turnindex utteranceid index seq sequence step",
    "start": "timestamp time starttime begin began datetime createdat sentat date",
    "end": "endtime finish finished stop",
    "seconds": "duration elapsed elapsedtime",
    "text": "transcript transcription utterance message content answer said reference",
    "asr": "hypothesis hyp asrhyp asrtext recognised recognized heard",
    "asr_confidence": "confidence asrscore",
    "student_text": "userinput usermessage usertext studentmessage studentutterance input",
    "tutor_text": "modelcompletion completion tutormessage tutorutterance reply response output",
    "messages": "conversation chat history turns transcriptjson",
    "correctness": "correct accuracy outcome grade",
    "certainness": "certainty uncertainty",
    "corpus": "model version system cohort",
    "annotator": "rater coder labeller labeler judge",
    "task_success": "success completed solved",
    "condition": "group arm treatment",
    "cluster": "class classroom team section",
    "pretest": "pre prescore pretestscore before",
    "posttest": "post postscore posttestscore after",
    "max_score": "max outof maximum",
}
HEADER_WORDS = frozenset(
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


def guess_columns(headers: Sequence[str], kind: str, catalogue: Catalogue) -> dict[str, str]:
    """Our name for each header that has it, or is commonly used for it."""
    unclaimed = {fold(header): header for header in reversed(headers)}
    names = catalogue.readable[kind].names
    guessed = {name: unclaimed.pop(fold(name)) for name in names if fold(name) in unclaimed}
    for name in names:
        words = (word for word in _USUAL_NAMES.get(name, "").split() if word in unclaimed)
        is_other_layout = name in _TELLING["turns"] and "speaker" in guessed
        if name not in guessed and not is_other_layout and (word := next(words, None)):
            guessed[name] = unclaimed.pop(word)
    return guessed


def guess_kind(headers: Sequence[str], catalogue: Catalogue) -> str:
    items = {item for instrument in catalogue.instruments for item in instrument.items}
    for kind, telling in {"surveys": items, **_TELLING}.items():
        if telling.intersection(guess_columns(headers, kind, catalogue)):
            return kind
    return "turns" if "dialogue_id" in guess_columns(headers, "turns", catalogue) else "surveys"


def propose(
    path: str,
    kind: str,
    columns: Mapping[str, str],
    values: Mapping[str, Sequence[str]],
    catalogue: Catalogue,
) -> str:
    """YAML to put under `sources:`. `values` has, by column, cells that were not understood."""
    folder, _, name = path.rpartition("/")
    files = f"{folder}/*.{name.partition('.')[2]}" if kind == "turns" and folder else path
    required = [column.name for column in catalogue.readable[kind].columns if column.required]
    if _TELLING["turns"].intersection(columns):
        required = [name for name in required if name != "speaker"]
    renamed = [
        f"{ours}: {_quoted(theirs)}"
        for ours, theirs in columns.items()
        if fold(ours) != fold(theirs)
    ]
    renamed += [f"# {name}: the header that holds it" for name in required if name not in columns]
    lines = [f"- files: {_quoted(files)}", f"  kind: {kind}"]
    lines += ["  columns:", *(f"    {line}" for line in renamed)] if renamed else []
    lines += ["  values:"] if values else []
    for column, cells in values.items():
        labels = ", ".join(catalogue.readable[kind][column].labels)
        lines += [f"    {column}:  # replace each ? by one of {labels}"]
        lines += [f'      {_quoted(cell)}: "?"' for cell in cells]
    return "\n".join(f"  {line}" for line in lines)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
