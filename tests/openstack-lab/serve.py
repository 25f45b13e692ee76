# OpenStack is installed apart from the type checker, and publishes no types.
# mypy: disable-error-code="import-not-found, import-untyped, misc"
"""Runs one OpenStack project in one process: `serve.py NAME PORT STATE_DIR`.

A project's API, scheduler and workers share the process, so they can use
oslo.messaging's in-memory transport and need no message broker.
"""

import importlib
import json
import os
import shutil
import signal
import sys
import tempfile
import time
import traceback
import uuid
from pathlib import Path
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from cheroot import wsgi

NAME, PORT, STATE = sys.argv[1], int(sys.argv[2]), Path(sys.argv[3])
del sys.argv[1:]  # the services parse the command line themselves


def use_native_threads() -> None:
    from oslo_service import backend

    backend.init_backend(backend.BackendType.THREADING)


def plain() -> Any:
    use_native_threads()
    return importlib.import_module(f"{NAME}.wsgi.api").application


def cinder() -> Any:
    sys.argv += ["--config-file", str(STATE / "etc/cinder.conf")]
    from cinder import monkey_patch

    monkey_patch.patch(backend="threading")
    from oslo_config import cfg

    cfg.CONF.register_opt(
        cfg.StrOpt("cluster")
    )  # the cinder-volume command would do this
    # Loading the API reads the configuration, which the workers need.
    application = importlib.import_module("cinder.wsgi.api").application
    from cinder import service

    workers = [
        service.Service.create(
            host=f"lab@{backend}",
            service_name=backend,
            binary="cinder-volume",
            coordination=True,
        )
        for backend in cfg.CONF.enabled_backends
    ]
    workers.append(service.Service.create(binary="cinder-scheduler"))
    for worker in workers:
        worker.start()
    return application


def nova() -> Any:
    application = importlib.import_module("nova.wsgi.osapi_compute").application
    from nova import context, service
    from nova.compute import rpcapi
    from nova.objects import host_mapping
    from nova.virt import fake, node

    service.Service.create(binary="nova-conductor", topic="conductor").start()
    service.Service.create(binary="nova-scheduler", topic="scheduler").start()
    driver = fake.PredictableNodeUUIDDriver
    driver.vcpus, driver.memory_mb, driver.local_gb = 1000, 800000, 600000
    driver.get_nodenames_by_uuid = lambda self, refresh=False: {
        str(uuid.uuid5(uuid.NAMESPACE_DNS, name)): name
        for name in self.get_available_nodes()
    }
    node.get_local_node_uuid()  # writes the identity file that a second start insists on
    for host in ("node-1", "node-2", "node-3"):
        service.Service.create(
            host=host,
            binary="nova-compute",
            topic=rpcapi.RPC_TOPIC,
            topic_alt=rpcapi.RPC_TOPIC_ALT,
        ).start()
    host_mapping.discover_hosts(context.get_admin_context())
    return application


def spool_chunked_body(environ: WSGIEnvironment) -> None:
    """Glance closes a chunked body after reading it, which would close the connection."""
    chunks = environ["wsgi.input"]
    body = tempfile.TemporaryFile()  # noqa: SIM115 - the application closes it
    shutil.copyfileobj(chunks, body)
    list(chunks.read_trailer_lines())
    del environ["HTTP_TRANSFER_ENCODING"]
    environ.update({"wsgi.input": body, "CONTENT_LENGTH": str(body.tell())})
    body.seek(0)


def logged(application: WSGIApplication) -> WSGIApplication:
    """Appends one JSON line per request to log/requests.jsonl, without bodies or tokens."""
    log = (STATE / "log/requests.jsonl").open("ab", buffering=0)

    def handle(environ: WSGIEnvironment, start_response: StartResponse) -> Any:
        began = time.time()
        entry = {
            "time": round(began, 3),
            "service": NAME,
            "method": environ["REQUEST_METHOD"],
            "path": environ["REQUEST_URI"],
            "agent": environ.get("HTTP_USER_AGENT", ""),
            "microversion": environ.get("HTTP_OPENSTACK_API_VERSION")
            or environ.get("HTTP_X_OPENSTACK_NOVA_API_VERSION"),
        }

        def respond(status: str, *rest: Any) -> Any:
            # Keystone's middleware has by now put the token's project here.
            entry.update(project=environ.get("HTTP_X_PROJECT_ID"))
            entry.update(status=int(status[:3]), ms=round((time.time() - began) * 1000))
            log.write(json.dumps(entry).encode() + b"\n")
            return start_response(status, *rest)

        if environ.get("HTTP_TRANSFER_ENCODING") == "chunked":
            spool_chunked_body(environ)
        return application(environ, respond)

    return handle


def main() -> None:
    application = {"cinder": cinder, "nova": nova}.get(NAME, plain)()
    server = wsgi.Server(
        ("127.0.0.1", PORT),
        logged(application),
        numthreads=24,
        server_name="127.0.0.1",
        request_queue_size=128,
        timeout=60,
    )
    server.keep_alive_conn_limit = None
    server.prepare()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    (STATE / f"pid/{NAME}.ready").touch()
    server.serve()


if __name__ == "__main__":
    try:
        main()
    except BaseException:  # noqa: BLE001 - worker threads would keep the process alive
        traceback.print_exc()
        os._exit(1)
