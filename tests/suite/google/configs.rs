//! Configurations of the six types, with every block filled in once.

use serde_json::{Value as Json, json};

pub const ADMIN_CLUSTER: &str = "google_gkeonprem_bare_metal_admin_cluster";
pub const CLUSTER: &str = "google_gkeonprem_bare_metal_cluster";
pub const NODE_POOL: &str = "google_gkeonprem_bare_metal_node_pool";
pub const VMWARE_ADMIN_CLUSTER: &str = "google_gkeonprem_vmware_admin_cluster";
pub const VMWARE_CLUSTER: &str = "google_gkeonprem_vmware_cluster";
pub const VMWARE_NODE_POOL: &str = "google_gkeonprem_vmware_node_pool";

pub const MEMBERSHIP: &str = "projects/sandbox/locations/global/memberships/admin";

/// `base` with the top-level attributes of `more`.
pub fn with(mut base: Json, more: Json) -> Json {
    let more = more.as_object().expect("a configuration is an object").clone();
    base.as_object_mut().expect("a configuration is an object").extend(more);
    base
}

pub fn named(name: &str) -> Json {
    json!({ "name": name, "location": "us-west1" })
}

fn annotated(name: &str) -> Json {
    with(
        named(name),
        json!({ "project": "sandbox", "annotations": { "example.com/my_team": "a" } }),
    )
}

fn machines() -> Json {
    json!({
        "operating_system": "LINUX", "labels": { "rack_row": "a" },
        "node_configs": { "node_ip": "10.200.0.2", "labels": { "slot": "1" } },
        "taints": { "key": "dedicated", "value": "system", "effect": "NO_EXECUTE" },
    })
}

pub fn few_machines() -> Json {
    json!({ "node_configs": { "node_ip": "10.200.0.2" } })
}

fn ranges() -> Json {
    json!({ "pod_address_cidr_blocks": ["10.240.0.0/13"], "service_address_cidr_blocks": ["172.26.0.0/16"] })
}

fn address_pool() -> Json {
    json!({ "pool": "a", "addresses": ["10.200.0.32/28"], "avoid_buggy_ips": true, "manual_assign": true })
}

fn on() -> Json {
    json!({ "enabled": true })
}

pub fn manual_lb() -> Json {
    json!({ "manual_lb_config": on() })
}

pub fn metal_lb() -> Json {
    let pool = json!({ "node_pool_config": machines() });
    json!({ "metal_lb_config": { "address_pools": address_pool(), "load_balancer_node_pool_config": pool } })
}

pub fn bgp_lb() -> Json {
    let kubelet = json!({ "registry_pull_qps": 7, "registry_burst": 20, "serialize_image_pulls_disabled": true });
    json!({ "bgp_lb_config": {
        "asn": 4_200_000_000_u32, "address_pools": address_pool(),
        "bgp_peer_configs": { "asn": 64512, "ip_address": "10.200.0.1", "control_plane_nodes": ["10.200.0.2"] },
        "load_balancer_node_pool_config": { "node_pool_config": with(machines(), json!({ "kubelet_config": kubelet })) },
    } })
}

pub fn admin_load_balancer(kind: Json) -> Json {
    let addresses = json!({
        "vip_config": { "control_plane_vip": "10.200.0.5" },
        "port_config": { "control_plane_load_balancer_port": 443 },
    });
    with(addresses, kind)
}

pub fn user_load_balancer(kind: Json) -> Json {
    let vips = json!({ "control_plane_vip": "10.200.0.5", "ingress_vip": "10.200.0.33" });
    with(admin_load_balancer(kind), json!({ "vip_config": vips }))
}

fn storage() -> Json {
    let volumes = |path| json!({ "path": path, "storage_class": "local" });
    json!({
        "lvp_node_mounts_config": volumes("/mnt/disks"),
        "lvp_share_config": { "lvp_config": volumes("/mnt/share"), "shared_path_pv_count": 5 },
    })
}

pub fn admin_cluster(name: &str) -> Json {
    let blocks = json!({
        "description": "first", "bare_metal_version": "1.30.0",
        "control_plane": {
            "control_plane_node_pool_config": { "node_pool_config": machines() },
            "api_server_args": { "argument": "v", "value": "2" },
        },
        "load_balancer": admin_load_balancer(manual_lb()),
        "network_config": {
            "island_mode_cidr": ranges(), "advanced_networking": true,
            "multiple_network_interfaces_config": on(),
        },
        "storage": storage(),
        "node_config": { "max_pods_per_node": 250 },
        "node_access_config": { "login_user": "root" },
        "security_config": { "authorization": { "admin_users": { "username": "alex@example.com" } } },
        "proxy": { "uri": "http://proxy.example.com", "no_proxy": ["10.0.0.0/8"] },
        "maintenance_config": { "maintenance_address_cidr_blocks": ["10.200.0.9/32"] },
        "cluster_operations": { "enable_application_logs": true },
    });
    with(annotated(name), blocks)
}

pub fn cluster(name: &str) -> Json {
    let own = json!({
        "admin_cluster_membership": MEMBERSHIP, "deletion_policy": "DELETE",
        "load_balancer": user_load_balancer(manual_lb()),
        "os_environment_config": { "package_repo_excluded": true },
        "binary_authorization": { "evaluation_mode": "DISABLED" },
        "upgrade_policy": { "policy": "SERIAL" },
    });
    let mut config = with(admin_cluster(name), own);
    config["network_config"]["sr_iov_config"] = on();
    config["node_config"]["container_runtime"] = "CONTAINERD".into();
    config
}

/// With no more than it must have.
pub fn small_cluster(name: &str) -> Json {
    let required = json!({
        "admin_cluster_membership": MEMBERSHIP, "bare_metal_version": "1.30.0",
        "control_plane": { "control_plane_node_pool_config": { "node_pool_config": few_machines() } },
        "load_balancer": user_load_balancer(manual_lb()),
        "network_config": { "island_mode_cidr": ranges() },
        "storage": storage(),
    });
    with(named(name), required)
}

fn any_node_pool(name: &str) -> Json {
    with(annotated(name), json!({ "display_name": "Workers", "deletion_policy": "DELETE" }))
}

pub fn node_pool(name: &str, cluster: &str) -> Json {
    with(
        any_node_pool(name),
        json!({ "bare_metal_cluster": cluster, "node_pool_config": machines() }),
    )
}

pub fn f5() -> Json {
    json!({ "f5_config": { "address": "10.0.0.8", "partition": "gke", "snat_pool": "nat" } })
}

pub fn node_ports() -> Json {
    json!({
        "control_plane_node_port": 30001, "ingress_http_node_port": 30003,
        "ingress_https_node_port": 30005, "konnectivity_server_node_port": 30007,
    })
}

fn ip_block() -> Json {
    json!({ "gateway": "10.0.0.1", "netmask": "255.255.255.0", "ips": { "ip": "10.0.0.20", "hostname": "node" } })
}

pub fn dhcp_network() -> Json {
    with(ranges(), json!({ "dhcp_ip_config": on() }))
}

pub fn static_network() -> Json {
    with(ranges(), json!({ "static_ip_config": { "ip_blocks": ip_block() } }))
}

/// `control_plane` names the block that holds the control plane's addresses.
fn any_vmware_cluster(name: &str, control_plane: &str) -> Json {
    let network = json!({
        "vcenter_network": "VM Network",
        "host_config": { "dns_servers": ["10.0.0.2"], "dns_search_domains": ["example.com"], "ntp_servers": ["10.0.0.3"] },
        control_plane: { "control_plane_ip_block": ip_block() },
    });
    let blocks = json!({
        "description": "first", "on_prem_version": "1.31.0", "enable_advanced_cluster": true,
        "anti_affinity_groups": { "aag_config_disabled": true }, "auto_repair_config": on(),
        "control_plane_node": { "cpus": 8, "memory": 16384, "replicas": 3 },
        "network_config": with(static_network(), network),
        "vcenter": {
            "ca_cert_data": "PEM", "datacenter": "dc", "cluster": "hosts", "resource_pool": "pool",
            "folder": "gke", "datastore": "ssd", "storage_policy_name": "gold",
        },
    });
    with(annotated(name), blocks)
}

pub fn vmware_admin_cluster(name: &str) -> Json {
    let vips = json!({ "control_plane_vip": "10.0.0.5", "addons_vip": "10.0.0.6" });
    let own = json!({
        "bootstrap_cluster_membership": MEMBERSHIP, "image_type": "cos",
        "load_balancer": { "vip_config": vips, "metal_lb_config": on() },
        "addon_node": { "auto_resize_config": on() },
        "authorization": { "viewer_users": { "username": "alex@example.com" } },
        "platform_config": { "required_platform_version": "1.31.0" },
        "private_registry_config": { "address": "registry.example.com", "ca_cert": "PEM" },
        "proxy": { "url": "http://proxy.example.com", "no_proxy": "10.0.0.0/8" },
    });
    let mut config = with(any_vmware_cluster(name, "ha_control_plane_config"), own);
    config["vcenter"]["address"] = "vcenter.example.com".into();
    config["vcenter"]["data_disk"] = "admin.vmdk".into();
    config
}

pub fn vmware_cluster(name: &str) -> Json {
    let vips = json!({ "control_plane_vip": "10.0.0.5", "ingress_vip": "10.200.0.33" });
    let own = json!({
        "admin_cluster_membership": MEMBERSHIP, "deletion_policy": "DELETE", "skip_validations": ["DNS"],
        "enable_control_plane_v2": true, "disable_bundled_ingress": true, "vm_tracking_enabled": true,
        "load_balancer": { "vip_config": vips, "metal_lb_config": { "address_pools": address_pool() } },
        "dataplane_v2": { "dataplane_v2_enabled": true, "windows_dataplane_v2_enabled": true, "advanced_networking": true },
        "storage": { "vsphere_csi_disabled": true },
        "authorization": { "admin_users": { "username": "alex@example.com" } },
        "upgrade_policy": { "control_plane_only": true },
    });
    let mut config = with(any_vmware_cluster(name, "control_plane_v2_config"), own);
    config["control_plane_node"]["auto_resize_config"] = on();
    config
}

pub fn small_vmware_cluster(name: &str) -> Json {
    let required = json!({
        "admin_cluster_membership": MEMBERSHIP, "on_prem_version": "1.31.0",
        "control_plane_node": { "cpus": 8 },
    });
    with(named(name), required)
}

pub fn vmware_node_pool(name: &str, cluster: &str) -> Json {
    let own = json!({
        "vmware_cluster": cluster, "on_prem_version": "1.31.0",
        "node_pool_autoscaling": { "min_replicas": 1, "max_replicas": 5 },
        "config": {
            "replicas": 3, "cpus": 8, "memory_mb": 16384, "boot_disk_size_gb": 40, "image_type": "windows",
            "image": "template", "enable_load_balancer": true, "labels": { "rack_row": "a" },
            "taints": { "key": "dedicated", "value": "batch", "effect": "NO_SCHEDULE" },
            "vsphere_config": { "datastore": "ssd", "host_groups": ["a"], "tags": { "category": "team", "tag": "a" } },
        },
    });
    with(any_node_pool(name), own)
}
