"""Predictive checks on posteriors that are known in closed form."""

import numpy as np
import pytest
from fermiac.workflow.censoring import kaplan_meier
from fermiac.workflow.comparison import Comparison, Rows
from fermiac.workflow.features import Feature
from fermiac.workflow.figure import histogram_edges
from fermiac.workflow.groups import groupings
from fermiac.workflow.misfits import misfits

DRAWS = 1000


def columns_of(**columns):
    return [({"name": name}, np.asarray(values, float)) for name, values in columns.items()]


def check(observed, replicated, **rows):
    comparison = Comparison(np.column_stack([observed, replicated]).astype(float), Rows(**rows))
    return list(misfits(comparison)), comparison.describe()


def regression(random, y, *predictors):
    """Replicates under a normal linear model with the reference prior."""
    design = np.column_stack([np.ones(len(y)), *predictors])
    covariance = np.linalg.inv(design.T @ design)
    fitted = covariance @ design.T @ y
    sigma = np.sqrt(np.sum((y - design @ fitted) ** 2) / random.chisquare(len(y) - len(fitted), DRAWS))
    beta = fitted[:, None] + np.linalg.cholesky(covariance) @ random.normal(size=(len(fitted), DRAWS)) * sigma
    return design @ beta + sigma * random.normal(size=(len(y), DRAWS))


def bystanders(random, n):
    numbers = {f"noise{at}": random.normal(size=n) for at in range(6)}
    return columns_of(**numbers, time=np.arange(n), kind=random.integers(3, size=n), unit=random.integers(25, size=n))


def true_line(random, n):
    x = random.normal(size=n)
    y = x + random.normal(size=n)
    return y, regression(random, y, x), {"columns": columns_of(x=x), "n_parameters": 3}


def true_groups(random, n):
    group = np.arange(n) // 4
    y = random.normal(size=n // 4)[group] + random.normal(size=n)
    effects = np.bincount(group, y)[:, None] / 5 + random.normal(size=(n // 4, DRAWS)) / np.sqrt(5)
    return y, effects[group] + random.normal(size=(n, DRAWS)), {"columns": columns_of(g=group), "n_parameters": n // 4}


def true_shares(random, n):
    group = np.arange(n) % 8
    y = random.random(n) < random.beta(20, 20, 8)[group]
    hits = np.bincount(group, y)[:, None]
    chance = random.beta(20 + hits, 20 + n / 8 - hits, (8, DRAWS))
    return y, random.random((n, DRAWS)) < chance[group], {"columns": columns_of(g=group), "n_parameters": 8}


def true_counts(random, n):
    y = random.poisson(1.5, n)
    return y, random.poisson(random.gamma(y.sum() + 1, 1 / n, DRAWS), (n, DRAWS)), {"columns": [], "n_parameters": 1}


def true_times(random, n):
    times, limits = random.exponential(2, n), random.uniform(0, 4, n)
    y, sides = np.minimum(times, limits), (times > limits).astype(float)
    rate = random.gamma(n - sides.sum() + 1, 1 / y.sum(), DRAWS)
    return y, random.exponential(1 / rate, (n, DRAWS)), {"columns": [], "censored_sides": sides, "n_parameters": 1}


TRUE_MODELS = (true_line, true_groups, true_shares, true_counts, true_times)


def false_alarms(model, seeds, n=120):
    found = []
    for seed in seeds:
        random = np.random.default_rng(seed)
        y, replicated, rows = model(random, n)
        found += check(y, replicated, **(rows | {"columns": rows["columns"] + bystanders(random, n)}))[0][:1]
    return found


def test_at_most_5_of_100_true_models_get_a_misfit():
    found = [each for at, model in enumerate(TRUE_MODELS) for each in false_alarms(model, range(20 * at, 20 * at + 20))]
    assert len(found) <= 5, found


@pytest.mark.parametrize(
    ("effect", "words"),
    [
        (lambda z, noise: 0.4 * z + noise, "Add z to the model"),
        (lambda z, noise: 0.4 * z**2 + noise, "effect of z bend"),
        (lambda z, noise: np.exp(0.4 * z) * noise, "scale depend on z"),
    ],
)
def test_names_the_column_that_the_model_misses(effect, words):
    random = np.random.default_rng(1)
    x, z, noise = random.normal(size=(3, 300))
    y = x + effect(z, noise)
    columns = bystanders(random, 300) + columns_of(x=x, z=z)
    found, fields = check(y, regression(random, y, x), columns=columns, n_parameters=3)
    assert words in found[0]
    assert fields["by"]["column"] == "z"
    assert sum(group["n"] for group in fields["by"]["groups"]) == 300


def test_a_fault_in_all_rows_is_not_blamed_on_a_column():
    random = np.random.default_rng(2)
    y = 0.5 + 3 * random.normal(size=200)
    found, fields = check(y, random.normal(size=(200, DRAWS)), columns=bystanders(random, 200), n_parameters=1)
    assert any("standard deviation" in each for each in found)
    assert fields["by"]["p_value"] > 0.01


def test_finds_runs_in_a_series():
    random = np.random.default_rng(3)
    y = 1.5 * np.sin(np.arange(240) * np.pi / 6) + random.normal(size=240)
    found, _ = check(y, regression(random, y), columns=columns_of(month=np.arange(240)), n_parameters=2)
    assert "neighbours in month" in found[0]


def test_finds_overconfident_chances_in_held_out_rows():
    random = np.random.default_rng(4)
    chance = random.random(400)
    found, fields = check(random.random(400) < 0.3 + 0.4 * chance, random.random((400, DRAWS)) < chance[:, None])
    assert "share of 1 changes with the prediction" in found[0]
    assert fields["calibration"]["1"][-1]["observed"] < 0.8 < fields["calibration"]["1"][-1]["predicted"]


def test_censoring_does_not_hide_a_wrong_shape():
    random = np.random.default_rng(5)
    times = 2 * random.weibull(3, 200)
    y, sides = np.minimum(times, 2.2), (times > 2.2).astype(float)
    replicated = random.exponential(y.sum() / np.sum(sides == 0), (200, DRAWS))
    assert check(y, replicated, censored_sides=sides, n_parameters=1)[0]


def test_kaplan_meier_from_either_side():
    data_sets = np.column_stack([[1.0, 2, 3, 4]] * 2)
    assert kaplan_meier(data_sets, np.array([0.0, 1, 0, 0])).data_sets[:, 0] == pytest.approx([0.75, 0.75, 0.375, 0])
    assert kaplan_meier(data_sets, np.array([0.0, 0, -1, 0])).data_sets[:, 0] == pytest.approx([0.625, 0.25, 0.25, 0])


@pytest.mark.parametrize("observed", [0.0, 0.5, 1.0])
def test_a_statistic_that_never_varies_is_a_spike(observed):
    edges = histogram_edges(np.zeros(DRAWS), observed)
    assert np.diff(edges).max() < np.ptp(edges) / 30


def test_few_replicates_raise_no_more_alarms():
    random = np.random.default_rng(6)
    assert sum(abs(Feature.of(random.normal(size=101)).misfit()) for _ in range(1000)) < 12


def test_groups_keep_missing_cells_and_tell_close_ranges_apart():
    values = np.append(1e6 + np.arange(90) / 100, [np.nan] * 5)
    [groups] = groupings({"name": "x"}, values)
    assert (groups.names[-1], groups.sizes[-1]) == ("(missing)", 5)
    assert len(set(groups.names)) == len(groups.names)
    [days] = groupings({"name": "day", "is_date": True}, np.array([0.0, 31]))
    assert days.names == ["1970-01-01", "1970-02-01"]
