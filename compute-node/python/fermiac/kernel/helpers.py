"""The functions that every workspace has."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fermiac.cells.frontend import Frontend
from fermiac.kernel.channel import Channel
from fermiac.kernel.outbox import Outbox

if TYPE_CHECKING:
    import pandas


def create_helpers(channel: Channel, outbox: Outbox, frontend: Frontend) -> dict[str, Callable[..., Any]]:
    def load_dataset(name: str) -> "pandas.DataFrame":
        """The training rows of a dataset."""
        import pandas

        return pandas.read_parquet(channel.ask("load_dataset", dataset=str(name)))

    def save_dataset(name: str, df: "pandas.DataFrame") -> str:
        """Stores a table as the dataset `_uploaded/name`, and returns that name. A named index becomes columns."""
        import pandas

        table = pandas.DataFrame(df)
        if any(level is not None for level in table.index.names):
            table = table.reset_index()
        relative, path = outbox.reserve("train.parquet")
        table.rename(columns=str).to_parquet(path, index=False)
        return channel.ask("save_dataset", dataset=str(name), file=relative)

    def load_run(run_id: str) -> Any:
        """The draws of a run, as labelled ArviZ data."""
        from fermiac.statistics.labelled import load_run_folder

        return load_run_folder(Path(channel.ask("load_run", run=str(run_id))))

    def display(*values: object) -> None:
        """Shows images and figures as such, and prints anything else."""
        for value in values:
            if not frontend.show(value):
                print(frontend.describe(value))

    return {helper.__name__: helper for helper in (load_dataset, save_dataset, load_run, display)}
