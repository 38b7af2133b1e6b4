"""The same checks with ArviZ in a warm script. Each line of input names a job and a run folder."""

import io
import sys
from pathlib import Path

import arviz as az
import matplotlib.pyplot as plt
import xarray as xr
from fermiac.statistics.labelled import load_run_folder


def save(plot):
    plot.get_viz("figure").savefig(io.BytesIO(), format="png")
    plt.close("all")


def predictions(folder):
    """No search of columns, and no statistics but the plotted ones: less than check_predictions does."""
    run = load_run_folder(Path(folder))
    save(az.plot_ppc_dist(run))
    save(az.plot_ppc_pit(run))


def priors(folder):
    run = load_run_folder(Path(folder))
    alpha, beta, sigma = (run.posterior[name] for name in ("alpha", "beta", "sigma"))
    run["log_prior"] = xr.Dataset({"all": -(alpha**2) / 50 - beta**2 / 50 - sigma})
    # ArviZ keeps the name alpha for the power.
    run["posterior"] = xr.Dataset({"intercept": alpha, "beta": beta, "sigma": sigma})
    az.psense_summary(run)
    save(az.plot_psense_quantities(run, quantities=["mean"], mcse=False))


for line in sys.stdin:
    job, folder = line.strip().split(" ", 1)
    {"predictions": predictions, "priors": priors}[job](folder)
    print("done", flush=True)
