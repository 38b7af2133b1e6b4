"""What a user would write without Fermiac. Prints JSON; the seconds leave out Python's start and imports."""

import json
import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from scipy.special import logsumexp


def nlpd(log_lik):
    return float(-np.mean(logsumexp(log_lik, axis=0) - np.log(len(log_lik))))


def build(program):
    """The CPU seconds of a stock build. It has one thread, so alone it would take at least as long."""
    import cmdstanpy

    before = os.times()
    cmdstanpy.compile_stan_file(program)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def stock(*paths):
    """For each program and its data. The builds share the cores, and each fit has them all."""
    import cmdstanpy

    with ProcessPoolExecutor(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else None) as pool:
        builds = list(pool.map(build, paths[::2]))
    results = []
    for program, data, building in zip(paths[::2], paths[1::2], builds, strict=True):
        model = cmdstanpy.CmdStanModel(exe_file=program.removesuffix(".stan"))
        started = time.perf_counter()
        fit = model.sample(data=data, seed=42, chains=4, show_progress=False, output_dir=data + ".draws")
        sampling = time.perf_counter() - started
        score = nlpd(fit.stan_variable("log_lik"))
        seconds = building + time.perf_counter() - started
        results.append({"seconds": seconds, "sampling": sampling, "nlpd": score, "files": fit.runset.csv_files})
    return results


def bare(*paths):
    """None for a program that stanli alone cannot score."""
    import stanli

    def run(program, data):
        started = time.perf_counter()
        try:
            score = nlpd(stanli.Model(stan_file=program, data=data).sample(seed=42, refresh=0)["log_lik"])
        except Exception:
            return None
        return {"seconds": time.perf_counter() - started, "nlpd": score} if np.isfinite(score) else None

    return list(map(run, paths[::2], paths[1::2]))


def ess(*files):
    """The median over the parameters, which varies far less between seeds than the least."""
    import pandas as pd
    from arviz_stats.base import array_stats

    chains = [pd.read_csv(file, comment="#").filter(regex="^(?!log_lik|.*__$)").to_numpy() for file in files]
    return float(np.median(array_stats.ess(np.stack(chains), chain_axis=0, draw_axis=1, method="bulk")))


if __name__ == "__main__":
    print(json.dumps({"stock": stock, "bare": bare, "ess": ess}[sys.argv[1]](*sys.argv[2:])))
