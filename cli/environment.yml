# Installed only when the Node.js that starts Fermiac is older than this one.
channels:
  - conda-forge
dependencies:
  - nodejs=24
