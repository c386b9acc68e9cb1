"""The tables of labels predicted from text."""

from tutorlens.schema.columns import Column, Table, lower_end, upper_end
from tutorlens.schema.inputs import DIALOGUE_ID, STUDENT_ID
from tutorlens.schema.tables import POSITION

_SET = Column("label_set", "text", "The column of labels", required=True)
_LABEL = Column("label", "text", "One label of the set", required=True)
_METHOD = Column(
    "method",
    "text",
    "Predictions corrected by the drawn labels or, with no usable labeller, those labels alone",
    required=True,
    labels=("prediction_powered", "drawn_labels"),
)


def _turns(name: str, description: str) -> Column:
    return Column(name, "integer", description, "turns", minimum=0, required=True)


def _kappa(name: str, description: str) -> Column:
    return Column(name, "number", description, "ratio", -1, 1)


def _share(name: str, description: str) -> Column:
    return Column(name, "number", description, "ratio", 0, 1)


def _percent(name: str, description: str) -> Column:
    return Column(name, "number", description, "percent", 0, 100)


_KAPPA_INTERVAL = (
    _kappa("kappa_low", lower_end("kappa")),
    _kappa("kappa_high", upper_end("kappa")),
)
_MACRO_F1 = _share("macro_f1", "The mean of the labels' F1")

LABELLERS = Table(
    "labellers",
    "One row for each label set that has some labels, and some turns without. Only turns with "
    "words are counted.",
    (
        _SET,
        _turns("labels", "Turns that people labelled"),
        _turns("drawn_labels", "Those of them that `tutorlens label` drew"),
        _turns("unlabelled_turns", "Turns that nobody labelled"),
        _turns("corrected_turns", "Turns that the draws stand for in `label_rates`"),
        _kappa("kappa", "Cohen's kappa with people's labels, cross-validated by student"),
        *_KAPPA_INTERVAL,
        _MACRO_F1,
        _kappa("human_kappa", "The mean kappa between people, weighted by the turns they share"),
        Column("kappa_gain", "number", "What 300 more labels would be likely to add", "ratio", 0),
        _percent("known_question_percent", "Unlabelled turns whose question has labels"),
        Column("embeddings", "boolean", "Whether the sentence encoder was kept", required=True),
        Column("trusted_machine", "text", "The machine annotator whose labels beat the model's"),
        Column("used", "boolean", "Whether its estimates are published", required=True),
        Column("note", "text", "What is withheld or missing, why, and what to do"),
    ),
    key=("label_set",),
)
LABEL_ACCURACY = Table(
    "label_accuracy",
    "How well each labeller finds each label, cross-validated by student.",
    (
        _SET,
        _LABEL,
        _turns("labels", "Turns that people gave this label"),
        _share("precision", "The share of its predictions that are right"),
        _share("recall", "The share of its turns that are found"),
    ),
    key=("label_set", "label"),
)
MACHINE_ACCURACY = Table(
    "machine_accuracy",
    "Each machine annotator's labels, against people's.",
    (
        _SET,
        Column("annotator", "text", "As under `machine_annotators`", required=True),
        _turns("turns", "Turns that it labelled"),
        _turns("audited_turns", "Those on which it is judged, which people labelled too"),
        _kappa("kappa", "Cohen's kappa with people's labels"),
        *_KAPPA_INTERVAL,
        _MACRO_F1,
    ),
    key=("label_set", "annotator"),
)
PREDICTED_LABELS = Table(
    "predicted_labels",
    "One row for each turn that nobody labelled, and each labeller in use. Counting these "
    "misleads: for rates, see `label_rates`.",
    (
        STUDENT_ID,
        DIALOGUE_ID,
        POSITION,
        _SET,
        Column("label", "text", "The predicted label", required=True),
        Column("probability", "number", "The chance that it is right", "ratio", 0, 1, True),
    ),
    key=("student_id", "dialogue_id", "position", "label_set"),
)
ESTIMATED_LABELS = Table(
    "estimated_labels",
    "Each dialogue's expected turns with each label. Pooled, they give `estimated_L_percent`.",
    (
        STUDENT_ID,
        DIALOGUE_ID,
        _SET,
        _LABEL,
        _turns("turns", "The speaker's turns with words"),
        Column(
            "expected_turns",
            "number",
            "Turns that people gave the label, plus the other turns' probabilities of it",
            "turns",
            minimum=0,
            required=True,
        ),
    ),
    key=("student_id", "dialogue_id", "label_set", "label"),
)
LABEL_RATES = Table(
    "label_rates",
    "Each label's rate, corrected for the labeller's errors. One seldom drawn has no interval.",
    (
        _SET,
        _LABEL,
        Column("condition", "text", "The condition; null for all students"),
        Column("students", "integer", "Students averaged", "students", minimum=1, required=True),
        _turns("turns", "Their turns that the draws stand for"),
        _turns("drawn_labels", "Those of them that were drawn and labelled"),
        _percent("percent", "The mean over students of their share of turns with the label"),
        _percent("low", lower_end("percent")),
        _percent("high", upper_end("percent")),
        _METHOD,
    ),
    key=("label_set", "label", "condition"),
)
LABEL_DIFFERENCES = Table(
    "label_differences",
    "The differences between the conditions' corrected rates.",
    (
        _SET,
        _LABEL,
        Column("condition", "text", "One condition", required=True),
        Column("against", "text", "The other", required=True),
        Column("difference", "number", "The first's rate less the other's", "points"),
        Column("low", "number", lower_end("difference"), "points"),
        Column("high", "number", upper_end("difference"), "points"),
        _share("p", "Two-sided, by CR2"),
        _share("p_holm", "`p` adjusted by Holm's method for all the rows of this table"),
        _METHOD,
    ),
    key=("label_set", "label", "condition", "against"),
)
TABLES = (
    LABELLERS,
    LABEL_ACCURACY,
    MACHINE_ACCURACY,
    PREDICTED_LABELS,
    ESTIMATED_LABELS,
    LABEL_RATES,
    LABEL_DIFFERENCES,
)
