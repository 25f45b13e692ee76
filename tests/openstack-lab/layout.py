"""Where a lab's programs, files and ports are."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, NoReturn

HERE = Path(__file__).resolve().parent
TOOLS = HERE.parents[1] / ".tools"
INSTALLED = TOOLS / "openstack-lab"
VENV = INSTALLED / "venv"
# Migrated, empty databases, of which each lab gets a copy.
SCHEMA = INSTALLED / "schema"
MYSQLD = (TOOLS / "bin/mysqld").resolve()

REGION = "RegionOne"
PASSWORD = "lab-password"


class Service(NamedTuple):
    port_offset: int
    catalog_types: tuple[str, ...]
    catalog_path: str


SERVICES = {
    "keystone": Service(0, ("identity",), "/v3"),
    "cinder": Service(1, ("block-storage", "volumev3"), "/v3/$(project_id)s"),
    "glance": Service(2, ("image",), ""),
    "placement": Service(3, ("placement",), ""),
    "neutron": Service(4, ("network",), ""),
    "nova": Service(5, ("compute",), "/v2.1"),
}


@dataclass(frozen=True)
class Lab:
    folder: Path
    first_port: int

    @property
    def etc(self) -> Path:
        return self.folder / "etc"

    @property
    def logs(self) -> Path:
        return self.folder / "log"

    @property
    def pids(self) -> Path:
        return self.folder / "pid"

    @property
    def data(self) -> Path:
        return self.folder / "data"

    @property
    def socket(self) -> Path:
        return self.folder / "db.sock"

    def port(self, service: str) -> int:
        return self.first_port + SERVICES[service].port_offset

    def url(self, service: str) -> str:
        return f"http://127.0.0.1:{self.port(service)}"

    def conf_file(self, service: str) -> Path:
        name = "glance-api" if service == "glance" else service
        return self.etc / f"{name}.conf"


def fail(message: str) -> NoReturn:
    sys.exit(f"lab: {message}")
