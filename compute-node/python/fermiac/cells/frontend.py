"""What a cell needs of whatever shows its results."""

from fermiac.errors import Json


class Frontend:
    """The plain-text frontend. A workspace's kernel uses the richer `KernelFrontend`."""

    def show(self, value: object) -> bool:
        """Shows the value as an image if it is one, and returns whether it was."""
        return False

    def describe(self, value: object) -> str:
        return repr(value)

    def publish(self, bundle: Json) -> None:
        """Shows what IPython's `display` was given: one value, in a form for each MIME type."""
        print(bundle.get("text/markdown") or bundle.get("text/plain", ""))

    def begin_imports(self, modified_code: str) -> None:
        pass

    def end_imports(self) -> None:
        pass

    def history(self) -> list[str]:
        """The code of every cell so far, the running one last."""
        return []
