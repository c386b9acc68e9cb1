"""The part on what in the dialogues goes with each outcome, within the study's design."""

from collections.abc import Iterator

from tutorlens.analysis.drivers import TargetDrivers
from tutorlens.present.advice import NOT_TRAINED
from tutorlens.present.blocks import Block, Folded, Grid, Name, Part, Row, Text, Value, estimate
from tutorlens.present.charts import Range
from tutorlens.present.facts import Facts
from tutorlens.schema.driver_tables import NOT_COLLECTED, Driver
from tutorlens.wording import coefficient, counted, in_words, joined, p_value, whole

_MOST_TARGETS = 24
_MOST_UNCLEAR = 5
_PLAIN_NAMES = {"cluster": "class"}
_NOTE = (
    "Beta is the outcome's change, in standard deviations, for one standard deviation more of the "
    "parameter. Each is tested alone, and p is adjusted for trying all of them."
)


def parts(facts: Facts) -> list[Part]:
    blocks = list(_blocks(facts)) if facts.drivers else [NOT_TRAINED]
    return [Part("drivers", "Drivers", blocks)]


def anchor(found: TargetDrivers) -> str:
    return f"drivers-{found.target}-{found.unit}"


def basis(found: TargetDrivers) -> str:
    size = counted(found.students, "student")
    if found.n != found.students:
        size = f"{counted(found.n, found.unit if found.unit != 'student' else 'row')} of {size}"
    fixed = joined([_PLAIN_NAMES.get(name, name) for name in found.held_fixed], 8)
    return f"From {size}{f', with {fixed} held fixed' if fixed else ''}."


def _blocks(facts: Facts) -> Iterator[Block]:
    if not (facts.drivers and facts.has_dialogues):
        return
    leading = [facts.drivers.of(target) for target in facts.leading_targets.values()]
    targets = sorted(facts.drivers.targets, key=lambda found: found not in leading)
    for found in targets[:_MOST_TARGETS]:
        unit = f" by {found.unit}" * (found.unit != "student")
        count = counted(len(found.findings), "finding") if found.findings else "nothing clear"
        count = "not tested" if found.not_tested else count
        title = f"What goes with {facts.names.title(found.target)}{unit}: {count}"
        yield Folded(title, list(_target(found)), open=found in leading, anchor=anchor(found))
    if len(targets) > _MOST_TARGETS:
        yield Text("There are more outcomes than fit here: see `warehouse/drivers`.", "note")


def _target(found: TargetDrivers) -> Iterator[Block]:
    if found.not_tested:
        yield Text(found.not_tested)
        return
    tested = [driver for driver in found.drivers if not driver.not_tested]
    clear = [driver for driver in tested if driver.group]
    unclear = [driver for driver in tested if not driver.group][:_MOST_UNCLEAR]
    rest = len(tested) - len(clear) - len(unclear)
    cut = f" `warehouse/drivers` has {rest:,} weaker ones." * bool(rest)
    rows = [_row(driver) for driver in (*clear, *unclear)]
    title = f"The strongest links with {found.target}"
    yield Grid(title, rows, f"{basis(found)} {_NOTE}{cut}", "drivers")
    untested: dict[str, list[str]] = {}
    for driver in found.drivers:
        if driver.not_tested and driver.not_tested != NOT_COLLECTED:
            untested.setdefault(driver.not_tested, []).append(in_words(driver.parameter))
    for reason, names in untested.items():
        yield Text(f"Not tested ({reason}): {joined(names, 20)}.", "note")


def _row(driver: Driver) -> Row:
    verdict = "adds nothing to the findings" if driver.group else "could be chance"
    if driver.named:
        is_leader = driver.group == driver.parameter
        verdict = "a finding" if is_leader else f"one with {in_words(driver.group or '')}"
    return {
        "Parameter": Name(in_words(driver.parameter), strong=driver.named),
        "Beta, 95% interval": estimate(driver.beta, driver.low, driver.high, coefficient),
        "Drawn": Range(driver.beta, driver.low, driver.high),
        "Students": whole(driver.students),
        "Adjusted p": Value(p_value(driver.p_adjusted), strong=driver.named),
        "Verdict": Name(verdict),
    }
