name: volcengine-hpc-cluster-python
description: A GPU instance in an HPC cluster, written on the published SDK of the Go provider
runtime:
  name: python
  options:
    virtualenv: venv
