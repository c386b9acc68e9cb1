"""Whichever file is damaged, a build gives the right tables, or refuses and deletes nothing."""

import os
import shutil
from random import Random

import pytest

import tutorlens
from buckets import on_disk_and_in_a_bucket
from studies import Folder, student_turns
from tutorlens import steps
from tutorlens.store import objects
from tutorlens.store.study import Study

SCORES = "student_id,pretest,posttest\ns1,10,23\nzed77,9,12\n"
TABLES = ("turns", "dialogues", "students", "scores")


def deliver(study, student):
    return study.put(f"turns/{student}.csv", student_turns({"text": "hi"}, student_id=student))


def empty_inbox(study):
    for name in study.files("inbox/"):
        study.delete(name)
    return study


def head(study):
    return Study(study.path).store.head()


def segment(study, kind):
    segments = head(study).ledger().segments
    return next(f".tutorlens/{key}" for key in segments if segments[key].kind == kind)


def flip(study, name, random=None):
    """One bit changes, and on a disk the file's time does not, as when a disk decays."""
    content, random = bytearray(study.read(name)), random or Random(0)
    content[random.randrange(len(content))] ^= 1 << random.randrange(8)
    before = None if isinstance(study.path, str) else (study.path / name).stat()
    study.write(name, bytes(content))
    if before:
        os.utime(study.path / name, ns=(before.st_atime_ns, before.st_mtime_ns))


def truncate(study, name, random):
    content = study.read(name)
    study.write(name, content[: random.randrange(len(content) - 1)])


def delete(study, name, _):
    study.delete(name)


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """A trained study with a forgotten student, and the same study after one more night."""
    study, later = (Folder(tmp_path_factory.mktemp("stored")) for _ in range(2))
    deliver(deliver(study, "s1"), "zed77").put("tests/scores.csv", SCORES)
    study.configure("title: Damage").cli("forget", "--student", "zed77")
    assert deliver(study, "s2").cli("run").exit_code == 0
    deliver(study.copy_to(later), "s3").put("turns/z.csv", student_turns({}, student_id="zed77"))
    return study, later.build()


def kinds_of_file(study):
    commit = head(study)
    files = commit.built | commit.trained
    named = {
        "index": next(s.index for s in commit.ledger().segments.values() if s.index),
        "part": next(key for name, key in files.items() if name.startswith("parts/")),
        "turns": files["tables/turns/000001.parquet"],
        "table": files["tables/dialogues/dialogues.parquet"],
        "assignment": files["assignment.arrow"],
        "settings": files["study.yaml"],
        "result": files["results/training.json"],
        "commit": f"commits/{commit.number:08}/commit.json",
        "format": "format",
        "last run": "last_run.json",
    }
    return {
        "turn segment": segment(study, "turns"),
        "score segment": segment(study, "tests"),
        "warehouse": "warehouse/turns/000001.parquet",
        **{kind: f".tutorlens/{key}" for kind, key in named.items()},
    }


KINDS = ["turn segment", "score segment", "warehouse", "index", "part", "turns", "table"]
KINDS += ["assignment", "settings", "result", "commit", "format", "last run"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("damage", [delete, truncate, flip])
@pytest.mark.slow
def test_damage_is_repaired_or_refused(stored, study, kind, damage):
    random, (template, expected) = Random(f"{kind} {damage.__name__}"), stored
    damage(template.copy_to(study), kinds_of_file(study)[kind], random)
    if (kind, damage) != ("last run", delete):
        assert study.cli("verify").exit_code == 1
    deliver(empty_inbox(study), "s3").put("turns/z.csv", student_turns({}, student_id="zed77"))
    before, result = study.files(), study.cli("build")
    if result.exit_code == 0:
        assert "segment" not in kind
        study.assert_same(expected, TABLES)
        assert study.cli("verify", "--repair").exit_code == 0
    else:
        assert "segment" in kind or "newer tutorlens" in result.stderr
        assert "segment" not in kind or (
            "are at stake" in result.stderr and ".csv" in result.stderr
        )
        assert set(before) <= set(study.files())
        study.assert_same(template, TABLES)


@on_disk_and_in_a_bucket
def test_a_segment_is_read_again_from_the_inbox(study):
    deliver(study, "s1").put("tests/scores.csv", SCORES).build()
    flip(study, segment(study, "tests"))
    study.delete(segment(study, "turns"))
    assert "archived rows of tests/scores.csv" in study.cli("verify").stdout
    assert "Repaired 2 damaged files" in study.build().outcome.notes[0]
    assert (study.column("students", "posttest"), len(study.table("turns"))) == ([23, 12], 1)
    assert study.cli("verify").exit_code == 0


@on_disk_and_in_a_bucket
def test_a_quiet_run_mends_the_warehouse(study):
    deliver(study, "s1").build()
    truncate(study, "warehouse/students/students.parquet", Random(0))
    study.delete("warehouse/turns/000001.parquet")
    assert (study.build().only("student_id"), study.only("text", "turns")) == ("s1", "hi")


def test_damage_beyond_a_runs_sample_is_found_when_it_is_read(study, monkeypatch):
    monkeypatch.setattr(objects, "SAMPLE_BYTES", 0)
    deliver(study, "s1").put("tests/scores.csv", SCORES).build()
    flip(study, segment(study, "tests"))
    assert deliver(study, "s2").build().column("students", "posttest") == [23, None, 12]
    flip(study, "warehouse/students/students.parquet")
    with pytest.raises(tutorlens.TutorlensError, match="is damaged or missing, and was not used"):
        tutorlens.Study(study.path).table("students")
    assert study.build().column("students", "posttest") == [23, None, 12]


def test_rows_that_cannot_be_repaired_go_only_when_asked_and_can_come_back(study):
    empty_inbox(deliver(study, "s1").put("tests/zed77.csv", SCORES).build())
    flip(study, segment(study, "tests"))
    assert "tests/zed77.csv" in study.cli("verify", "--repair").stderr
    assert study.cli("build").exit_code == 1
    assert "zed77" not in steps.status(Study(study.path)).last_run.reason
    assert study.cli("verify", "--repair", "--accept-loss").exit_code == 3
    assert (study.only("posttest"), study.problems()) == (None, [("tests/zed77.csv", None, None)])
    study.put("tests/zed77.csv", SCORES).build()
    assert (study.column("students", "posttest"), study.problems()) == ([23, 12], [])


def test_forgetting_works_in_spite_of_damage(study):
    deliver(deliver(study, "s1").build(), "zed77").put("tests/scores.csv", SCORES).build()
    flip(empty_inbox(study), segment(study, "tests"))
    result = study.cli("forget", "--student", "zed77")
    assert (result.exit_code, "are given up" in result.stderr) == (3, True)
    assert (study.only("student_id"), "zed77" in study.everything_kept()) == ("s1", False)


def lose_newest_commit(study, damage=delete):
    for name in study.files(f".tutorlens/commits/{head(study).number:08}/"):
        damage(study, name, Random(0))


@on_disk_and_in_a_bucket
@pytest.mark.parametrize("damage", [delete, flip])
def test_a_lost_commit_is_never_passed_over_in_silence(study, damage):
    lose_newest_commit(empty_inbox(deliver(deliver(study, "s1").build(), "s2").build()), damage)
    before = study.files()
    for command in (["build"], ["status"], ["train"], ["verify"], ["verify", "--repair"]):
        refused = study.cli(*command)
        assert (refused.exit_code, "newest record" in refused.stderr) == (1, True)
    assert ("turns/s2.csv" in refused.stderr, study.files()) == (True, before)
    assert deliver(deliver(study, "s2"), "s3").cli("verify", "--repair").exit_code == 0
    assert study.column("students", "student_id") == ["s1", "s2", "s3"]


def test_a_lost_forgetting_is_not_passed_over(study):
    deliver(deliver(study, "s1"), "zed77").build()
    yesterday = shutil.copytree(study.path / ".tutorlens", study.path.with_name("yesterday"))
    study.cli("forget", "--student", "zed77")
    shutil.rmtree(study.path / ".tutorlens")
    yesterday.rename(study.path / ".tutorlens")
    assert study.cli("build").exit_code == 1
    assert "forget them again" in study.cli("verify", "--repair").stderr


def test_objects_are_not_deleted_when_every_commit_is_lost(study):
    empty_inbox(deliver(study, "s1").build())
    for folder in ("commits", "published"):
        shutil.rmtree(study.path / ".tutorlens" / folder)
    before = study.files(".tutorlens/objects")
    assert [study.cli(*c).exit_code for c in (["build"], ["verify", "--repair"])] == [1, 1]
    assert study.files(".tutorlens/objects") == before


def test_nothing_is_cleaned_up_while_an_earlier_commit_cannot_be_read(study):
    deliver(deliver(study, "s1").build(), "s2").build()
    for name in study.files(".tutorlens/commits/00000001/"):
        flip(study, name)
    before = set(study.files(".tutorlens/objects"))
    assert before <= set(deliver(study, "s3").build().files(".tutorlens/objects"))
    assert [study.cli("verify", *more).exit_code for more in ([], ["--repair"])] == [1, 0]


@pytest.fixture(scope="module")
def around_a_merge(tmp_path_factory):
    """A study before and after the night that merges its segments. Only that night's log is in."""
    before, after = (Folder(tmp_path_factory.mktemp("merge")) for _ in range(2))
    for night in range(7):
        deliver(empty_inbox(before), f"s{night}").build()
    deliver(empty_inbox(before), "s7").copy_to(after).build()
    assert len(head(after).ledger().segments) == 1
    return before, after


@pytest.mark.parametrize(
    "copied_early",
    [["commits"], ["objects"], ["commits", "published"], ["objects", "published"], ["published"]],
)
@pytest.mark.slow
def test_a_copy_taken_during_a_run_is_a_usable_backup(around_a_merge, study, copied_early):
    before, after = around_a_merge
    after.copy_to(study)
    for folder in copied_early:
        shutil.rmtree(study.path / ".tutorlens" / folder)
        shutil.copytree(before.path / ".tutorlens" / folder, study.path / ".tutorlens" / folder)
    study.build().assert_same(after)
    assert (len(study.table("students")), study.cli("verify").exit_code) == (8, 0)
