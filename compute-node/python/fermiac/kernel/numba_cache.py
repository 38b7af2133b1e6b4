"""Lets a cell's function say `cache=True`, which Numba refuses for code that has no file."""

import tempfile
from typing import Self


class CellLocator:
    """Each definition gets an empty folder: a cached function would keep the globals of an earlier one."""

    def __init__(self) -> None:
        self._folder = tempfile.mkdtemp(prefix="numba-")

    @classmethod
    def from_function(cls, _function: object, file: str) -> Self | None:
        return cls() if file.startswith("<cell") else None

    def ensure_cache_path(self) -> None:
        pass

    def get_cache_path(self) -> str:
        return self._folder

    def get_source_stamp(self) -> int:
        return 0

    def get_disambiguator(self) -> str:
        return "cell"
