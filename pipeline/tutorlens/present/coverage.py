"""How much of each corpus is transcribed and labelled, for `status` and the report."""

from collections.abc import Sequence

from tutorlens.present.blocks import Grid
from tutorlens.store.record import Coverage
from tutorlens.wording import UNKNOWN, percent, whole


def coverage(corpora: Sequence[Coverage], with_sizes: bool = False) -> Grid:
    rows = []
    for corpus in corpora:
        sizes = {
            "Students": whole(corpus.students),
            "Dialogues": whole(corpus.dialogues),
            "Student turns": whole(corpus.student_turns),
            "Last day": str(corpus.last_day or UNKNOWN),
        }
        shares = {
            name.removesuffix("_percent").removesuffix("_labelled").capitalize(): percent(value, 0)
            for name, value in corpus.percents.items()
        }
        scores = {f"With {name}": whole(count) for name, count in corpus.with_scores.items()}
        rows.append({"Corpus": corpus.corpus} | (sizes | shares | scores if with_sizes else shares))
    note = (
        "Shares are of turns. Typed text counts as transcribed, and scored means compared with a "
        "recogniser's words. Transcripts and labels may come later, in `inbox/annotations/`."
    )
    return Grid("Coverage", rows, note, "students")
