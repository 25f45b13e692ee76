"""Starts, watches and stops the database and the services."""

import os
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from layout import HERE, INSTALLED, MYSQLD, SERVICES, VENV, Lab, fail


def child_environment(lab: Lab) -> dict[str, str]:
    """The caller's OS_* and proxy settings must not steer the services elsewhere."""
    env = {
        key: value
        for key, value in os.environ.items()
        if not key.startswith("OS_") and not key.lower().endswith("_proxy")
    }
    env |= {f"OS_{name.upper()}_CONFIG_DIR": str(lab.etc) for name in SERVICES}
    return env | {
        "OS_NEUTRON_CONFIG_FILES": "neutron.conf",
        "OS_CINDER_DISABLE_EVENTLET_PATCHING": "1",
        "OS_NOVA_DISABLE_EVENTLET_PATCHING": "1",
        "PYTHONPATH": f"{HERE}:{lab.etc}",
        "PYTHONPYCACHEPREFIX": str(INSTALLED / "bytecode"),
        "XDG_CACHE_HOME": str(lab.data / "tmp"),
        "TMPDIR": str(lab.data / "tmp"),
        "MALLOC_ARENA_MAX": "2",
    }


def start_time(pid: int) -> str | None:
    """With the pid, this identifies a process even after pids are reused."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return None
    return None if fields[0] == "Z" else fields[19]


def running(lab: Lab, name: str) -> int | None:
    try:
        pid, started = (lab.pids / name).read_text().split()
    except OSError:
        return None
    return int(pid) if start_time(int(pid)) == started else None


def start(lab: Lab, name: str, *command: str | Path) -> None:
    if running(lab, name):
        return
    with (lab.logs / f"{name}.log").open("a") as log:
        child = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env=child_environment(lab),
            cwd=lab.folder,
            start_new_session=True,
        )
    (lab.pids / name).write_text(f"{child.pid} {start_time(child.pid)}")


def stop(lab: Lab, name: str) -> None:
    for sig in (signal.SIGTERM, signal.SIGKILL):
        if pid := running(lab, name):
            os.kill(pid, sig)
            deadline = time.monotonic() + 30
            while running(lab, name) and time.monotonic() < deadline:
                time.sleep(0.05)
    (lab.pids / name).unlink(missing_ok=True)


def fail_with_log(lab: Lab, name: str, what: str) -> NoReturn:
    log = lab.logs / f"{name}.log"
    fail(
        f"{name} {what}; the end of {log}:\n"
        + "\n".join(log.read_text().splitlines()[-25:])
    )


def wait_for(lab: Lab, name: str, ready: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 240
    while not ready():
        if not running(lab, name):
            fail_with_log(lab, name, "exited")
        if time.monotonic() > deadline:
            fail_with_log(lab, name, "did not come up")
        time.sleep(0.1)


def run(lab: Lab, name: str, *command: str | Path) -> None:
    with (lab.logs / f"{name}.log").open("a") as log:
        if subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env=child_environment(lab),
            cwd=lab.folder,
            check=False,
        ).returncode:
            fail_with_log(lab, name, "failed")


def database_command(lab: Lab) -> list[str | Path]:
    """Nothing here is worth keeping after a crash, so nothing waits for the disk."""
    return [
        MYSQLD,
        "--no-defaults",
        f"--datadir={lab.data / 'mysql'}",
        *(["--user=root"] if os.geteuid() == 0 else []),
        "--character-set-server=utf8mb3",
        "--skip-log-bin",
        "--performance-schema=OFF",
        "--innodb-file-per-table=OFF",
        "--innodb-redo-log-capacity=32M",
        "--innodb-flush-log-at-trx-commit=0",
        "--innodb-flush-method=nosync",
        "--innodb-doublewrite=OFF",
        "--innodb-use-native-aio=OFF",
        "--innodb-log-writer-threads=OFF",
    ]


def start_database(lab: Lab) -> None:
    if not running(lab, "mysql"):
        lab.socket.unlink(missing_ok=True)
    start(
        lab,
        "mysql",
        *database_command(lab),
        f"--socket={lab.socket}",
        "--skip-networking",
        "--mysqlx=OFF",
        "--max-connections=500",
    )
    wait_for(lab, "mysql", lab.socket.exists)


def start_service(lab: Lab, name: str) -> None:
    if not running(lab, name):
        (lab.pids / f"{name}.ready").unlink(missing_ok=True)
    start(
        lab,
        name,
        VENV / "bin/python",
        HERE / "serve.py",
        name,
        str(lab.port(name)),
        lab.folder,
    )


def wait_for_service(lab: Lab, name: str) -> None:
    wait_for(lab, name, (lab.pids / f"{name}.ready").exists)
