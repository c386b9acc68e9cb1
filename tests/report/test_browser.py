"""The report as real browsers lay it out: on a desktop, a phone and paper."""

import subprocess

import pytest

from airflow_runs import log_with_a_busy_day
from browsers import chromium, firefox
from pages import SCRIPT, hostile_study
from studies import Folder, as_csv
from tutorlens import steps
from tutorlens.store.study import Study

pytestmark = pytest.mark.services

PHONE, TABLET, DESKTOP, PAPER = 390, 800, 1280, 718
ARMS = [f"Adaptive_hints_with_worked_examples_arm{letter}" for letter in "ABCDEF"]
OPEN_ALL = "document.querySelectorAll('details').forEach(it => it.open = true)"
# DejaVu Sans, the usual font on Linux servers, is wider than most.
WIDE_FONT = "document.documentElement.style.fontFamily = 'DejaVu Sans'"
AS_ON_PAPER = """[...document.styleSheets[0].cssRules].filter(rule => rule.media).forEach(rule => {
    const media = rule.media.mediaText;
    rule.media.mediaText = media == 'print' ? 'all' : media.replace('screen', 'print') })"""
OUT_OF_SIGHT = """[...document.querySelectorAll('.answer, dl div, .scrolls, table, p, pre, html')]
    .filter(it => it.scrollWidth > it.clientWidth + 1
        || it.getBoundingClientRect().right > innerWidth + 1)
    .map(it => (it.closest('figure') ?? it).innerText.slice(0, 60))"""
COLLISIONS = """[...document.querySelectorAll('svg.plot, svg.range')].flatMap(svg => {
    const labels = [...svg.querySelectorAll('text')]
        .map(it => [it.textContent, it.getBoundingClientRect()]);
    return labels.flatMap(([text, a], at) => labels.slice(at + 1)
        .filter(([, b]) => a.right > b.left && b.right > a.left)
        .filter(([, b]) => a.bottom > b.top + 2 && b.bottom > a.top + 2)
        .map(([other]) => [text, other])) })"""
ARRIVAL = """[...document.querySelectorAll('.answer')].filter(it => /last night/.test(it.innerText))
    .flatMap(it => [it.innerText, getComputedStyle(it.querySelector(".sign")).backgroundColor])"""
UNLABELLED = """[...document.querySelectorAll('td:not(:first-child)')]
    .filter(it => it.checkVisibility() && !it.closest('table').tHead.checkVisibility())
    .filter(it => getComputedStyle(it, '::before').content == 'none').map(it => it.innerText)"""


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    profile = tmp_path_factory.mktemp("profile")
    with chromium() if request.param == "chromium" else firefox(profile) as opened:
        yield opened


@pytest.fixture
def six_arms(trained_once):
    rows = [
        {
            "student_id": n,
            "condition": ARMS[n % 6],
            "pretest": n % 7,
            "posttest": 800 + n % 6 + n % 5,
        }
        for n in range(60)
    ]

    def write(folder):
        study = Folder(folder, "max_score: 1000")
        study.put("students/a.csv", as_csv(rows)).put("tests/a.csv", as_csv(rows))

    return trained_once("six_arms", write)


@pytest.fixture
def hostile(trained_once):
    return hostile_study(trained_once)


@pytest.fixture
def report(request):
    return steps.report(Study(request.getfixturevalue(request.param)))


@pytest.mark.parametrize(
    "report",
    [
        "itspoke_demo",
        "beetle_demo",
        "trial_demo",
        "dstc2_study",
        "halie_study",
        "hostile",
        "six_arms",
    ],
    indirect=True,
)
def test_nothing_is_cut_off_or_overprinted_on_any_screen_or_on_paper(browser, report):
    browser.open(report)
    browser.evaluate(OPEN_ALL)
    browser.evaluate(WIDE_FONT)
    faults = []
    for width in (DESKTOP, TABLET, PHONE, PAPER):
        browser.resize(width)
        if width == PAPER:
            browser.evaluate(AS_ON_PAPER)
        for check in (OUT_OF_SIGHT, COLLISIONS, UNLABELLED):
            faults += [(width, fault) for fault in browser.evaluate(check)]
    assert not faults, "\n".join(map(str, faults))


@pytest.mark.parametrize("report", ["trial_demo"], indirect=True)
def test_a_trials_effect_is_on_the_first_screen(browser, report):
    browser.resize(DESKTOP)
    browser.open(report)
    first = "document.querySelector('.answer')"
    assert browser.evaluate(f"{first}.innerText").startswith("Do the conditions differ on")
    assert browser.evaluate(f"{first}.getBoundingClientRect().top < innerHeight / 2")


@pytest.mark.parametrize("report", ["itspoke_demo"], indirect=True)
def test_a_question_about_satisfaction_leads_to_satisfaction(browser, report):
    browser.open(report)
    browser.evaluate("[...document.links].find(a => /predicts satisf/.test(a.innerText)).click()")
    assert browser.evaluate("document.querySelector(':target').checkVisibility()")
    heading = browser.evaluate("document.querySelector(':target').innerText").splitlines()[0]
    assert ("satisfaction" in heading.lower(), "posttest" in heading) == (True, False)


def test_a_log_sent_again_changes_the_arrival_cards_words_and_colour(browser, study):
    log, seen = log_with_a_busy_day("a"), []
    for name in ("a", "again"):
        study.put(f"turns/{name}.csv", log).build()
        browser.open(steps.report(Study(study.path)))
        seen.append(browser.evaluate(ARRIVAL))
    (new, green), (again, other) = seen
    assert ("Yes: 170 new dialogues" in new, "No new dialogues" in again) == (True, True)
    assert green != other
    assert "The latest data is unusual: traffic in a" in browser.evaluate("document.body.innerText")


@pytest.mark.parametrize("report", ["hostile"], indirect=True)
def test_names_stay_text_and_nothing_is_loaded(browser, report):
    browser.open(report)
    assert SCRIPT in browser.evaluate("document.querySelector('h1').innerText")
    assert browser.evaluate("document.querySelectorAll('script, img').length") == 0
    assert browser.evaluate("performance.getEntriesByType('resource').length") == 0


@pytest.mark.parametrize("report", ["six_arms"], indirect=True)
def test_a_printed_page_has_every_condition_and_the_folded_parts(browser, report):
    browser.open(report)
    browser.evaluate(WIDE_FONT)
    printed = subprocess.run(
        ["pdftotext", "-raw", "-", "-"], input=browser.pdf(), capture_output=True, check=True
    )
    text = "".join(printed.stdout.decode().split())
    means = text.partition("ineachcondition")[2][:1500]
    assert all(arm in means for arm in ARMS)
    assert "805.00" in means
    assert "Checksonthepublishedtables" in text
