import numpy as np
import pytest
from arviz_stats.base.array import array_stats
from fermiac.statistics.convergence import convergence, doubled_ranks
from scipy.stats import rankdata


@pytest.mark.parametrize("seed", range(10))
def test_ranks_share_ties_as_scipy_does(seed):
    values = np.random.default_rng(seed).integers(0, 6, size=(3, 2, 9)).astype(float)
    expected = rankdata(values.reshape(3, -1), axis=1).reshape(values.shape)
    np.testing.assert_array_equal(doubled_ranks(values) / 2 + 1, expected)


@pytest.mark.parametrize("seed", range(5))
def test_r_hat_and_ess_are_those_of_arviz(seed):
    random = np.random.default_rng(seed)
    values = random.standard_t(3, size=(4, 4, 200)) + random.normal(size=(4, 4, 1)) / 4
    measured = convergence(values)
    np.testing.assert_allclose(measured.r_hat, array_stats.rhat(values))
    np.testing.assert_allclose(measured.ess_bulk, array_stats.ess(values, method="bulk"))


def test_a_cell_with_an_infinite_draw_has_no_measures():
    values = np.random.default_rng(0).normal(size=(2, 2, 50))
    values[0, 1, 7] = np.inf
    assert np.isnan(convergence(values).r_hat).tolist() == [True, False]
