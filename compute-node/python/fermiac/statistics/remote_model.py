"""The run's model, which the node evaluates for moment matching."""

import base64
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fermiac.statistics.answers import Ask
from fermiac.statistics.draws import Floats
from fermiac.statistics.moment_matching import Sample, Weighted, match_moments


class DeclinedError(Exception):
    """The node will evaluate no more, as when the model is too large."""


class RemoteModel:
    def __init__(self, ask: Ask, row_of_entry: NDArray[np.intp], relative_ess: float) -> None:
        self._ask = ask
        self._row_of_entry = row_of_entry
        self._relative_ess = relative_ess

    def _table(self, **question: object) -> Floats:
        """A row for each point: the log density, then what was asked for."""
        answer = self._ask(question)
        if not answer:
            raise DeclinedError
        return np.frombuffer(base64.b64decode(answer["values"]), "<f8").reshape(-1, answer["width"])

    @cached_property
    def _draws(self) -> Floats:
        return self._table(kind="draws")

    def repair(self, row: int, log_lik: Floats, limit: float) -> Weighted | None:
        entries = np.flatnonzero(self._row_of_entry == row).tolist()

        def evaluate(points: Floats) -> Sample:
            values = base64.b64encode(points.astype("<f8").tobytes()).decode()
            table = self._table(kind="points", values=values, width=points.shape[1], entries=entries)
            return Sample(points, table[:, 0], table[:, 1])

        try:
            draws = Sample(self._draws[:, 1:], self._draws[:, 0], log_lik)
            return match_moments(draws, evaluate, limit, self._relative_ess)
        except DeclinedError:
            return None
