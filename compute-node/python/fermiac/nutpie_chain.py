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


def sample(
    library: str,
    *,
    dimension: int,
    seed: int,
    warmup: int,
    draws: int,
    thin: int,
    low_rank_up_to: float,
    stops_at_divergence: bool,
    **tuning: float,
) -> list[list[float]] | None:
    """The `STATISTICS` of each kept draw, or None if it stopped. `tuning` has nutpie's own names."""
    is_low_rank = dimension <= low_rank_up_to
    print(f"nutpie {nutpie.__version__}, {'low-rank' if is_low_rank else 'diagonal'} metric, {dimension} dimensions")
    settings = nutpie.PyNutsSettings.LowRank(seed) if is_low_rank else nutpie.PyNutsSettings.Diag(seed)
    for name, value in {"num_chains": 1, "num_tune": warmup, "num_draws": draws, **tuning}.items():
        setattr(settings, name, value)
    model = nutpie.StanModel(nutpie.StanLibrary(library), {}, {}, {}, seed)

    counts = {"0"}
    template = "{% for chain in chains %}{{ chain.divergences }}{% endfor %}"
    progress = nutpie.ProgressType.template_callback(WATCH_MS, template, 1, counts.add)
    sampler = nutpie.PySampler.from_stan(settings, 1, model, progress, nutpie.PyStorage.arrow())
    while True:
        try:
            sampler.wait(WATCH_MS / 1000)
            break
        except TimeoutError:
            if stops_at_divergence and len(counts) > 1:
                return None

    _, (batch,) = sampler.take_results().get_arrow_trace()
    columns = {name: batch.column(name).slice(warmup).to_pylist() for name in STATISTICS}
    # Checked again, so that whether the chain stops does not depend on when it was looked at.
    if stops_at_divergence and any(columns["diverging"]):
        return None
    # Thinning must not hide a divergence, so each kept draw answers for those dropped after it.
    diverging = columns["diverging"]
    columns["diverging"] = [any(diverging[at : at + thin]) if at % thin == 0 else False for at in range(draws)]
    return [column[::thin] for column in columns.values()]
