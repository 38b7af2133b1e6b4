"""IPython's magics, shell escapes and rich display. It is slow to import, so only code that uses it pays."""

import ast
import base64
import re
import tempfile
from collections.abc import Callable
from types import ModuleType, SimpleNamespace
from typing import Any

from IPython.core.displaypub import DisplayPublisher
from IPython.core.inputtransformer2 import TransformerManager, leading_empty_lines
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from fermiac.errors import HOW_TO_INSTALL

INSTALLS = re.compile(r"\s*(?:\S+ -m |uv )?(?:pip3?|conda|mamba) +(?:-\S+ +)*install\b(?!.* (?:-t|--target)\b)")


def to_python(source: str) -> str:
    transformer = TransformerManager()  # type: ignore[no-untyped-call]
    # Dropping them would shift the user's line numbers.
    transformer.cleanup_transforms.remove(leading_empty_lines)
    return str(transformer.transform_cell(source))


def _refuse_to_install(_line: str) -> None:
    raise RuntimeError(HOW_TO_INSTALL)


def start_shell(module: ModuleType, prepare: Callable[[ast.Module], object], show: Callable[[object], bool]) -> None:
    """`prepare` sees the code inside a magic before it runs, and `show` takes images."""

    class Publisher(DisplayPublisher):
        def publish(self, data: dict[str, Any], *_args: Any, **_kwargs: Any) -> None:
            image = data.get("image/png") or data.get("image/jpeg")
            if not show(base64.b64decode(image) if isinstance(image, str) else image):
                print(data.get("text/markdown") or data.get("text/plain", ""))

    class Shell(InteractiveShell):
        def showtraceback(self, *_args: Any, **_kwargs: Any) -> None:
            # A magic that only printed its exception would count as a success.
            raise

        def var_expand(self, cmd: str, depth: int = 0, *args: Any, **kwargs: Any) -> Any:
            # Every shell escape passes through here.
            if INSTALLS.match(cmd):
                _refuse_to_install(cmd)
            return super().var_expand(cmd, depth + 1, *args, **kwargs)  # type: ignore[no-untyped-call]

        def init_sys_modules(self) -> None:
            pass

    def visit(tree: ast.Module) -> ast.Module:
        prepare(tree)
        return tree

    shell: Any = Shell.instance(
        config=Config(HistoryManager={"enabled": False}),
        user_module=module,
        ipython_dir=tempfile.mkdtemp(),
        display_pub_class=Publisher,
        colors="nocolor",
        display_page=True,
    )
    shell.system = shell.system_raw
    shell.ast_transformers.append(SimpleNamespace(visit=visit))
    shell.display_formatter.ipython_display_formatter.for_type_by_name("matplotlib.figure", "Figure", show)
    for name in ("exit", "quit"):
        del vars(module)[name]
    for installer in ("pip", "conda", "mamba", "micromamba", "uv"):
        shell.register_magic_function(_refuse_to_install, magic_name=installer)
    # Figures are always inline.
    shell.register_magic_function(lambda _line: None, magic_name="matplotlib")
