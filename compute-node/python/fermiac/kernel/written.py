"""Finds the files that a call wrote."""

import ctypes
import importlib
import os
import select
from collections import deque
from contextlib import suppress
from itertools import islice

MOST_ENTRIES = 50_000
# IN_MODIFY, IN_CLOSE_WRITE, IN_MOVED_TO and IN_CREATE.
WRITE_EVENTS = 0x2 | 0x8 | 0x80 | 0x100

libc = ctypes.CDLL(None)


class WrittenFiles:
    """Compares listings of the workspace. Where there is inotify, a call that wrote nothing costs no listing."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._events: int = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC) if hasattr(libc, "inotify_init1") else -1
        self._is_watched = False
        self._known = self._list()

    def take_changed(self) -> list[str]:
        if self._is_watched and not self._take_events():
            return []
        before, self._known = self._known, self._list()
        # One of them may be a module.
        importlib.invalidate_caches()
        return [path for path, version in self._known.items() if before.get(path) != version]

    def _take_events(self) -> bool:
        try:
            # Room for a full queue.
            return bool(os.read(self._events, 1 << 22)) if select.select([self._events], [], [], 0)[0] else False
        except OSError:
            # The code closed the descriptor.
            self._events = -1
            return True

    def _list(self) -> dict[str, tuple[int, int]]:
        """Shallow files first; hidden ones and links are left out."""
        versions: dict[str, tuple[int, int]] = {}
        folders, seen = deque([self._root]), 0
        self._is_watched = self._events >= 0
        while folders and seen < MOST_ENTRIES:
            folder = folders.popleft()
            if self._is_watched and libc.inotify_add_watch(self._events, os.fsencode(folder), WRITE_EVENTS) < 0:
                self._is_watched = False
            with suppress(OSError), os.scandir(folder) as entries:
                for entry in islice(entries, MOST_ENTRIES - seen):
                    seen += 1
                    if entry.name.startswith((".", "__pycache__")):
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
                    elif entry.is_file(follow_symlinks=False):
                        status = entry.stat()
                        versions[entry.path[len(self._root) + 1 :]] = (status.st_mtime_ns, status.st_size)
        return versions
