"""The short names that code may use without importing them. Run as a program, it prints them with their versions."""

from fermiac.errors import Json

ALIASES = {
    "np": "numpy",
    "scipy": "scipy",
    "sp": "scipy",
    "plt": "matplotlib.pyplot",
    "pd": "pandas",
    "torch": "torch",
    "nn": "torch.nn",
    "F": "torch.nn.functional",
    "jax": "jax",
    "jnp": "jax.numpy",
    "sympy": "sympy",
    "cp": "cvxpy",
    "cvx": "cvxpy",
    "numba": "numba",
    "az": "arviz",
    "sklearn": "sklearn",
    "sm": "statsmodels.api",
    "smf": "statsmodels.formula.api",
    "sns": "seaborn",
    "px": "plotly.express",
    "go": "plotly.graph_objects",
}
DISTRIBUTIONS = {"sklearn": "scikit-learn"}


def import_statement(alias: str) -> str:
    return f"import {alias}" if ALIASES[alias] == alias else f"import {ALIASES[alias]} as {alias}"


def _describe(alias: str) -> Json:
    from importlib.metadata import distributions

    package = ALIASES[alias].partition(".")[0]
    installed = next(iter(distributions(name=DISTRIBUTIONS.get(package, package))), None)
    return {
        "import_statement": import_statement(alias),
        "available": installed is not None,
        "version": installed.version if installed else None,
    }


if __name__ == "__main__":
    import json

    print(json.dumps({alias: _describe(alias) for alias in ALIASES}))
