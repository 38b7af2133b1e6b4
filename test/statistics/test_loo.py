import arviz_stats as az
import numpy as np
import pytest
import xarray as xr
from arviz_base import from_dict
from fermiac.statistics import importance
from fermiac.statistics.loo import leave_one_out
from fermiac.statistics.moment_matching import Sample, match_moments
from scipy import stats

# A normal with an unknown mean and scale, a flat prior on the mean and the log scale, and one outlier.
Y = np.append(np.random.default_rng(1).normal(size=29), 20)


def log_lik_at(points):
    return stats.norm.logpdf(Y, points[..., :1], np.exp(points[..., 1:]))


def exact_draws(seed):
    random = np.random.default_rng(seed)
    scale = np.sqrt((len(Y) - 1) * Y.var(ddof=1) / random.chisquare(len(Y) - 1, 4000))
    return np.column_stack([random.normal(Y.mean(), scale / np.sqrt(len(Y))), np.log(scale)])


def exact_loo(row):
    rest = np.delete(Y, row)
    return stats.t.logpdf(Y[row], len(rest) - 1, rest.mean(), rest.std(ddof=1) * np.sqrt(1 + 1 / len(rest)))


def loo_of(points, *, repaired):
    def repair(row, _, limit):
        def evaluate(moved):
            log_lik = log_lik_at(moved)
            return Sample(moved, log_lik.sum(axis=1), log_lik[:, row])

        return match_moments(evaluate(points), evaluate, limit, 1.0)

    log_lik = log_lik_at(points).T.reshape(len(Y), 4, -1)
    return leave_one_out(log_lik, np.arange(len(Y)), 1.0, repair=repair if repaired else None)


@pytest.mark.parametrize("seed", range(4))
def test_moment_matching_repairs_an_outlier_to_its_closed_form(seed):
    plain, repaired = (loo_of(exact_draws(seed), repaired=each) for each in (False, True))
    assert plain.fields["n_high_k"] == 1
    assert plain.by_row[-1] > exact_loo(29) + 5
    assert (repaired.fields["n_high_k"], repaired.fields["n_moment_matched"], repaired.flag) == (0, 1, None)
    assert repaired.by_row == pytest.approx([exact_loo(row) for row in range(len(Y))], abs=0.6)


def test_moment_matching_agrees_with_arviz_on_the_same_draws():
    points = exact_draws(0)
    upars = xr.DataArray(points.reshape(4, -1, 2), dims=["chain", "draw", "upars_dim"])
    groups = {"posterior": {"mu": upars.values[..., 0]}, "log_likelihood": {"y": log_lik_at(upars.values)}}
    data = from_dict(groups)

    def table(moved):
        values = log_lik_at(moved.transpose("chain", "draw", ...).values)
        return xr.DataArray(values, dims=["chain", "draw", "row"])

    theirs = az.loo_moment_match(
        data,
        az.loo(data, pointwise=True, reff=1.0),
        log_prob_upars_fn=lambda moved: table(moved).sum("row"),
        log_lik_i_upars_fn=lambda moved, row: table(moved).isel(row=row),
        upars=upars,
        reff=1.0,
    )
    ours = loo_of(points, repaired=True).by_row
    assert ours[:-1] == pytest.approx(theirs.elpd_i.values[:-1], abs=1e-8)
    assert ours[-1] == pytest.approx(theirs.elpd_i.values[-1], abs=0.6)


def test_weights_are_the_same_whichever_sign_arviz_takes(monkeypatch):
    log_ratios = np.random.default_rng(0).normal(size=1000)
    expected, _ = importance.smooth(log_ratios, 1.0)
    assert np.corrcoef(expected, log_ratios)[0, 1] > 0.99
    psislw = importance.estimators.psislw
    monkeypatch.setattr(importance.estimators, "psislw", lambda values, **more: psislw(-values, **more))
    monkeypatch.setattr(importance, "PSISLW_SIGN", importance.psislw_sign())
    assert importance.smooth(log_ratios, 1.0)[0] == pytest.approx(expected)


def test_a_repaired_score_is_right_to_within_its_monte_carlo_error():
    scores = [loo_of(exact_draws(seed), repaired=True).fields for seed in range(12)]
    repaired = [each for each in scores if each["n_high_k"] == 0]
    assert len(repaired) >= 10
    exact = sum(map(exact_loo, range(len(Y))))
    errors = np.array([(each["elpd"] - exact) / each["mcse"] for each in repaired])
    assert 1 / 2 < np.sqrt(np.mean(errors**2)) < 2
