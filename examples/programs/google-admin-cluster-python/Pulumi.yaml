name: google-admin-cluster-python
description: A bare metal admin cluster, written on the published SDK of the Go provider
runtime:
  name: python
  options:
    virtualenv: venv
