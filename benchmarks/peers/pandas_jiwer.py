"""The script that a team would write first."""

import sys
from pathlib import Path

import jiwer
import pandas as pd

KEY = ["student_id", "dialogue_id"]
EDITS = ["substitutions", "deletions", "insertions"]


def tidy(texts: pd.Series[str]) -> pd.Series[str]:
    return texts.fillna("").str.lower().str.replace(r"\[.*?\]|<\w+>|[-.,;:!?()\"]", " ", regex=True)


def main(study: Path, out: Path) -> None:
    logs = [pd.read_csv(path, engine="pyarrow") for path in study.glob("inbox/turns/*.csv")]
    rows = pd.concat(logs).sort_values([*KEY, "turn"], ignore_index=True)
    said, heard = tidy(rows["text"]), tidy(rows["asr"])
    rows["words"] = said.str.count(r"\S+")
    tutor = rows["speaker"].eq("tutor")
    student = ~tutor & rows["event"].ne("timeout")
    aligned = map(jiwer.process_words, said[student].tolist(), heard[student].tolist(), strict=True)
    rows.loc[student, EDITS] = [[getattr(one, edit) for edit in EDITS] for one in aligned]

    counts = rows[EDITS].assign(
        student_turns=student,
        tutor_turns=tutor,
        student_words=rows["words"] * student,
        tutor_words=rows["words"] * tutor,
        timeouts=rows["event"].eq("timeout"),
        rejections=rows["event"].eq("rejection"),
        concept_errors=student & rows["concepts"].ne(rows["asr_concepts"]),
    )
    for column in ("correctness", "certainness", "frustration"):
        again = rows[column].eq(rows[student].groupby(KEY)[column].shift())
        for label in rows[column].dropna().unique():
            counts[f"{label}_turns"] = rows[column].eq(label)
            counts[f"{label}_repeats"] = counts[f"{label}_turns"] & again
    students = counts.groupby(rows["student_id"]).sum()
    dialogues = rows.groupby(KEY)
    minutes = (dialogues["end"].max() - dialogues["start"].min()).dt.total_seconds() / 60
    students["time_on_task_minutes"] = minutes.groupby("student_id").sum()
    students["word_error_rate"] = students[EDITS].sum(axis=1) / students["student_words"]
    out.mkdir(exist_ok=True)
    rows.to_parquet(out / "turns.parquet")
    students.reset_index().to_parquet(out / "students.parquet")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
