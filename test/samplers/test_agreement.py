import numpy as np
import pytest
from fermiac.statistics.attempts import assess_chains
from fermiac.statistics.diagnostics import SAMPLER_COLUMNS
from fermiac.statistics.run import describe_run


def chain(random, centre=0.0, level=0.0, memory=0.0, draws=1000, divergences=0):
    x = random.normal(size=draws)
    for at in range(1, draws):
        x[at] = memory * x[at - 1] + np.sqrt(1 - memory**2) * x[at]
    columns = dict.fromkeys([*SAMPLER_COLUMNS, "n_leapfrog__"], np.ones(draws))
    columns |= {"lp__": level - x**2 / 2, "divergent__": np.arange(draws) < divergences}
    columns |= {"energy__": random.normal(size=draws), "x": centre + x}
    rows = np.column_stack(list(columns.values()))
    return [",".join(columns).encode() + b"\n", *(",".join(map(str, row)).encode() + b"\n" for row in rows)]


def chains(seed, *kinds):
    random = np.random.default_rng(seed)
    return [chain(random, **kind) for kind in kinds]


def outcome(seed, *kinds):
    return assess_chains(chains(seed, *kinds), ["x"], 4).value["outcome"]


def advice(*kinds):
    answer = describe_run(chains(1, *kinds), [], 0, "nuts", ["x"], 10)
    return " ".join(answer.value["sampler_diagnostics"]["flags"])


GOOD = [{}] * 4
OTHER_MODE, MINOR_MODE = {"centre": 12}, {"centre": 12, "level": -200}


@pytest.mark.parametrize("seed", range(3))
def test_an_attempt_is_judged_by_its_own_chains(seed):
    assert outcome(seed, *GOOD) == "converged"
    assert outcome(seed, {}, {}, {}, {"divergences": 1}) == "diverged"
    assert outcome(seed, *[{"memory": 0.97}] * 4) == "too_short"
    assert outcome(seed, {}, {}, {}, OTHER_MODE) == "several_modes"
    assert outcome(seed, {}, {}, {}, MINOR_MODE) == "stuck"


@pytest.mark.parametrize("seed", range(3))
def test_earlier_chains_count_against_it_unless_they_found_no_mass(seed):
    assert outcome(seed, *GOOD, {}, {}, {}, OTHER_MODE) == "disagreed"
    assert outcome(seed, *GOOD, *[{"centre": 0.5}] * 4) == "disagreed"
    assert outcome(seed, *[MINOR_MODE] * 4, {}, *[MINOR_MODE] * 3) == "disagreed"
    assert outcome(seed, *GOOD, {}, {}, {}, MINOR_MODE) == "converged"
    assert outcome(seed, *GOOD, *[{"memory": 0.99}] * 4) == "converged"


def test_the_advice_names_the_cause():
    modes, short = advice({}, {}, OTHER_MODE, OTHER_MODE), advice(*[{"memory": 0.95, "draws": 30}] * 4)
    assert "several modes" in modes
    assert "iter_sampling" not in modes
    assert "Run longer" in short
    assert "modes" not in short
    assert "chain 4 stayed where the density is far lower" in advice({}, {}, {}, MINOR_MODE)
