"""IPython's magics, shell escapes and rich display. IPython loads slowly, so this is imported only when needed."""

import ast
import tempfile
from collections.abc import Callable
from types import ModuleType, SimpleNamespace
from typing import Any

from IPython.core.displaypub import DisplayPublisher
from IPython.core.inputtransformer2 import TransformerManager, leading_empty_lines
from IPython.core.interactiveshell import InteractiveShell
from IPython.core.magic import no_var_expand
from traitlets.config import Config

from fermiac.cells.frontend import Frontend
from fermiac.cells.history import print_history
from fermiac.libraries.packages import is_installer_command, run_installer


def to_python(source: str) -> str:
    transformer = TransformerManager()  # type: ignore[no-untyped-call]
    # Dropping them would shift the user's line numbers.
    transformer.cleanup_transforms.remove(leading_empty_lines)
    return str(transformer.transform_cell(source))


def start_shell(module: ModuleType, prepare: Callable[[ast.Module], object], frontend: Frontend) -> None:
    """`prepare` sees the code inside a magic before it runs."""

    class Publisher(DisplayPublisher):
        def publish(self, data: dict[str, Any], *_args: Any, **_kwargs: Any) -> None:
            frontend.publish(data)

    class Shell(InteractiveShell):
        def showtraceback(self, *_args: Any, **_kwargs: Any) -> None:
            # A magic that only printed its exception would count as a success.
            raise

        def var_expand(self, cmd: str, depth: int = 0, *args: Any, **kwargs: Any) -> Any:
            # Every shell escape passes through here.
            command = super().var_expand(cmd, depth + 1, *args, **kwargs)  # type: ignore[no-untyped-call]
            if not is_installer_command(command):
                return command
            run_installer(command)
            return "true"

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
    shell.display_formatter.ipython_display_formatter.for_type_by_name("matplotlib.figure", "Figure", frontend.show)
    for name in ("exit", "quit"):
        del vars(module)[name]
    for installer in ("pip", "conda", "mamba", "micromamba"):
        shell.register_magic_function(
            lambda line, name=installer: run_installer(f"{name} {line}"), magic_name=installer
        )
    # Expanding its line, which starts with `pip install`, would install already.
    shell.register_magic_function(no_var_expand(lambda line: run_installer(f"uv {line}")), magic_name="uv")
    for name in ("history", "hist"):
        shell.register_magic_function(lambda line: print_history(line, frontend.history()[:-1]), magic_name=name)
    # Figures are always inline.
    shell.register_magic_function(lambda _line: None, magic_name="matplotlib")
