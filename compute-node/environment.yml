# What a compute node runs. Packages from PyPI are in requirements.txt.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - uv
  - bubblewrap # [linux]
  - cmdstan=2.39
  - cmdstanpy=1
  - clangxx=23
  - lld
  - ipython=9
  - pydantic=2
  - docstring_parser
  - numpy=2
  - scipy=1
  - pandas=3
  - pyarrow
  - tabulate
  - matplotlib-base=3
  - sympy=1
  - jax
  - pytorch-cpu=2
  - numba
  - cvxpy=1
  - arviz=1
