"""The few numbers that a report's trace and rank plots need, taken while the draws are in memory."""

import json
import math

import numpy as np

from fermiac.statistics.answers import Fields
from fermiac.statistics.convergence import doubled_ranks
from fermiac.statistics.draws import ChainFiles, Draws, Floats

MOST_CELLS = 8
POINTS_PER_CELL = 800
RANK_BINS = 20


def _cell(name: str, values: Floats, step: int) -> Fields:
    bins = doubled_ranks(values[None])[0] * RANK_BINS // (2 * values.size)
    spread = values.std()
    shown = np.round(values[:, ::step], 2 - math.floor(math.log10(spread))) if spread > 1e-100 else values[:, ::step]
    return {
        "name": name,
        "draws": shown.tolist(),
        "ranks": [np.bincount(b, minlength=RANK_BINS).tolist() for b in bins],
    }


def traces(files: ChainFiles, draws: Draws, candidates: list[int]) -> bytes:
    columns = list(dict.fromkeys(candidates))[:MOST_CELLS]
    step = math.ceil(draws.values[0].size / POINTS_PER_CELL)
    cells = [
        _cell(files.label(column), values, step)
        for column, values in zip(columns, draws.take(columns), strict=True)
        if np.isfinite(values.std())
    ]
    return json.dumps({"version": 1, "step": step, "cells": cells}, separators=(",", ":")).encode()
