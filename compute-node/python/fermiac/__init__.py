"""The Python side of a Fermiac compute node."""

__all__ = ["PythonExecutor"]


def __getattr__(name: str) -> object:
    # Every worker imports this package, and most need none of it.
    if name == "PythonExecutor":
        from fermiac.executor import PythonExecutor

        return PythonExecutor
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
