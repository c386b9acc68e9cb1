"""The end of a build: making its validated draft the newest commit."""

from tutorlens.errors import TutorlensError
from tutorlens.steps.stages.draft import VERDICT, Draft, Verdict
from tutorlens.store import page
from tutorlens.store.commits import FORMAT, Commit, Forgetting
from tutorlens.store.files import unique_name


def commit_draft(draft: Draft) -> Verdict | None:
    """None if another build was first."""
    if VERDICT not in draft.notes():
        raise TutorlensError("Nothing was published: the draft has not passed validation.")
    verdict, order, ledger = draft.load(VERDICT, Verdict), draft.order, draft.plan.ledger
    before = draft.base_ledger
    # Earlier commits would keep what is erased, or a study.yaml that names a withdrawn student.
    ends_history = (
        order.erasure
        or order.damaged
        or (ledger.withdrawn and ledger.fingerprint != before.fingerprint)
    )

    def built_on(head: Commit, number: int) -> Commit:
        commit = head.with_ledger(ledger).changed(
            key=order.key,
            built=verdict.files,
            built_in=FORMAT,
            source=order.source,
            builds_from=number,
        )
        if ends_history:
            commit = commit.changed(history_from=number)
        if commit.content != head.content:
            commit = commit.changed(trainings_from=number)
        # Models and estimates must not outlive the rows that they were made from.
        if order.erasure or not set(order.damaged).isdisjoint(head.trained.values()):
            commit = commit.changed(trained={}, trainings_from=number)
        if order.erasure:
            forgetting = Forgetting(
                number,
                order.erasure.request,
                models=bool(head.trained) or head.forgetting.models,
                report=page.read(draft.store.study) is not None or head.forgetting.report,
            )
            commit = commit.changed(forgetting=forgetting, source=unique_name())
        return commit

    return verdict if draft.store.commit(draft.name, built_on) else None
