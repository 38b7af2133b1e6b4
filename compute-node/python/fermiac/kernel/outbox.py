"""Passes large results to the node as files in a hidden folder of the workspace, emptied before the next call."""

import os
import shutil

FOLDER = ".fermiac"


class Outbox:
    def __init__(self, root: str) -> None:
        self.root = root
        self._count = 1

    def clear(self) -> None:
        if self._count:
            shutil.rmtree(os.path.join(self.root, FOLDER), ignore_errors=True)
            self._count = 0

    def reserve(self, name: str) -> tuple[str, str]:
        """A new path for a file of that name: as the node knows it, and as it is opened here."""
        self._count += 1
        folder = os.path.join(FOLDER, str(self._count))
        os.makedirs(os.path.join(self.root, folder), exist_ok=True)
        return os.path.join(folder, name), os.path.join(self.root, folder, name)

    def add(self, name: str, content: bytes | bytearray | memoryview) -> str:
        relative, path = self.reserve(name)
        with open(path, "wb") as file:
            file.write(content)
        return relative

    def add_file(self, path: str) -> str:
        real = os.path.realpath(path)
        if real.startswith(self.root + os.sep):
            return os.path.relpath(real, self.root)
        relative, copy = self.reserve(os.path.basename(path))
        shutil.copyfile(real, copy)
        return relative
