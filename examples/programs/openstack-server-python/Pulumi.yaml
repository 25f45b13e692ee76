name: openstack-server-python
description: A server with its network and a volume, written on the published SDK of the Go provider
runtime:
  name: python
  options:
    virtualenv: venv
