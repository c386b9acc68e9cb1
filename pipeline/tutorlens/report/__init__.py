"""The morning report: one HTML page that answers a study lead's questions."""

from tutorlens.report import data
from tutorlens.report.facts import Facts
from tutorlens.report.page import Page, to_html
from tutorlens.store.snapshot import Snapshot


def render(snapshot: Snapshot) -> str:
    facts, settings = Facts(snapshot), snapshot.settings
    title = settings.title or "Study report"
    return to_html(Page(title, settings.simulated, "", [], [], [data.part(facts)], ""))
