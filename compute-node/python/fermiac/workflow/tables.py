"""The observed and replicated data within groups of rows."""

from dataclasses import dataclass

import numpy as np

from fermiac.statistics.answers import Fields, statistic
from fermiac.statistics.draws import Floats
from fermiac.workflow.features import Feature
from fermiac.workflow.groups import Groups

MOST_SHOWN = 24


@dataclass
class Row:
    name: str
    size: int
    position: float
    mean: Feature
    # The root mean square distance from each row's prediction.
    rmse: Feature | None


@dataclass
class Table:
    column: str
    # What `mean` is: the mean, or the share of a category.
    quantity: str
    n_groups: int
    # By the number of the group.
    rows: dict[int, Row]
    is_misfit: bool = False

    def describe(self) -> Fields:
        groups = [
            {"group": row.name, "n": row.size, **row.mean.describe()}
            | ({"rmse": row.rmse.describe()} if row.rmse else {})
            for row in self.rows.values()
        ]
        return {"column": self.column, "quantity": self.quantity, "n_groups": self.n_groups, "groups": groups}

    def describe_as_calibration(self) -> list[Fields]:
        return [
            {"predicted": statistic(row.position, 3), "n": row.size, **row.mean.describe()}
            for row in self.rows.values()
        ]


def tabulate(
    groups: Groups, quantity: str, values: Floats, predicted: Floats | None = None, deviations: Floats | None = None
) -> Table:
    """Makes a table of the groups with the largest `deviations`. With `predicted`, its rows have an `rmse`."""
    count = len(groups.names)
    kept = (
        np.arange(count) if deviations is None else np.sort(np.argsort(-np.abs(deviations), kind="stable")[:MOST_SHOWN])
    )
    means = groups.means(values)
    errors = None if predicted is None else np.sqrt(groups.means(np.square(values - predicted[:, None])))
    rows = {
        int(group): Row(
            groups.names[group],
            int(groups.sizes[group]),
            group if groups.positions is None else groups.positions[group],
            Feature.of(means[group]),
            None if errors is None else Feature.of(errors[group]),
        )
        for group in kept[:MOST_SHOWN]
    }
    return Table(groups.column, quantity, count, rows)
