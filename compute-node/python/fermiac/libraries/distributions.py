"""The installed packages behind modules."""

import re
import sys
from collections.abc import Iterable
from importlib import metadata

from fermiac.libraries.sources import is_installed


def _canonical(distribution: str) -> str:
    return re.sub(r"[-_.]+", "-", distribution).lower()


def module_of(distribution: str) -> str:
    """What a package is imported as, such as sklearn for scikit-learn."""
    provided = [
        module
        for module, distributions in metadata.packages_distributions().items()
        if _canonical(distribution) in map(_canonical, distributions) and module.isidentifier()
    ]
    alike = distribution.replace("-", "_").lower()
    return min(
        provided,
        key=lambda name: (name.lower() != alike, name.startswith(("_", "test")), name.lower() not in alike, len(name)),
        default=distribution,
    )


def _distribution_of(module: str) -> metadata.Distribution | None:
    top = module.partition(".")[0]
    if top in sys.stdlib_module_names or not is_installed(top):
        return None
    if named := next(iter(metadata.distributions(name=top)), None):
        return named
    listing = re.compile(rf"^{re.escape(top)}[/.]", re.MULTILINE)
    return next((each for each in metadata.distributions() if listing.search(each.read_text("RECORD") or "")), None)


def readme_of(module: str) -> str:
    distribution = _distribution_of(module)
    return (distribution and (distribution.read_text("METADATA") or distribution.read_text("PKG-INFO"))) or ""


def pins_of(modules: Iterable[str]) -> list[str]:
    distributions = filter(None, map(_distribution_of, {module.partition(".")[0] for module in modules}))
    return sorted({f"{each.name}=={each.version}" for each in distributions})
