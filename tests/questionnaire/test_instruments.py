import pytest

from tutorlens.errors import TutorlensError
from tutorlens.schema.instruments import REVU, SUS
from tutorlens.settings import parse_settings


def instruments(**declared):
    return {i.name: i for i in parse_settings({"instruments": declared}).catalogue.instruments}


def test_revu_has_the_papers_items_and_scales():
    assert len(REVU.items) == 63
    assert [len(scale.items) for scale in REVU.scales] == [11, 3, 4, 5, 35]
    assert len(REVU.reversed & set(REVU.factor_items)) == 16


def test_a_study_overrides_the_polarity_key_and_tolerates_blanks():
    revu = instruments(REVU={"reversed": ["T2"], "blanks": "3"})["revu"]
    assert revu.reversed == {"t2"}
    assert [scale.blanks for scale in revu.scales] == [3, 2, 3, 3, 3]


def test_a_team_declares_its_own():
    scales = {"Ease of use": ["q1", "Q2"], "total": {"items": ["q1", "q2", "q3"], "score": "sum"}}
    declared = {"items": ["q1", "q2", "q3"], "low": "0", "answers": ["no", "maybe", "yes"]}
    mine = instruments(mine={**declared, "reversed": "q3", "scales": scales})["mine"]
    assert (mine.low, mine.high, mine.answers) == (0, 2, {"no": 0, "maybe": 1, "yes": 2})
    assert [(scale.column, scale.items, scale.score) for scale in mine.scales] == [
        ("mine_ease_of_use", ("q1", "q2"), "mean"),
        ("mine_total", ("q1", "q2", "q3"), "sum"),
    ]


def test_the_usual_words_do_not_apply_on_another_range():
    assert instruments(mine={"items": ["q1"], "high": "7"})["mine"].answers == {}


def test_a_built_in_instrument_gives_up_an_id_that_a_team_uses():
    revu = instruments(mine={"items": ["t2"], "high": "5"})["revu"]
    assert "t2" not in revu.items
    assert "revu_t2" in revu.reversed


@pytest.mark.parametrize(("low", "high"), [(1, 5), (0, 4), (1, 7)])
def test_the_sus_score_runs_from_0_to_100_on_any_range(low, high):
    score = instruments(sus={"low": low, "high": high})[SUS.name].scales[1]
    ends = [answer * score.multiplier + score.offset for answer in (low, high)]
    assert ends == pytest.approx([0, 100])


@pytest.mark.parametrize(
    ("declared", "message"),
    [
        ({"high": "5"}, "list its `items`"),
        ({"items": ["q1"]}, "give `high`"),
        ({"items": ["q1", "Q1"], "high": "5"}, "given twice"),
        ({"items": ["q1"], "high": "1"}, "must be above the lowest"),
        ({"items": ["q1"], "high": "5", "answers": ["no", "yes"]}, "do not fill 1 to 5"),
        ({"items": ["q1"], "high": "5", "answers": {"unsure": "9"}}, "outside 1 to 5"),
        ({"items": ["q1"], "high": "5", "reversed": ["q2"]}, "reversed names q2"),
        ({"items": ["q1"], "high": "5", "scales": {"a": {"items": "q1", "blanks": 1}}}, "fewer"),
        ({"items": ["q1"], "high": "5", "scales": {"<b>": ["q1"]}}, "letters, digits"),
        ({"items": ["student_id"], "high": "5"}, "identify a survey row"),
    ],
)
def test_a_wrong_declaration_is_refused(declared, message):
    with pytest.raises(TutorlensError, match=message):
        instruments(mine=declared)
