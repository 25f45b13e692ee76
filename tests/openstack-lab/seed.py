"""What a new lab holds: users, the catalog, an external network, an image, flavors and volume types."""

import json
import urllib.error
import urllib.request
from typing import Any

from layout import PASSWORD, REGION, SERVICES, Lab, fail


class Admin:
    """Just enough of a REST client to create the seed data."""

    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        self.token = ""
        admin = {"name": "admin", "domain": {"id": "default"}}
        self.call(
            "keystone",
            "POST",
            "/v3/auth/tokens",
            {
                "auth": {
                    "identity": {
                        "methods": ["password"],
                        "password": {"user": {**admin, "password": PASSWORD}},
                    },
                    "scope": {"project": admin},
                }
            },
        )

    def call(self, service: str, method: str, path: str, body: object = None) -> Any:
        raw = isinstance(body, bytes)
        request = urllib.request.Request(
            self.lab.url(service) + path,
            method=method,
            data=body
            if isinstance(body, bytes) or body is None
            else json.dumps(body).encode(),
            headers={
                "X-Auth-Token": self.token,
                "Content-Type": "application/octet-stream"
                if raw
                else "application/json",
            },
        )
        try:
            with self.opener.open(request, timeout=120) as response:
                self.token = response.headers.get("X-Subject-Token", self.token)
                return json.loads(response.read() or "{}")
        except urllib.error.HTTPError as error:
            fail(f"{service} {method} {path}: {error.code} {error.read().decode()}")

    def ensure(
        self,
        service: str,
        path: str,
        kind: str,
        identity: dict[str, str],
        **fields: object,
    ) -> str:
        """Returns the id of the object matching `identity`, creating it if need be."""
        plural = "policies" if kind == "policy" else kind + "s"
        for found in self.call(service, "GET", path)[plural]:
            if identity.items() <= found.items():
                return str(found["id"])
        made = self.call(service, "POST", path, {kind: {**identity, **fields}})
        return str(made[kind]["id"])


def seed_keystone(api: Admin) -> None:
    def ensure(kind: str, identity: dict[str, str], **fields: object) -> str:
        return api.ensure("keystone", f"/v3/{kind}s", kind, identity, **fields)

    for name, roles in (("service", ["admin", "service"]), ("demo", ["member"])):
        project = ensure("project", {"name": name}, domain_id="default")
        user = ensure("user", {"name": name}, domain_id="default", password=PASSWORD)
        for role in roles:
            role = ensure("role", {"name": role})
            api.call(
                "keystone", "PUT", f"/v3/projects/{project}/users/{user}/roles/{role}"
            )
    ensure("region", {"id": REGION})
    for name, (_, types, path) in SERVICES.items():
        for kind in types:
            service = ensure(
                "service",
                {"type": kind},
                name="cinderv3" if kind == "volumev3" else name,
            )
            for interface in ("public", "internal"):
                address = {"url": api.lab.url(name) + path}
                endpoint = ensure(
                    "endpoint",
                    {"service_id": service, "interface": interface},
                    region_id=REGION,
                    **address,
                )
                api.call(
                    "keystone",
                    "PATCH",
                    f"/v3/endpoints/{endpoint}",
                    {"endpoint": address},
                )


def seed_cinder(api: Admin) -> None:
    for name in ("fast", "bulk"):
        api.ensure(
            "cinder",
            "/v3/types",
            "volume_type",
            {"name": name},
            extra_specs={"volume_backend_name": name},
        )
    api.ensure(
        "cinder",
        "/v3/types",
        "volume_type",
        {"name": "multiattach"},
        extra_specs={"multiattach": "<is> True"},
    )


def seed_glance(api: Admin) -> None:
    if not api.call("glance", "GET", "/v2/images?name=blank")["images"]:
        image = api.call(
            "glance",
            "POST",
            "/v2/images",
            {
                "name": "blank",
                "visibility": "public",
                "disk_format": "raw",
                "container_format": "bare",
            },
        )
        api.call("glance", "PUT", image["file"], bytes(1 << 20))


def seed_neutron(api: Admin) -> None:
    network = api.ensure(
        "neutron",
        "/v2.0/networks",
        "network",
        {"name": "public"},
        **{"router:external": True},
    )
    subnet = api.ensure(
        "neutron",
        "/v2.0/subnets",
        "subnet",
        {"name": "public"},
        network_id=network,
        ip_version=4,
        cidr="203.0.113.0/24",
        enable_dhcp=False,
    )
    ids = {"PUBLIC_NETWORK": network, "PUBLIC_SUBNET": subnet}
    # Kinds of object that resources refer to, but that the provider cannot make.
    for letter, prefix in (("A", "10.128.0.0/12"), ("B", "10.144.0.0/12")):
        name = {"name": f"shared-{letter}"}
        ids[f"QOS_POLICY_{letter}"] = api.ensure(
            "neutron", "/v2.0/qos/policies", "policy", name, shared=True
        )
        ids[f"SUBNET_POOL_{letter}"] = api.ensure(
            "neutron",
            "/v2.0/subnetpools",
            "subnetpool",
            name,
            shared=True,
            prefixes=[prefix],
            default_prefixlen=26,
        )
        ids[f"ADDRESS_GROUP_{letter}"] = api.ensure(
            "neutron", "/v2.0/address-groups", "address_group", name, addresses=[prefix]
        )
    lines = "".join(f"{name}={value}\n" for name, value in ids.items())
    (api.lab.folder / "seeded.env").write_text(lines)


def seed_nova(api: Admin) -> None:
    for number, (name, ram, disk) in enumerate(
        (("m1.tiny", 512, 1), ("m1.small", 2048, 20)), 1
    ):
        api.ensure(
            "nova",
            "/v2.1/flavors",
            "flavor",
            {"name": name},
            id=str(number),
            vcpus=1,
            ram=ram,
            disk=disk,
        )


SEEDS = {
    "cinder": seed_cinder,
    "glance": seed_glance,
    "neutron": seed_neutron,
    "nova": seed_nova,
}
