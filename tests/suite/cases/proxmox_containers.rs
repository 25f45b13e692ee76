//! Containers. All but the first case's take a free id.

use ironbridge_tests::harness::Case;
use serde_json::{Value as Json, json};

use super::proxmox::{AS_ROOT, create_bridge_config, create_snippet_config};
use super::proxmox_vm::KEY;
use crate::proxmox::containers::CONTAINER;

fn container(config: Json) -> Case {
    let template = |name: &str| {
        json!({
            "node_name": "pve1", "datastore_id": "shared", "content_type": "vztmpl",
            "url": format!("https://images.example/{name}-${{unique.0}}.tar.zst"),
        })
    };
    Case::resource(CONTAINER, config)
        .imported_by("${self.node_name}/${self.id}")
        .needs("debian", "proxmox_download_file", template("debian"))
        .needs("alpine", "proxmox_download_file", template("alpine"))
        // Without it there is nothing to make the container from.
        .pins("operating_system")
}

fn on_pve1(mut config: Json) -> Json {
    config["node_name"] = "pve1".into();
    config["operating_system"] = json!({ "template_file_id": "${debian.id}", "type": "debian" });
    config
}

pub fn cases() -> Vec<Case> {
    vec![general(), system(), root_only_options(), volumes(), network(), clone()]
}

fn general() -> Case {
    let config = json!({
        "description": "First line\nSecond line\n", "tags": ["web", "lab"],
        "unprivileged": true, "template": false, "started": true, "start_on_boot": false,
        "startup": { "order": 2, "up_delay": 5, "down_delay": 9 },
        "timeout_create": 60, "timeout_clone": 60, "timeout_update": 60, "timeout_delete": 30,
        "timeout_start": 30, "vm_id": 3001,
    });
    container(on_pve1(config))
        .tested_in("proxmox::containers::another_pool_takes_the_container_as_it_is", &["pool_id"])
        .updates(json!({ "description": "Other", "tags": ["db"] }))
        .updates(json!({ "protection": true }))
        .updates(json!({ "startup": { "order": 3, "up_delay": 6, "down_delay": 10 } }))
        .updates(json!({ "timeout_create": 90, "timeout_clone": 90, "timeout_update": 90 }))
        .updates(json!({ "timeout_delete": 40, "timeout_start": 40 }))
        .updates(json!({ "operating_system": { "type": "ubuntu" } }))
        .replaces(json!({ "operating_system": { "template_file_id": "${alpine.id}" } }))
        .replaces(json!({ "node_name": "pve2", "vm_id": 3002 }))
}

/// It is stopped, since a change of architecture to one that runs draws a warning.
fn system() -> Case {
    let config = json!({
        "started": false,
        "cpu": { "architecture": "arm64", "cores": 2, "limit": 1.5, "units": 200 },
        "memory": { "dedicated": 1024, "swap": 256 },
        "console": { "enabled": false, "type": "shell", "tty_count": 1 },
        "environment_variables": { "MODE": "a=b c", "EMPTY": "x" },
        "idmap": [{ "type": "uid", "container_id": 0, "host_id": 100_000, "size": 65536 }],
    });
    container(on_pve1(config))
        .labelled("system")
        .updates(json!({ "memory": { "dedicated": 2048, "swap": 128 } }))
        .updates(json!({ "cpu": { "architecture": "i386", "cores": 4, "limit": 2, "units": 50 } }))
        .updates(json!({ "console": { "type": "console", "tty_count": 0 } }))
        .updates(json!({ "environment_variables": { "MODE": "other" } }))
        .updates(
            json!({ "idmap": { "type": "gid", "container_id": 1, "host_id": 200_000, "size": 9 } }),
        )
}

/// It is stopped, since a change of features to one that runs draws a warning.
fn root_only_options() -> Case {
    let config = json!({
        "started": false, "hook_script_file_id": "${first.id}",
        "features": { "nesting": true, "keyctl": true, "fuse": true, "mknod": true, "mount": ["nfs"] },
        "device_passthrough": [
            { "path": "/dev/net/tun", "uid": 1, "gid": 2, "mode": "0600", "deny_write": true },
        ],
    });
    let file = "proxmox_virtual_environment_file";
    container(on_pve1(config))
        .labelled("root_only")
        .on(AS_ROOT)
        .needs("first", file, create_snippet_config("first.sh", "#!/bin/sh"))
        .needs("second", file, create_snippet_config("second.sh", "#!/bin/sh"))
        .updates(json!({ "hook_script_file_id": "${second.id}" }))
        .updates(json!({ "features": { "mount": ["nfs", "cifs"] } }))
        .updates(json!({ "device_passthrough": { "path": "/dev/kvm", "uid": 3, "gid": 4, "mode": "0666" } }))
}

fn volumes() -> Case {
    let config = json!({
        "started": false,
        "disk": {
            "datastore_id": "local-lvm", "size": 8, "acl": true, "quota": true, "replicate": true,
            "mount_options": ["noatime"],
        },
        "mount_point": [{
            "path": "/data", "volume": "local-lvm", "size": "2G", "acl": true, "backup": true,
            "quota": true, "read_only": true, "replicate": false, "shared": true,
            "mount_options": ["nosuid"],
        }],
    });
    container(on_pve1(config))
        .labelled("volumes")
        // Without it the disk would have to shrink.
        .pins("disk.size")
        .one_way("disk.size")
        .one_way("mount_point.size")
        .updates(json!({ "disk": { "size": 10, "mount_options": ["lazytime", "discard"] } }))
        .updates(
            json!({ "mount_point": { "size": "3G", "path": "/srv", "mount_options": ["nodev"] } }),
        )
        .replaces(json!({ "disk": { "datastore_id": "shared" } }))
        .replaces(json!({ "mount_point": { "volume": "shared" } }))
}

fn network() -> Case {
    let config = json!({
        "network_interface": [{
            "name": "eth0", "bridge": "vmbr0", "enabled": true, "firewall": true, "host_managed": true,
            "mac_address": "BC:24:11:00:00:01", "mtu": 1400, "rate_limit": 12.5, "vlan_id": 30,
        }],
        "wait_for_ip": { "ipv4": true, "ipv6": false },
        "initialization": {
            "hostname": "web", "entrypoint": "/sbin/init quiet",
            "dns": { "domain": "lab.example", "servers": ["192.0.2.1", "192.0.2.2"] },
            "ip_config": [{
                "ipv4": { "address": "192.0.2.20/24", "gateway": "192.0.2.1" },
                "ipv6": { "address": "2001:db8::20/64", "gateway": "2001:db8::1" },
            }],
            "user_account": { "password": "first secret", "keys": [format!("{KEY} first")] },
        },
    });
    let addresses = json!({
        "ipv4": { "address": "192.0.2.21/24", "gateway": "192.0.2.254" },
        "ipv6": { "address": "2001:db8::21/64", "gateway": "2001:db8::fe" },
    });
    let login = json!({ "password": "second secret", "keys": [format!("{KEY} second")] });
    container(on_pve1(config))
        .labelled("network")
        .needs("bridge", "proxmox_network_linux_bridge", create_bridge_config())
        // Its addresses would be left without a card, which draws a warning.
        .pins("network_interface")
        .updates(json!({ "initialization": { "ip_config": addresses } }))
        .updates(json!({ "initialization": { "hostname": "db", "entrypoint": "/bin/sh" } }))
        .updates(json!({ "initialization": { "dns": { "domain": "other.example", "servers": ["192.0.2.3"] } } }))
        .updates_together(json!({ "initialization": { "dns": { "server": "192.0.2.4", "servers": null } } }))
        .updates(json!({ "network_interface": { "name": "lan", "bridge": "${bridge.name}", "vlan_id": 31 } }))
        .updates(json!({ "network_interface": { "mtu": 1300, "rate_limit": 1 } }))
        .updates(json!({ "network_interface": { "mac_address": "BC:24:11:00:00:02" } }))
        .replaces(json!({ "initialization": { "user_account": login } }))
}

fn clone() -> Case {
    let source = on_pve1(json!({ "template": true, "start_on_boot": false }));
    let config = json!({
        "node_name": "pve2", "initialization": { "hostname": "copy" },
        "description": "Made from a template",
        "clone": { "vm_id": "${first.vm_id}", "node_name": "pve1", "datastore_id": "shared" },
    });
    container(config)
        .labelled("clone")
        .needs("first", CONTAINER, source.clone())
        .needs("second", CONTAINER, source)
        .pins("clone")
        .tested_in(
            "proxmox::containers::twenty_clones_of_one_template_wait_their_turn",
            &["clone.full"],
        )
        .updates(json!({ "description": "A copy" }))
        .replaces(json!({ "clone": { "vm_id": "${second.vm_id}", "datastore_id": "local-lvm" } }))
        .pins("clone.node_name")
}
