"""Everything that a predictive check finds when it has observed data."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from fermiac.errors import shorten
from fermiac.statistics.answers import Fields
from fermiac.statistics.draws import Floats
from fermiac.workflow.censoring import Survival, impute_censored, kaplan_meier, replicates_are_censored
from fermiac.workflow.features import Feature, Ranks, statistics
from fermiac.workflow.groups import LONGEST_NAME, Column, Groups, groupings, ranges
from fermiac.workflow.patterns import Pattern, Residuals, set_p_values_and_sort
from fermiac.workflow.tables import Table, tabulate

MOST_CATEGORIES = 10
MOST_PATTERNS = 3
RANGES_FOR_A_CATEGORY = 4
PREDICTION = "the prediction"


@dataclass
class Rows:
    """What is known of the rows, besides their values."""

    columns: list[tuple[Column, Floats]] = field(default_factory=list)
    # True if the caller named the one column, so that no search chose it.
    is_chosen: bool = False
    censored_sides: Floats | None = None
    # For a categorical outcome, the name of each code that has one.
    categories: dict[float, str] | None = None
    # How many parameters were fitted to these rows: 0 if they were held out.
    n_parameters: int = 0


def _categories(data_sets: Floats, named: dict[float, str] | None) -> dict[str, float]:
    """The code of each of the commonest categories, by name. Empty unless the outcome is binary or categorical."""
    if named is None and not np.all((data_sets == 0) | (data_sets == 1)):
        return {}
    codes, counts = np.unique(data_sets[:, :50], return_counts=True)
    kept = np.sort(codes[np.argsort(-counts, kind="stable")[:MOST_CATEGORIES]])
    return {
        f'"{shorten(named[code], LONGEST_NAME)}"' if named and code in named else f"{code:g}": code for code in kept
    }


class Comparison:
    def __init__(self, data_sets: Floats, rows: Rows) -> None:
        self.survival: Survival | None = None
        sides = rows.censored_sides
        self.n_censored = 0 if sides is None else int(np.count_nonzero(sides))
        if sides is not None and self.n_censored > 0 and not replicates_are_censored(data_sets, sides):
            self.survival = kaplan_meier(data_sets, sides)
            impute_censored(data_sets, sides)
        self.data_sets = data_sets
        self.leverage = rows.n_parameters / len(data_sets)
        # With this many parameters, even a true model's residuals show that it was fitted to these rows.
        self.is_flexible = rows.n_parameters**2 > len(data_sets)
        self.features = {name: Feature.of(values) for name, values in statistics(data_sets).items()}
        self.ranks = Ranks(data_sets)
        self._codes = _categories(data_sets, rows.categories)
        self.shares = {name: Feature.of(np.mean(data_sets == code, axis=0)) for name, code in self._codes.items()}
        self.calibration: dict[str, Table] = {}

        self.n_columns = len(rows.columns)
        patterns = set_p_values_and_sort(list(self._search(rows)))
        strongest = {each.groups.column: each for each in reversed(patterns)}
        misfits = [each for each in patterns if each.is_misfit and strongest[each.groups.column] is each]
        self.misfits = [(each, self._tabulate(each)) for each in misfits[:MOST_PATTERNS]]
        for each in patterns:
            if each.is_misfit and each.groups.column == PREDICTION and each.score in self.calibration:
                self.calibration[each.score].is_misfit = True
        self.worst = next((each for each in patterns if each.groups.column != PREDICTION), None)
        self.by = self._tabulate(self.worst) if self.worst else None

    def _scores(self) -> Iterator[tuple[Residuals, Groups]]:
        """Each kind of residual, with the rows grouped by what is predicted for them."""
        if not self._codes:
            self._predicted = np.median(self.data_sets[:, :201], axis=1)
            predicted = ranges({"name": PREDICTION}, self.data_sets.mean(axis=1))
            yield Residuals("mean", self.ranks.centred), predicted
            yield Residuals("spread", np.square(self.ranks.centred)), predicted
            return
        is_binary = len(self._codes) <= 2
        for name in list(self._codes)[-1 if is_binary else 0 :]:
            hits = (self.data_sets == self._codes[name]).astype(np.float32)
            chance = hits.mean(axis=1)
            predicted = ranges({"name": PREDICTION}, chance.astype(float), 10 if is_binary else RANGES_FOR_A_CATEGORY)
            self.calibration[name] = tabulate(predicted, f"share of {name}", hits.astype(float))
            yield Residuals(name, hits - chance[:, None]), predicted

    def _search(self, rows: Rows) -> Iterator[Pattern]:
        every = [(groups, values) for column, values in rows.columns for groups in groupings(column, values)]
        in_order = (groups for groups, values in every if groups.positions is not None and np.all(np.diff(values) > 0))
        series = next(in_order, None)
        for residuals, predicted in self._scores():
            for groups, _ in every:
                yield from residuals.patterns(groups)
                if len(groups.names) == 1 and rows.is_chosen:
                    yield Pattern(groups, residuals.name, "differences", np.zeros(self.data_sets.shape[1]), np.zeros(1))
            if series and residuals.name != "spread":
                yield residuals.runs(series)
            # Priors shrink fitted values, so that even a true model's residuals rise with them.
            is_fitted = rows.n_parameters > 0 and residuals.name != "spread"
            if not self.is_flexible:
                yield from residuals.patterns(predicted, ignores_trend=is_fitted)

    def _tabulate(self, pattern: Pattern) -> Table:
        groups, deviations = pattern.groups, pattern.deviations
        if self._codes:
            hits = (self.data_sets == self._codes[pattern.score]).astype(float)
            table = tabulate(groups, f"share of {pattern.score}", hits, None, deviations)
        else:
            table = tabulate(groups, "mean", self.data_sets, self._predicted, deviations)
        table.is_misfit = pattern.is_misfit
        return table

    def describe(self) -> Fields:
        ranks = self.ranks
        fields: Fields = {
            "coverage": {f"{level}%": feature.describe() for level, feature in ranks.coverage.items()},
            "pit": {
                "share_by_tenth": [round(each.observed or 0, 3) for each in ranks.bins],
                "p_value": round(ranks.unevenness.p_value(), 3),
            },
        }
        if self.worst and self.by:
            fields["by"] = {**self.by.describe(), "p_value": round(self.worst.p_value, 3), "n_columns": self.n_columns}
        if self._codes:
            fields["categories"] = {name.strip('"'): feature.describe() for name, feature in self.shares.items()}
            fields["calibration"] = {
                name.strip('"'): table.describe_as_calibration() for name, table in self.calibration.items()
            }
        if self.survival:
            fields["censoring"] = {"n_censored": self.n_censored, "kaplan_meier": self.survival.describe()}
        return fields
