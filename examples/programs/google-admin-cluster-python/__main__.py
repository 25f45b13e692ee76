"""An admin cluster on one machine."""

import pulumi
from pulumi_gcp.gkeonprem.bare_metal_admin_cluster import BareMetalAdminCluster

admin = BareMetalAdminCluster(
    "admin",
    location="us-west1",
    bare_metal_version=pulumi.Config().get("version") or "1.30.0-gke.1930",
    annotations={"team": "platform"},
    control_plane={
        "control_plane_node_pool_config": {
            "node_pool_config": {"node_configs": [{"node_ip": "10.200.0.2"}]},
        },
    },
    load_balancer={
        "port_config": {"control_plane_load_balancer_port": 443},
        "vip_config": {"control_plane_vip": "10.200.0.5"},
    },
    proxy={"uri": "http://proxy.example.com:3128", "no_proxies": ["10.0.0.0/8"]},
)

pulumi.export("endpoint", admin.endpoint)
pulumi.export("membership", admin.fleets[0].membership)
