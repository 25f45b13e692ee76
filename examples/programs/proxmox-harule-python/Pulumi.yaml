name: proxmox-harule-python
description: An HA rule, written on the published SDK of the Go provider
runtime:
  name: python
  options:
    virtualenv: venv
