"""What a user would write without Fermiac. Prints JSON; the seconds leave out Python's start and imports."""

import json
import sys
import time
from pathlib import Path


def bare(program, data):
    """nutpie's low-rank sampler on stanli. The seconds end when it has the draws, before any diagnostics."""
    import arviz
    import nutpie
    import stanli
    from nutpie.compile_stan import CompiledStanModel

    started = time.perf_counter()
    code = Path(program).read_text()
    manifest = {"build_id": stanli.build_id(), "mir": stanli.stan_to_mir(code), "name": "model"}
    library = nutpie._lib.StanLibrary(str(stanli._runtime_lib_path()))
    given = json.dumps({"__stanli": manifest, **json.loads(Path(data).read_text())})
    model = nutpie._lib.StanModel(library, {}, {}, {}, 42, given)
    compiled = CompiledStanModel(dims={}, _coords={}, code=code, data=None, library=library, model=model)
    trace = nutpie.sample(compiled, chains=4, seed=42, progress_bar=False, low_rank_modified_mass_matrix=True)
    seconds = time.perf_counter() - started
    ess, tail, r_hat = (
        [value for each in measure.values() for value in each.values.ravel() if value == value]
        for measure in (arviz.ess(trace), arviz.ess(trace, method="tail"), arviz.rhat(trace))
    )
    converged = max(r_hat) <= 1.01 and min(ess + tail) >= 400 and not trace.sample_stats.diverging.any()
    return {"seconds": seconds, "ess": float(min(ess)), "converged": bool(converged)}


def stock(program, data):
    import cmdstanpy

    started = time.perf_counter()
    model = cmdstanpy.CmdStanModel(stan_file=program)
    compiled = time.perf_counter()
    fit = model.sample(data=data, seed=42, chains=4, show_progress=False, output_dir=data + ".draws")
    ended = time.perf_counter()
    return {"seconds": ended - started, "sampling": ended - compiled, "ess": float(fit.summary()["ESS_bulk"].min())}


print(
    json.dumps([{"bare": bare, "stock": stock}[sys.argv[1]](f"{each}.stan", f"{each}.json") for each in sys.argv[2:]])
)
