"""Builds the empty databases that every lab starts from."""

import shutil
from concurrent.futures import ThreadPoolExecutor

from configuration import write_configuration
from layout import PASSWORD, SCHEMA, SERVICES, VENV, Lab
from processes import database_command, run, start_database, stop

DATABASES = [*SERVICES, "nova_api", "nova_cell0"]


def build_schema(lab: Lab) -> None:
    """Runs every migration once; each new lab starts from a copy of the result."""
    # Nova fills these templates from nova.conf, so the copy works in any directory.
    template = "{scheme}://{username}@{hostname}/%s?{query}"
    steps = {
        "nova": [
            "manage api_db sync",
            f"manage cell_v2 map_cell0 --database_connection {template % 'nova_cell0'}",
            (
                "manage cell_v2 create_cell --name cell1 --transport-url fake:/"
                f" --database_connection {template % 'nova'}"
            ),
            "manage db sync",
        ],
        "neutron": ["db-manage upgrade heads"],
        "keystone": [
            "manage db_sync",
            f"manage bootstrap --bootstrap-password {PASSWORD}",
        ],
        **{name: ["manage db sync"] for name in ("cinder", "glance", "placement")},
    }

    def migrate(service: str) -> None:
        for tool, *arguments in map(str.split, steps[service]):
            run(
                lab,
                f"install-{service}",
                VENV / f"bin/{service}-{tool}",
                "--config-file",
                lab.conf_file(service),
                *arguments,
            )

    write_configuration(lab)
    run(lab, "install", *database_command(lab), "--initialize-insecure")
    try:
        start_database(lab)
        run(
            lab,
            "install",
            VENV / "bin/python",
            "-c",
            f"import pymysql; db = pymysql.connect(unix_socket={str(lab.socket)!r}, user='root')\n"
            f"for name in {DATABASES}: db.query('CREATE DATABASE ' + name)",
        )
        with ThreadPoolExecutor(len(steps)) as pool:
            list(pool.map(migrate, steps))
    finally:
        stop(lab, "mysql")
    shutil.rmtree(SCHEMA, ignore_errors=True)
    shutil.move(lab.data / "mysql", SCHEMA)
