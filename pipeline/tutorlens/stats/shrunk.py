"""A shrunken regression, which predicts new rows better than selection does on few rows.

It averages two ridge regressions: one of all the candidates, which suits parameters that share
their signal, and one of those that stepwise selects, which suits a few strong ones. In both, a
weight may only have the sign of its candidate's own correlation with the target. Penalties and
shares follow from the marginal likelihood, since tuning by cross-validation is noisy on few rows.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import nnls
from scipy.special import betaln, expit, logsumexp, softmax

from tutorlens.stats.distributions import Codes, Flags, Floats
from tutorlens.stats.stepwise import PERFECT_FIT, Problems, Rules, Selection, select

# Ratios of signal to noise, in doublings from ½. That is a penalty of twice the number of
# predictors, which holds until the data speak against it.
_DOUBLINGS = np.arange(-3, 14)
_SIGNALS = 0.5 * 2.0**_DOUBLINGS
# The prior's SD, in doublings. Selected predictors are more often strong.
_SPREAD_OF_ALL, _SPREAD_OF_SELECTED = 1.5, 3.0
# Neither model is true, so the log odds count by half. The selected set also stands for the many
# that fit nearly as well, and so has a head start.
_TRUST, _HEAD_START = 0.5, 1.8
_LEAST_SHARE = 0.05


def fit_by_method(problems: Problems, rules: Rules) -> Selection:
    """Each problem's model by `rules.method`, which may be `shrunk`.

    Stepwise would give the first of these two candidates .5, and the second nothing:

    >>> among = np.array([[[1, 0.8], [0.8, 1]]])
    >>> problems = Problems(np.array([20]), among, np.array([[0.5, 0.5]]))
    >>> fit_by_method(problems, Rules(method="shrunk")).betas.round(2)
    array([[0.37, 0.09]])
    """
    if rules.method != "shrunk":
        return select(problems, rules)
    stepwise = select(problems, replace(rules, method="stepwise"))
    if rules.forced == problems.with_target.shape[1]:
        return stepwise
    return _shrunk(problems, rules, stepwise.inside)


def _shrunk(problems: Problems, rules: Rules, selected: Flags) -> Selection:
    """The forced predictors are not penalised: they are taken out first, and refitted last."""
    k, among, with_target = rules.forced, problems.among, problems.with_target
    inverse = np.linalg.pinv(among[:, :k, :k], rcond=1e-10, hermitian=True)
    of_candidates = inverse @ among[:, :k, k:]
    of_target = np.matvec(inverse, with_target[:, :k])
    left = among[:, k:, k:] - among[:, k:, :k] @ of_candidates
    tolerances = np.einsum("mpp->mp", left)
    usable = tolerances >= rules.tolerance
    scale = usable / np.sqrt(np.maximum(tolerances, rules.tolerance))
    target_sd = np.sqrt(np.maximum(1 - np.vecdot(of_target, with_target[:, :k]), PERFECT_FIT))
    covariances = with_target[:, k:] - np.matvec(among[:, k:, :k], of_target)
    partial = Problems(
        rows=problems.rows - k,
        among=left * scale[:, :, None] * scale[:, None, :],
        with_target=covariances * scale / target_sd[:, None],
    )
    slopes = _averaged(partial, usable, selected[:, k:]) * scale * target_sd[:, None]
    betas = np.hstack([of_target - np.matvec(of_candidates, slopes), slopes])
    r2 = np.vecdot(betas, 2 * with_target - np.matvec(among, betas))
    return Selection(np.hstack([selected[:, :k], slopes != 0]), betas, np.clip(r2, 0, 1), [])


def _averaged(problems: Problems, usable: Flags, selected: Flags) -> Floats:
    offered, chosen = usable.sum(axis=1), selected.sum(axis=1)
    of_all = _Ridge.prepare(problems, usable, _SPREAD_OF_ALL)
    of_selected = _Ridge.prepare(problems, selected, _SPREAD_OF_SELECTED)
    # The selected set is the best of all the sets of its size.
    log_sets = -np.log(offered + 1) - betaln(offered - chosen + 1, chosen + 1)
    share = expit(_TRUST * (of_selected.evidence - log_sets - of_all.evidence + _HEAD_START))
    share = np.where(np.minimum(share, 1 - share) < _LEAST_SHARE, share.round(), share)
    betas = np.zeros(selected.shape)
    for ridge, weight in ((of_selected, share), (of_all, 1 - share)):
        for problem in np.flatnonzero(weight).tolist():
            betas[problem, ridge.members[problem]] += weight[problem] * ridge.solve(problem)
    return betas


@dataclass(frozen=True)
class _Ridge:
    """Ridge regressions on each problem's `members`, in the axes of their correlations.

    `evidence` is the log of the marginal likelihood, against that of no effect. A problem with
    fewer members than another is padded with predictors whose correlations are 0.
    """

    members: Codes
    signs: Floats
    axes: Floats
    lengths: Floats
    targets: Floats
    evidence: Floats

    @classmethod
    def prepare(cls, problems: Problems, inside: Flags, spread: float) -> _Ridge:
        """`inside` has one row, which holds for every problem, or a row for each."""
        count, sizes = len(problems.rows), inside.sum(axis=1)
        members = np.argsort(~inside, axis=1, kind="stable")[:, : max(sizes.max(), 1)]
        real = np.take_along_axis(inside, members, axis=1)
        each = np.arange(len(problems.among))[:, None, None]
        among = problems.among[each, members[:, :, None], members[:, None, :]]
        variances, axes = np.linalg.eigh(among * real[:, :, None] * real[:, None, :])
        variances = np.maximum(variances, 0)
        correlations = np.take_along_axis(problems.with_target, members, axis=1) * real
        along = np.vecmat(correlations, axes)

        df = np.maximum(problems.rows - 1, 1)[:, None]
        penalties = np.maximum(sizes, 1)[:, None] / _SIGNALS / df
        padded = variances[:, None, :] + penalties[:, :, None]
        unexplained = np.maximum(1 - np.matvec(1 / padded, along**2), PERFECT_FIT)
        complexity = np.log(padded / penalties[:, :, None]).sum(axis=2)
        prior = -((_DOUBLINGS / spread) ** 2) / 2
        evidence = prior - logsumexp(prior) - (complexity + df * np.log(unexplained)) / 2
        penalty = np.exp(np.vecdot(softmax(evidence, axis=1), np.log(penalties)))
        lengths = np.sqrt(variances + penalty[:, None])
        return cls(
            members=np.broadcast_to(members, correlations.shape),
            signs=np.sign(correlations),
            axes=np.broadcast_to(axes, (count, *axes.shape[1:])),
            lengths=lengths,
            targets=along / lengths,
            evidence=logsumexp(evidence, axis=1),
        )

    def solve(self, problem: int) -> Floats:
        """The weights, each of which is 0 or has the sign of its own correlation."""
        signs = self.signs[problem]
        matrix = self.lengths[problem, :, None] * self.axes[problem].T * signs
        return np.asarray(signs * nnls(matrix, self.targets[problem], maxiter=50 * len(signs))[0])
