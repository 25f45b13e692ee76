"""The services' configuration files, and the credentials that clients use."""

import base64
import configparser
import os
import shutil
from collections.abc import Iterator

from layout import PASSWORD, REGION, SERVICES, VENV, Lab, fail

Sections = dict[str, dict[str, object]]


def database_url(lab: Lab, name: str) -> str:
    return (
        f"mysql+pymysql://root@localhost/{name}?charset=utf8&unix_socket={lab.socket}"
    )


def service_settings(lab: Lab) -> Iterator[tuple[str, Sections]]:
    login: dict[str, object] = {
        "auth_type": "password",
        "auth_url": lab.url("keystone") + "/v3",
        "username": "service",
        "password": PASSWORD,
        "project_name": "service",
        "user_domain_id": "default",
        "project_domain_id": "default",
    }
    client = {**login, "region_name": REGION}
    service_token = {**login, "send_service_user_token": True}

    def volume_backend(name: str) -> dict[str, object]:
        return {
            "volume_driver": "lab_volume.VolumeDriver",
            "volume_backend_name": name,
            "target_port": lab.first_port + 9,
        }

    specific: dict[str, Sections] = {
        "keystone": {
            "cache": {"enabled": True, "backend": "dogpile.cache.memory"},
            "identity": {"password_hash_rounds": 4},
            **{
                section: {"key_repository": lab.data / "keys"}
                for section in ("fernet_tokens", "fernet_receipts", "credential")
            },
        },
        "cinder": {
            "DEFAULT": {
                "api_paste_config": VENV / "etc/cinder/api-paste.ini",
                "resource_query_filters_file": VENV
                / "etc/cinder/resource_filters.json",
                "enabled_backends": "fast,bulk",
                "glance_api_servers": lab.url("glance"),
                "scheduler_default_filters": "AvailabilityZoneFilter,CapacityFilter,"
                "CapabilitiesFilter,JsonFilter,SameBackendFilter,DifferentBackendFilter",
                "quota_volumes": 1000,
                "quota_snapshots": 1000,
                "quota_gigabytes": 100000,
            },
            "fast": volume_backend("fast"),
            "bulk": volume_backend("bulk"),
            "nova": client,
            "service_user": service_token,
        },
        "glance": {
            "DEFAULT": {
                "enabled_backends": "file:file",
                "image_cache_driver": "xattr",
                "enabled_import_methods": "[glance-direct]",
            },
            "glance_store": {"default_backend": "file"},
            "file": {"filesystem_store_datadir": lab.data / "glance/images"},
            "os_glance_staging_store": {
                "filesystem_store_datadir": lab.data / "glance/staging"
            },
            "os_glance_tasks_store": {
                "filesystem_store_datadir": lab.data / "glance/tasks"
            },
            "paste_deploy": {
                "flavor": "keystone",
                "config_file": VENV / "etc/glance/glance-api-paste.ini",
            },
        },
        "placement": {
            "placement_database": {"connection": database_url(lab, "placement")}
        },
        "neutron": {
            "DEFAULT": {
                "api_paste_config": VENV / "etc/neutron/api-paste.ini",
                "core_plugin": "ml2",
                "service_plugins": "router,qos,port_forwarding",
                "dns_domain": "lab.test.",
                "dhcp_agent_notification": False,
                "network_auto_schedule": False,
                "router_auto_schedule": False,
                "notify_nova_on_port_status_changes": False,
                "notify_nova_on_port_data_changes": True,
            },
            "ml2": {
                "type_drivers": "flat,vlan,vxlan",
                "project_network_types": "vxlan",
                "mechanism_drivers": "lab",
                "extension_drivers": "port_security,qos,dns_domain_ports",
            },
            "ml2_type_vlan": {"network_vlan_ranges": "physnet1:100:199"},
            "ml2_type_vxlan": {"vni_ranges": "1:1000"},
            "quotas": {
                f"quota_{kind}": 1000
                for kind in (
                    "network",
                    "subnet",
                    "port",
                    "router",
                    "floatingip",
                    "security_group",
                    "security_group_rule",
                )
            },
            "nova": client,
            "placement": client,
        },
        "nova": {
            "DEFAULT": {
                "compute_driver": "fake.PredictableNodeUUIDDriver",
                "allow_resize_to_same_host": True,
                "sync_power_state_interval": -1,
            },
            "api_database": {"connection": database_url(lab, "nova_api")},
            "filter_scheduler": {
                "enabled_filters": "ComputeFilter,ImagePropertiesFilter,"
                "ServerGroupAntiAffinityFilter,ServerGroupAffinityFilter,"
                "SameHostFilter,DifferentHostFilter,JsonFilter"
            },
            "quota": {"instances": 1000, "cores": 4000, "ram": 4096000},
            "vnc": {"enabled": False},
            "placement": client,
            "neutron": client,
            "service_user": service_token,
            "cinder": {**login, "os_region_name": REGION},
        },
    }
    for name, sections in specific.items():
        common: Sections = {
            "DEFAULT": {
                "host": "lab",
                "my_ip": "127.0.0.1",
                "transport_url": "fake:/",
                "state_path": lab.data / name,
                # Cinder workers that share a process also share one heartbeat.
                "service_down_time": 10**8,
            },
            "database": {"connection": database_url(lab, name)},
            "oslo_concurrency": {"lock_path": lab.data / name},
            "keystone_authtoken": {
                **client,
                "interface": "public",
                "www_authenticate_uri": lab.url("keystone"),
                "service_token_roles_required": True,
            },
        }
        yield (
            name,
            {
                key: {**common.get(key, {}), **sections.get(key, {})}
                for key in {**common, **sections}
            },
        )


def user_environment(lab: Lab, user: str) -> dict[str, str]:
    return {
        "OS_AUTH_URL": lab.url("keystone") + "/v3",
        "OS_USERNAME": user,
        "OS_PASSWORD": PASSWORD,
        "OS_PROJECT_NAME": user,
        "OS_USER_DOMAIN_NAME": "Default",
        "OS_PROJECT_DOMAIN_NAME": "Default",
        "OS_REGION_NAME": REGION,
    }


def write_configuration(lab: Lab) -> None:
    if len(bytes(lab.socket)) > 100:
        fail(f"the path {lab.folder} is too long to hold a Unix socket")
    for directory in (
        lab.etc,
        lab.logs,
        lab.pids,
        lab.data / "keys",
        lab.data / "tmp",
        *(lab.data / name for name in SERVICES),
    ):
        directory.mkdir(parents=True, exist_ok=True)
    for key in (lab.data / "keys/0", lab.data / "keys/1"):
        if not key.exists():
            key.write_bytes(base64.urlsafe_b64encode(os.urandom(32)))
    for name, sections in service_settings(lab):
        ini = configparser.RawConfigParser(default_section="unused")
        ini.read_dict(sections)
        with lab.conf_file(name).open("w") as out:
            ini.write(out)
    shutil.copy(VENV / "etc/nova/api-paste.ini", lab.etc)

    # Neutron finds mechanism drivers through package entry points only.
    package = lab.etc / "lab_network-0.dist-info"
    package.mkdir(exist_ok=True)
    (package / "METADATA").write_text(
        "Metadata-Version: 2.1\nName: lab-network\nVersion: 0\n"
    )
    (package / "entry_points.txt").write_text(
        "[neutron.ml2.mechanism_drivers]\nlab = lab_network:MechanismDriver\n"
    )

    for user in ("demo", "admin"):
        variables = user_environment(lab, user).items()
        lines = "".join(f"{name}={value}\n" for name, value in variables)
        (lab.folder / f"{user}.env").write_text(lines)
