"""Makes the user's own packages importable, and installs more for `%pip`."""

import importlib
import json
import os
import re
import shlex
import site
import subprocess
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fermiac.kernel.channel import Channel

INSTALLER = re.compile(
    r"\s*(?:\S+ -m |uv )?(?:pip3?|uv|conda|mamba|micromamba) +(?:-\S+ +)*(install|uninstall|remove|add)\b(.*)",
    re.DOTALL,
)
# The user's own folder, which pip can fill by itself if the workspace has a network.
INTO_A_FOLDER = re.compile(r" (-t|--target)\b")
UPGRADE_OPTION = re.compile(r"--upgrade|-[qyv]*U[qyv]*")
IGNORED_OPTION = re.compile(r"-[qyv]+|--(quiet|yes|user|verbose|no-cache-dir|break-system-packages)")


def _append_to_variable(name: str, folder: str) -> None:
    os.environ[name] = os.pathsep.join(filter(None, [os.environ.get(name), folder]))


class UserPackages:
    """The node replaces the folder whole at each change, and this process can only read it."""

    def __init__(self) -> None:
        root = os.environ.get("FERMIAC_USER_PACKAGES")
        self._folder = root and os.path.join(root, "site-packages")
        self._seen: tuple[int, int] | None = None
        self.channel: Channel | None = None

    def add_to_path(self) -> None:
        """Puts the user's packages on the path, after the environment's and before those that the operator serves."""
        if self._folder and self._folder not in sys.path:
            sys.path.append(self._folder)
            # For `!python script.py`, and for the programs that packages bring.
            _append_to_variable("PYTHONPATH", self._folder)
            _append_to_variable("PATH", os.path.join(self._folder, "bin"))
        if kernel_packages := os.environ.get("FERMIAC_KERNEL_PACKAGES"):
            site.addsitedir(kernel_packages)

    def notice_changes(self) -> None:
        if not self._folder or not os.access(self._folder, os.F_OK):
            return
        status = os.stat(self._folder)
        if (status.st_ino, status.st_ctime_ns) != self._seen:
            self._seen = (status.st_ino, status.st_ctime_ns)
            importlib.invalidate_caches()
            site.addsitedir(self._folder)


user_packages = UserPackages()


def connect(channel: "Channel") -> None:
    user_packages.channel = channel


def is_installer_command(command: str) -> bool:
    return bool(INSTALLER.match(command)) and not INTO_A_FOLDER.search(command)


def run_installer(command: str) -> None:
    """Runs a line such as `pip install -q rdkit`. The node does the installing, since the sandbox has no network."""
    match = INSTALLER.match(command)
    if not match or not is_installer_command(command):
        # `%pip list`, `%pip show` and the like.
        words = shlex.split(command, comments=True)
        subprocess.run([sys.executable, "-m", "pip", *words[2 if words[1:2] == ["pip"] else 1 :]], check=True)
        return
    if user_packages.channel is None:
        raise RuntimeError("Packages can be installed only from a workspace.")
    words = shlex.split(match[2], comments=True)
    names = [word for word in words if not UPGRADE_OPTION.fullmatch(word) and not IGNORED_OPTION.fullmatch(word)]
    if not names:
        raise ValueError("Name a package, as in %pip install rdkit.")
    request = {
        "packages": names,
        "uninstall": match[1] in ("uninstall", "remove"),
        "upgrade": any(map(UPGRADE_OPTION.fullmatch, words)),
    }
    print(user_packages.channel.ask("install_packages", request=json.dumps(request)))
    user_packages.notice_changes()
