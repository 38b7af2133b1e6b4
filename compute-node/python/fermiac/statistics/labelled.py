"""A run folder as ArviZ data."""

import json
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from arviz_base import from_dict
from numpy.typing import NDArray
from xarray import DataTree

from fermiac.statistics.draws import ChainFiles, Floats

# By variable, the names along each of its indices.
type Labels = dict[str, list[list[str] | None]]

SAMPLE_STATS = {
    "lp__": ("lp", float),
    "accept_stat__": ("acceptance_rate", float),
    "stepsize__": ("step_size", float),
    "treedepth__": ("tree_depth", int),
    "n_leapfrog__": ("n_steps", int),
    "divergent__": ("diverging", bool),
}


def _read_variables(paths: list[Path]) -> dict[str, Floats]:
    """Reads every variable, indexed by chain, draw and its own indices. A tuple or complex one comes cell by cell."""
    with ExitStack() as stack:
        files = ChainFiles([stack.enter_context(path.open("rb")) for path in paths])
        draws = files.read(range(len(files.header)))
    variables: dict[str, Floats] = {}
    for name, columns in files.variables.items():
        values, shape = draws.take(columns), files.shape(name)
        if shape is None:
            variables |= dict(zip(map(files.label, columns), values, strict=True))
        else:
            variables[name] = values.reshape(*reversed(shape), *values.shape[1:]).T.swapaxes(0, 1)
    return variables


def _observed(folder: Path, replicated: dict[str, Floats]) -> dict[str, Floats]:
    """The observed data, under the names of its replicates, as ArviZ needs: `y` or `y_train` goes under `y_rep`."""
    path = folder / "data.json"
    data = json.loads(path.read_bytes()) if replicated and path.exists() else {}
    return {
        name: np.array(data[source])
        for name, values in replicated.items()
        for source in (name.removesuffix("_rep"), name.removesuffix("_rep") + "_train")
        if source in data and np.shape(data[source]) == values.shape[2:]
    }


def _add_labels(run: DataTree, labels: Labels) -> None:
    """The index `alpha_dim_0` gains the coordinate `alpha_label_0`. An index with no level keeps its number."""
    for group in run.children.values():
        for variable, axes in labels.items():
            for at, names in enumerate(axes):
                if names and (size := group.sizes.get(dim := f"{variable}_dim_{at}")):
                    padded = [*names[:size], *map(str, range(len(names) + 1, size + 1))]
                    group.coords[f"{variable}_label_{at}"] = (dim, padded)


def load_run_folder(folder: Path, labels: Labels | None = None) -> DataTree:
    """`log_lik` goes to `log_likelihood` and `*_rep` to `posterior_predictive`. Indices start at 1, as in Stan."""
    paths = sorted((folder / "samples").glob("*.csv"), key=lambda path: (len(path.name), path.name))
    if not paths:
        raise FileNotFoundError(f"The run {folder.name} has no draws.")
    groups: dict[str, dict[str, NDArray[np.generic]]] = {}
    variables = _read_variables(paths)
    replicated = {name: values for name, values in variables.items() if name.endswith("_rep")}
    for name, values in variables.items():
        if name.endswith("__"):
            label, kind = SAMPLE_STATS.get(name, (name.removesuffix("__"), float))
            groups.setdefault("sample_stats", {})[label] = values.astype(kind)
        elif name not in replicated:
            groups.setdefault("log_likelihood" if name == "log_lik" else "posterior", {})[name] = values
    groups["posterior_predictive"] = {**replicated}
    groups["observed_data"] = {**_observed(folder, replicated)}
    found = {group: members for group, members in groups.items() if members}
    run: DataTree = from_dict(found, index_origin=1, check_conventions=False)
    _add_labels(run, labels or {})
    return run
