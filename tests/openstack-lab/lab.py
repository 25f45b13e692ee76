"""A real OpenStack control plane on 127.0.0.1, with no hardware behind it. See README.md."""

import argparse
import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from configuration import write_configuration
from databases import build_schema
from layout import INSTALLED, SCHEMA, SERVICES, Lab, fail
from processes import start_database, start_service, stop, wait_for_service
from seed import SEEDS, Admin, seed_keystone

# Names the folder of a running lab to the tests and the benchmark.
LAB_VARIABLE = "IRONBRIDGE_OPENSTACK_LAB"


def up(lab: Lab) -> None:
    if not SCHEMA.exists():
        fail("it is not installed; run `make tools-openstack`")
    write_configuration(lab)
    if not (lab.data / "mysql").exists():
        shutil.copytree(SCHEMA, lab.data / "mysql")
    start_database(lab)
    for name in SERVICES:
        if name != "nova":
            start_service(lab, name)
    wait_for_service(lab, "keystone")
    api = Admin(lab)
    seed_keystone(api)
    # Nova talks to Keystone and Placement while starting.
    wait_for_service(lab, "placement")
    start_service(lab, "nova")
    for name in SERVICES:
        wait_for_service(lab, name)
        if name in SEEDS:
            SEEDS[name](api)


def down(lab: Lab) -> None:
    """Also forgets what was created, since the fake compute hosts would forget their part."""
    for name in (*reversed(SERVICES), "mysql"):
        stop(lab, name)
    for folder in (lab.etc, lab.logs, lab.pids, lab.data):
        shutil.rmtree(folder, ignore_errors=True)
    for credentials in lab.folder.glob("*.env"):
        credentials.unlink()


def free_ports() -> int:
    """The first of a run of unused ports, below those that the system hands out."""
    while True:
        first = random.randrange(16000, 30000, 10)
        with ExitStack() as sockets:
            try:
                for port in range(first, first + len(SERVICES)):
                    sockets.enter_context(socket.create_server(("127.0.0.1", port)))
            except OSError:
                continue
        return first


@contextmanager
def temporary_lab() -> Iterator[Lab]:
    # By default this signal would skip the clean-up, and leave the services running.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    with tempfile.TemporaryDirectory(prefix="lab") as folder:
        lab = Lab(Path(folder), free_ports())
        try:
            yield lab
        finally:
            down(lab)


def run_with_lab(command: list[str]) -> int:
    if os.environ.get(LAB_VARIABLE):
        return subprocess.call(command)
    with temporary_lab() as lab:
        print("Starting the OpenStack lab.", flush=True)
        up(lab)
        return subprocess.call(
            command, env={**os.environ, LAB_VARIABLE: str(lab.folder)}
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=INSTALLED / "state")
    parser.add_argument("--port", type=int, default=15000, help="the first of six")
    commands = parser.add_subparsers(dest="action", required=True)
    commands.add_parser("install", help="build the empty databases")
    commands.add_parser("up", help="start whatever is not running")
    commands.add_parser("down", help="stop the lab and forget all that it held")
    run = commands.add_parser("run", help="run a command beside a lab of its own")
    run.add_argument("command", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()

    lab = Lab(arguments.folder.resolve(), arguments.port)
    match arguments.action:
        case "install":
            with temporary_lab() as scratch:
                build_schema(scratch)
        case "up":
            # The database's socket asks for no password.
            lab.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            up(lab)
            print(f"export {LAB_VARIABLE}={lab.folder}")
        case "down":
            down(lab)
        case "run":
            sys.exit(run_with_lab(arguments.command))


if __name__ == "__main__":
    main()
