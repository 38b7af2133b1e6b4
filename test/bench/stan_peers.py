"""What a user would write without Fermiac. Prints JSON; the seconds leave out Python's start and imports."""

import json
import sys
import time

import numpy as np
from scipy.special import logsumexp


def nlpd(log_lik):
    return float(-np.mean(logsumexp(log_lik, axis=0) - np.log(len(log_lik))))


def stock(program, data):
    import cmdstanpy

    started = time.perf_counter()
    model = cmdstanpy.CmdStanModel(stan_file=program)
    compiled = time.perf_counter()
    fit = model.sample(data=data, seed=42, chains=4, show_progress=False, output_dir=data + ".draws")
    sampled = time.perf_counter()
    score = nlpd(fit.stan_variable("log_lik"))
    seconds = time.perf_counter() - started
    return {"seconds": seconds, "sampling": sampled - compiled, "nlpd": score, "files": fit.runset.csv_files}


def bare(program, data):
    import stanli

    started = time.perf_counter()
    score = nlpd(stanli.Model(stan_file=program, data=data).sample(seed=42, refresh=0)["log_lik"])
    return {"seconds": time.perf_counter() - started, "nlpd": score}


def ess(*files):
    """The median over the parameters, which varies far less between seeds than the least."""
    import pandas as pd
    from arviz_stats.base import array_stats

    chains = [pd.read_csv(file, comment="#").filter(regex="^(?!log_lik|.*__$)").to_numpy() for file in files]
    return float(np.median(array_stats.ess(np.stack(chains), chain_axis=0, draw_axis=1, method="bulk")))


print(json.dumps({"stock": stock, "bare": bare, "ess": ess}[sys.argv[1]](*sys.argv[2:])))
