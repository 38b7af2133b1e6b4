"""One chain of nutpie. `native/nutpie/nutpie.cpp` runs this in an interpreter of its own, and is the model.

It starts once for each chain, so it imports only nutpie's compiled core. The package around that needs ArviZ 0.
"""

import sys

PACKAGES = f"{sys.prefix}/lib/python{sys.version_info.major}.{sys.version_info.minor}/site-packages"
sys.path += [PACKAGES, f"{PACKAGES}/nutpie"]

import _lib as nutpie  # noqa: E402
import arro3.core  # noqa: E402, F401 (nutpie imports it at the end, when the caller would have to wait)

# In the order of Stan's own columns.
STATISTICS = ("logp", "mean_tree_accept", "step_size_bar", "depth", "n_steps", "diverging", "energy")
WATCH_MS = 20
# The low-rank metric is cheap up to this many dimensions. Beyond it, warm-up begins with a trial of the diagonal one.
CHEAP_LOW_RANK = 60
TRIAL = {"num_tune": 80, "num_draws": 0, "maxdepth": 6}
MOST_DIAGONAL_STEPS = 26
# Non-centred effects are standardised afresh after each pilot: see `native/nutpie/effects.hpp`.
PILOT = {"num_tune": 30, "num_draws": 0, "maxdepth": 5}
FEWEST_PILOTS, MOST_PILOTS = 2, 8
# Up to this many dimensions, standardised effects keep the diagonal metric only if they are close to independent.
AFFORDABLE_LOW_RANK = 200
MOST_INDEPENDENT_STEPS = 12
SCOUT = {"num_tune": 40, "num_draws": 0, "maxdepth": 4}
SECOND_LOOK = {"num_tune": 100, "num_draws": 0, "maxdepth": 7}

_abandoned: list[object] = []


def _run(
    library: str, seed: int, is_low_rank: bool, options: dict[str, float], stops_at_divergence: bool = False
) -> dict[str, list[float]] | None:
    settings = nutpie.PyNutsSettings.LowRank(seed) if is_low_rank else nutpie.PyNutsSettings.Diag(seed)
    for name, value in {"num_chains": 1, **options}.items():
        setattr(settings, name, value)
    model = nutpie.StanModel(nutpie.StanLibrary(library), {}, {}, {}, seed, str(options["num_tune"]))
    divergence_counts = {"0"}
    template = "{% for chain in chains %}{{ chain.divergences }}{% endfor %}"
    progress = nutpie.ProgressType.template_callback(WATCH_MS, template, 1, divergence_counts.add)
    sampler = nutpie.PySampler.from_stan(settings, 1, model, progress, nutpie.PyStorage.arrow())
    while True:
        try:
            sampler.wait(WATCH_MS / 1000)
        except TimeoutError:
            if stops_at_divergence and len(divergence_counts) > 1:
                # Dropping it would wait for its thread, and the process is about to end.
                _abandoned.append(sampler)
                return None
        else:
            _, (batch,) = sampler.take_results().get_arrow_trace()
            return {name: batch.column(name).to_pylist() for name in STATISTICS}


def _run_briefly(library: str, seed: int, options: dict[str, int]) -> dict[str, list[float]]:
    columns = _run(library, seed, False, {**options})
    assert columns, "only a run that stops at a divergence has none"
    return columns


def _second_half_mean(values: list[float]) -> float:
    half = values[len(values) // 2 :]
    return sum(half) / len(half)


def _pilot(library: str, seed: int, dimension: int) -> float:
    """Runs pilots until one no longer climbs, and returns that one's steps for each iteration."""
    for count in range(1, MOST_PILOTS + 1):
        columns = _run_briefly(library, seed + count, PILOT)
        rise = _second_half_mean(columns["logp"]) - _second_half_mean(columns["logp"][:4])
        # Within the posterior, the log density has a standard deviation near sqrt(dimension / 2).
        if count >= FEWEST_PILOTS and rise < 2 * (dimension / 2) ** 0.5:
            break
    print(f"Standardised the non-centred effects after {count} pilot runs")
    return _second_half_mean(columns["n_steps"])


def _prepare(library: str, seed: int, dimension: int, families: int, warmup: int) -> tuple[bool, int]:
    """Runs the start of the warm-up. Returns whether the rest needs the low-rank metric, and how long the rest is."""
    if families and warmup >= 2 * FEWEST_PILOTS * PILOT["num_tune"]:
        steps = _pilot(library, seed, dimension)
        # Families that share an intercept are correlated in a way that short trajectories do not show.
        is_dependent = families > 1 or steps > MOST_INDEPENDENT_STEPS
        is_low_rank = is_dependent if dimension <= AFFORDABLE_LOW_RANK else steps > MOST_DIAGONAL_STEPS
        return is_low_rank, warmup - FEWEST_PILOTS * PILOT["num_tune"]
    if dimension <= CHEAP_LOW_RANK or warmup <= 2 * TRIAL["num_tune"]:
        return True, warmup
    trial = _run_briefly(library, seed + 1, TRIAL)
    return _second_half_mean(trial["n_steps"]) > MOST_DIAGONAL_STEPS, warmup - TRIAL["num_tune"]


def sample(
    library: str,
    *,
    dimension: int,
    families: int,
    seed: int,
    warmup: int,
    thin: int,
    stops_at_divergence: bool,
    is_low_rank: bool | None = None,
    **options: float,
) -> list[list[float]] | None:
    """The `STATISTICS` of each kept draw, or None if it stopped. `options` has nutpie's own names."""
    if is_low_rank is None:
        is_low_rank, warmup = _prepare(library, seed, dimension, families, warmup)
    print(f"nutpie {nutpie.__version__}, {'low-rank' if is_low_rank else 'diagonal'} metric, {dimension} dimensions")
    columns = _run(library, seed, is_low_rank, {"num_tune": warmup, **options}, stops_at_divergence)
    # Checked again, so that whether the chain stops does not depend on when it was looked at.
    if columns is None or (stops_at_divergence and any(columns["diverging"][warmup:])):
        return None
    # Thinning must not hide a divergence, so each kept draw answers for those dropped after it.
    diverging = columns["diverging"]
    kept = {name: column[warmup::thin] for name, column in columns.items()}
    kept["diverging"] = [any(diverging[at : at + thin]) for at in range(warmup, len(diverging), thin)]
    return list(kept.values())


def scout(library: str, seed: int, is_second_look: bool) -> float:
    """Runs a very short chain in search of another mode, and returns the log density that it reaches."""
    return _run_briefly(library, seed, SECOND_LOOK if is_second_look else SCOUT)["logp"][-1]
