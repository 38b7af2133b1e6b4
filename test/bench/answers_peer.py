"""A warm script that answers the same questions with NumPy and ArviZ. Each line of input names a job and a run."""

import io
import json
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from matplotlib.figure import Figure


def read(folder):
    names = ["alpha.1", "alpha.2", "alpha.3", "beta"]
    return pd.concat(pd.read_csv(path, comment="#", usecols=names) for path in Path(folder).glob("samples/*.csv"))


def describe(draws):
    return [draws.mean(), draws.std(ddof=1), *array_stats.eti(draws, 0.9), (draws > 0).mean()]


def expression(draws, _folder):
    return describe((draws["alpha.2"] - draws["alpha.1"]).to_numpy())


def effects(draws, folder):
    data = json.loads(Path(folder, "data.json").read_text())
    alpha = draws[["alpha.1", "alpha.2", "alpha.3"]].to_numpy()[:, np.array(data["tree"]) - 1]
    values = np.quantile(data["x"], [0.05, 0.25, 0.5, 0.75, 0.95])
    means = [(1 / (1 + np.exp(-alpha - draws[["beta"]].to_numpy() * value))).mean(axis=1) for value in values]
    rows = np.array([describe(each) for each in means])
    axes = Figure(figsize=(8, 4.5)).add_subplot()
    axes.fill_between(values, rows[:, 2], rows[:, 3], alpha=0.2)
    axes.plot(values, rows[:, 0], "o-")
    axes.figure.savefig(io.BytesIO(), format="png")
    return [describe(each - means[0]) for each in means[1:]]


held = cache(read)
for line in sys.stdin:
    job, folder, is_held = json.loads(line)
    answer = {"expression": expression, "effects": effects}[job]((held if is_held else read)(folder), folder)
    print(json.dumps(answer), flush=True)
