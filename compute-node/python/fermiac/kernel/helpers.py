"""The functions that every workspace has."""

import importlib
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from fermiac.cells.frontend import Frontend
from fermiac.kernel.channel import Channel
from fermiac.kernel.outbox import Outbox

if TYPE_CHECKING:
    import pandas


def _require(helper: str, *modules: str) -> None:
    """The operator's own Python may lack what Fermiac's has."""
    for module in modules:
        try:
            importlib.import_module(module)
        except ImportError as error:
            message = f"{helper} needs {' and '.join(modules)}, and {module} cannot be imported in this Python: {error}"
            raise ModuleNotFoundError(message, name=module) from None


def _with_text_levels(table: "pandas.DataFrame") -> "pandas.DataFrame":
    """Turns the levels of categoricals into text where Parquet would otherwise lose their order."""
    import pandas

    for at, kind in enumerate(table.dtypes):
        if not isinstance(kind, pandas.CategoricalDtype):
            continue
        levels = kind.categories
        if isinstance(levels, pandas.IntervalIndex) or (kind.ordered and not levels.is_monotonic_increasing):
            table.isetitem(at, table.iloc[:, at].cat.rename_categories(str).array)
    return table


def create_helpers(channel: Channel, outbox: Outbox, frontend: Frontend) -> dict[str, Callable[..., Any]]:
    def load_dataset(name: str) -> "pandas.DataFrame":
        """The training rows of a dataset."""
        _require("load_dataset", "pandas", "pyarrow")
        from pyarrow import parquet

        # Before version 3, pandas' own reader cannot be asked for dates as timestamps.
        path = channel.ask("load_dataset", dataset=str(name))
        table = parquet.ParquetFile(path).read()  # type: ignore[no-untyped-call]
        return cast("pandas.DataFrame", table.to_pandas(date_as_object=False))

    def save_dataset(name: str, df: "pandas.DataFrame", response: str | Iterable[str] | None = None) -> str:
        """Stores a table as the dataset `_uploaded/name`, and returns that name. A named index becomes columns.

        `response` names the column or columns to model. The notes of a dataset that it replaces are kept.
        """
        _require("save_dataset", "pandas", "pyarrow")
        import pandas

        table = pandas.DataFrame(df)
        if any(level is not None for level in table.index.names):
            table = table.reset_index()
        relative, path = outbox.reserve("train.parquet")
        _with_text_levels(table.rename(columns=str)).to_parquet(path, engine="pyarrow", index=False)
        responses = None if response is None else [response] if isinstance(response, str) else list(map(str, response))
        saved = json.loads(
            channel.ask("save_dataset", dataset=str(name), file=relative, responses=json.dumps(responses))
        )
        if saved["message"]:
            print(saved["message"])
        return str(saved["dataset"])

    def load_run(run_id: str) -> Any:
        """The draws of a run, as labelled ArviZ data."""
        _require("load_run", "arviz_base")
        from fermiac.statistics.labelled import load_run_folder

        run = json.loads(channel.ask("load_run", run=str(run_id)))
        return load_run_folder(Path(run["folder"]), run["labels"])

    def display(*values: object) -> None:
        """Shows images and figures as such, and prints anything else."""
        for value in values:
            if not frontend.show(value):
                print(frontend.describe(value))

    return {helper.__name__: helper for helper in (load_dataset, save_dataset, load_run, display)}
