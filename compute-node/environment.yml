# What a compute node runs. Packages from PyPI are in requirements.txt.
# `npm run pin` solves this list into the exact versions in pins/, which are what is installed.
# [later] marks what is installed in the background, and is followed by its module's name if that differs.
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
  - libblas=*=*openblas # MKL would add 0.7 GB
  - scipy=1
  - pandas=3
  - pyarrow
  - tabulate
  - matplotlib-base=3
  - arviz=1
  - formulaic=1
  - nbformat=5
  - openpyxl=3
  - sympy=1 # [later]
  - jax # [later]
  - pytorch=2=cpu_generic* # [later] torch
  - numba # [later]
  - cvxpy=1 # [later]
  - plotly # [later]
  - scikit-learn=1 # [later] sklearn
  - seaborn-base # [later] seaborn
  - statsmodels # [later]
