//! The VM, one group of attributes at a time. Most are stopped, which makes each change quick.

use ironbridge_tests::harness::Case;
use serde_json::{Value as Json, json};

use super::proxmox::{AS_ROOT, PROXMOX_8, create_bridge_config, create_snippet_config};

const FILE: &str = "proxmox_virtual_environment_file";
const VM: &str = "proxmox_virtual_environment_vm";
pub const KEY: &str =
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA";

pub fn cases() -> Vec<Case> {
    let resources = [
        general(),
        steering(),
        compute(),
        firmware(),
        devices(),
        watchdog_model(),
        passthrough(),
        root_only_options(),
        host_devices(),
        disks(),
        images(),
        network(),
        cloud_init(),
        snippets(),
        cloned(),
        template(),
    ];
    resources.into_iter().chain(lookups()).collect()
}

fn stopped(mut config: Json) -> Json {
    // Pulumi would make up a name from the case's, whose underscores Proxmox refuses.
    config["name"] = config["name"].as_str().unwrap_or("guest").into();
    config["node_name"] = "pve1".into();
    config["started"] = config["started"].as_bool().unwrap_or_default().into();
    config
}

fn vm(label: &'static str, config: Json) -> Case {
    let case = Case::resource(VM, stopped(config)).labelled(label);
    case.imported_by("${self.node_name}/${self.id}")
}

fn image(name: &str, content: &str) -> Json {
    json!({
        "node_name": "pve1", "datastore_id": "shared", "content_type": content,
        "url": format!("https://images.example/{name}"), "file_name": format!("${{unique.0}}-{name}"),
    })
}

fn general() -> Case {
    let config = json!({
        "vm_id": 7001, "name": "web", "description": "Serves\nthe site", "tags": ["b", "a"],
        "started": true, "on_boot": true, "acpi": true, "tablet_device": true,
        "keyboard_layout": "de", "hotplug": "disk,network", "migrate": true, "protection": false,
        "startup": { "order": 2, "up_delay": 10, "down_delay": 20 },
        "agent": { "enabled": true, "trim": true, "type": "isa", "timeout": "1m" },
        "network_device": [{}],
    });
    vm("general", config)
        // No resource makes a pool.
        .tested_in("proxmox::vm::clones::pools_are_joined_and_changed", &["pool_id"])
        .updates(json!({ "name": "www", "description": "é ✓ 100%", "tags": ["c"] }))
        .updates(json!({ "keyboard_layout": "fr", "hotplug": "0" }))
        .updates(json!({ "startup": { "order": 3, "up_delay": 0, "down_delay": 5 } }))
        .updates(json!({ "agent": { "type": "virtio", "timeout": "2m" } }))
        .updates(json!({ "node_name": "pve2" }))
        .replaces(json!({ "vm_id": 7002 }))
}

fn steering() -> Case {
    let config = json!({
        "migrate": false, "reboot": false, "reboot_after_update": true, "stop_on_destroy": false,
        "purge_on_destroy": true, "delete_unreferenced_disks_on_destroy": true,
        "agent": { "trim": true, "wait_for_ip": { "ipv4": true, "ipv6": false, "disabled": false } },
    });
    let limits = json!({
        "timeout_clone": 60, "timeout_create": 60, "timeout_migrate": 60, "timeout_move_disk": 60,
        "timeout_reboot": 60, "timeout_shutdown_vm": 60, "timeout_start_vm": 60, "timeout_stop_vm": 60,
    });
    // It only reports.
    vm("steering", config)
        .tested_in("proxmox::vm::power::addresses_come_from_the_agent", &["mac_addresses"])
        .updates(limits)
        .replaces(json!({ "node_name": "pve3" }))
}

fn compute() -> Case {
    let config = json!({
        "cpu": {
            "type": "host", "cores": 4, "sockets": 2, "hotplugged": 2, "flags": ["+aes", "-pcid"],
            "limit": 1.5, "units": 200, "numa": true,
        },
        "memory": { "dedicated": 2048, "floating": 256 },
        "numa": [{ "device": "numa0", "cpus": "0-3", "memory": 1024, "hostnodes": "0", "policy": "bind" }],
    });
    let cpu = json!({
        "type": "x86-64-v3", "cores": 6, "sockets": 1, "hotplugged": 3, "flags": ["+pcid"],
        "limit": 2, "units": 50,
    });
    let numa = json!({
        "device": "numa1", "cpus": "0;2", "memory": 512, "hostnodes": "0-1", "policy": "interleave",
    });
    vm("compute", config)
        // It starts only on a node that has this NUMA layout.
        .pins("started")
        // Upstream accepts `numa` blocks only with this.
        .pins("cpu")
        .pins("cpu.numa")
        .updates(json!({ "cpu": cpu, "numa": numa }))
        .updates(json!({ "memory": { "dedicated": 4096, "floating": 512 } }))
}

fn firmware() -> Case {
    let texts = |text: &str| {
        json!({
            "manufacturer": text, "product": text, "version": text, "serial": text, "sku": text,
            "family": text,
        })
    };
    let config = json!({
        "bios": "ovmf", "machine": "q35", "operating_system": { "type": "l26" },
        "smbios": texts("ds=nocloud;h=a,b"), "cpu": { "numa": true },
        "efi_disk": { "datastore_id": "shared", "file_format": "raw", "type": "4m", "pre_enrolled_keys": false },
        "tpm_state": { "datastore_id": "shared", "version": "v2.0" },
    });
    vm("firmware", config)
        .updates(json!({ "bios": "seabios", "machine": "pc-q35-9.2" }))
        .updates(json!({ "operating_system": { "type": "solaris" }, "smbios": texts("é") }))
        .updates(json!({ "smbios": { "uuid": "6f1c0c5e-3f0a-4f55-9d67-2b1b5f1f0a01" } }))
        .updates(json!({ "efi_disk": { "datastore_id": "local", "file_format": "qcow2" } }))
        .updates(json!({ "tpm_state": { "datastore_id": "local" } }))
        .replaces(json!({ "efi_disk": { "type": "2m" }, "tpm_state": { "version": "v1.2" } }))
}

fn devices() -> Case {
    let config = json!({
        "vga": { "type": "qxl", "memory": 32 },
        "serial_device": [{ "device": "socket" }],
        "audio_device": { "device": "AC97", "driver": "spice", "enabled": true },
        "rng": [{ "source": "/dev/urandom", "max_bytes": 512, "period": 500 }],
        "watchdog": { "enabled": true, "model": "i6300esb", "action": "reset" },
    });
    vm("devices", config)
        .pins("audio_device.driver")
        .updates(json!({ "vga": { "type": "virtio", "memory": 64, "clipboard": "vnc" } }))
        .updates(
            json!({ "serial_device": [{}, {}], "audio_device": { "device": "ich9-intel-hda" } }),
        )
        .updates(json!({ "rng": { "source": "/dev/hwrng", "max_bytes": 64, "period": 100 } }))
        .updates(json!({ "watchdog": { "action": "pause" } }))
}

/// Proxmox VE 9.3 has only one model.
fn watchdog_model() -> Case {
    vm("watchdog_model", json!({ "watchdog": { "enabled": true, "model": "ib700" } }))
        .on(PROXMOX_8)
        .updates(json!({ "watchdog": { "model": "i6300esb" } }))
}

fn passthrough() -> Case {
    let config = json!({
        "hostpci": [{
            "device": "hostpci0", "mapping": "gpu", "mdev": "nvidia-1", "pcie": true, "rombar": true,
            "xvga": true,
        }],
        "usb": [{ "mapping": "stick", "usb3": true }],
        "virtiofs": [{
            "mapping": "media", "cache": "always", "direct_io": true, "expose_acl": false,
            "expose_xattr": true,
        }],
    });
    let pci = json!({ "device": "hostpci3", "mapping": "nic", "mdev": "nvidia-2" });
    vm("passthrough", config)
        .updates(json!({ "hostpci": pci, "usb": { "mapping": "camera" } }))
        .updates_together(json!({ "usb": { "host": "spice", "mapping": null } }))
        .updates(json!({ "virtiofs": { "mapping": "backup", "cache": "never" } }))
}

fn root_only_options() -> Case {
    let config = json!({
        "kvm_arguments": "-no-reboot", "hook_script_file_id": "${a.id}",
        "cpu": { "affinity": "0-3", "architecture": "x86_64", "numa": true },
        "memory": { "shared": 64, "hugepages": "2", "keep_hugepages": true },
        "amd_sev": { "type": "es", "allow_smt": true, "kernel_hashes": true, "no_debug": true, "no_key_sharing": true },
    });
    vm("root_only", config)
        // Upstream accepts huge pages only with this.
        .pins("cpu")
        .pins("cpu.numa")
        .on(AS_ROOT)
        .needs("a", FILE, create_snippet_config("a.sh", "#!/bin/sh"))
        .needs("b", FILE, create_snippet_config("b.sh", "#!/bin/sh"))
        .updates(json!({ "kvm_arguments": "-S", "hook_script_file_id": "${b.id}" }))
        .updates(json!({ "cpu": { "affinity": "1,3", "architecture": "aarch64" } }))
        .updates(json!({ "memory": { "shared": 32, "hugepages": "any" } }))
        .updates(json!({ "amd_sev": { "type": "snp" } }))
}

fn host_devices() -> Case {
    let config = json!({
        "hostpci": [{ "device": "hostpci0", "id": "0000:01:00.0", "rom_file": "a.rom" }],
        "usb": [{ "host": "046d:c52b" }], "serial_device": [{ "device": "/dev/ttyS0" }],
        "disk": [{ "interface": "sata2", "datastore_id": "", "path_in_datastore": "/dev/sdb" }],
    });
    vm("host_devices", config)
        .on(AS_ROOT)
        .pins("disk.datastore_id")
        .updates(json!({ "hostpci": { "id": "0000:02:00", "rom_file": "b.rom" }, "usb": { "host": "spice" } }))
        .updates_together(json!({ "hostpci": { "id": null, "mapping": "gpu" } }))
        .updates(json!({ "serial_device": { "device": "socket" } }))
        .updates(json!({ "disk": { "path_in_datastore": "/dev/sdc" } }))
}

fn disks() -> Case {
    let speed = |it: u32| {
        json!({
            "read": it, "read_burstable": it, "write": it, "write_burstable": it, "iops_read": it,
            "iops_read_burstable": it, "iops_write": it, "iops_write_burstable": it,
        })
    };
    let config = json!({
        "scsi_hardware": "virtio-scsi-single",
        "disk": [{
            "interface": "scsi1", "datastore_id": "shared", "size": 4, "file_format": "raw",
            "aio": "native", "cache": "writeback", "discard": "on", "iothread": true, "ssd": true,
            "queues": 2, "serial": "one", "backup": true, "replicate": true, "speed": speed(10),
        }],
        "network_device": [{}, {}], "boot_order": ["net0", "net1"],
    });
    let disk = json!({
        "datastore_id": "local", "file_format": "qcow2", "aio": "threads", "cache": "unsafe",
        "discard": "ignore", "queues": 4, "serial": "two", "speed": speed(20),
    });
    vm("disks", config)
        // A refresh shows only the disks that state knows.
        .tested_in("proxmox::vm::disks::order_means_nothing", &["disk.interface"])
        .one_way("disk.size")
        .updates(json!({ "disk": { "size": 6 } }))
        .updates(json!({ "disk": disk, "scsi_hardware": "lsi", "boot_order": ["net1"] }))
}

fn images() -> Case {
    let download = "proxmox_download_file";
    let config = json!({
        "disk": [
            { "interface": "virtio1", "file_id": "${first.id}" }
        ],
        "cdrom": { "file_id": "${first.id}", "enabled": false }, "network_device": [{}],
    });
    vm("images", config)
        .needs("first", download, image("first.img", "iso"))
        .needs("second", download, image("second.img", "iso"))
        .needs("cloud", download, image("cloud.qcow2", "import"))
        // A refresh looks only at the slot that state knows.
        .tested_in("proxmox::vm::power::only_what_is_pending_restarts_it", &["cdrom.interface"])
        .updates(json!({ "cdrom": { "file_id": "${second.id}" } }))
        .updates(json!({ "disk": { "import_from": "${cloud.id}" } }))
        .replaces(json!({ "disk": { "file_id": "${second.id}" } }))
}

fn network() -> Case {
    let card = json!({
        "bridge": "vmbr0", "model": "virtio", "mac_address": "bc:24:11:00:00:01", "vlan_id": 10,
        "trunks": "20;30", "firewall": true, "disconnected": true, "mtu": 1400, "queues": 2,
        "rate_limit": 12.5, "enabled": true,
    });
    let other = json!({
        "bridge": "${bridge.name}", "model": "e1000", "mac_address": "BC:24:11:00:00:02", "vlan_id": 11,
        "trunks": "40", "mtu": 1, "queues": 4, "rate_limit": 100,
    });
    vm("network", json!({ "network_device": [card, {}] }))
        .needs("bridge", "proxmox_network_linux_bridge", create_bridge_config())
        .updates(json!({ "network_device": other }))
}

fn cloud_init() -> Case {
    let block = |n: u32, datastore: &str, interface: &str, format: &str| {
        json!({ "initialization": {
            "datastore_id": datastore, "interface": interface, "file_format": format, "upgrade": n == 1,
            "dns": { "domain": format!("lab{n}.example"), "servers": [format!("192.0.2.{n}"), "2001:db8::1"] },
            "ip_config": {
                "ipv4": { "address": format!("192.0.2.1{n}/24"), "gateway": format!("192.0.2.{n}") },
                "ipv6": { "address": format!("2001:db8::1{n}/64"), "gateway": format!("2001:db8::{n}") },
            },
            "user_account": { "username": format!("user{n}"), "keys": [format!("{KEY} a+b@{n}\n")] },
        } })
    };
    vm("cloud_init", block(1, "shared", "ide0", "raw")).updates(block(2, "local", "scsi5", "qcow2"))
}

fn snippets() -> Case {
    let files = |id: &str, layout: &str| {
        json!({
            "type": layout, "user_data_file_id": id, "vendor_data_file_id": id,
            "network_data_file_id": id, "meta_data_file_id": id,
        })
    };
    let mut config = json!({ "initialization": files("${a.id}", "nocloud") });
    config["initialization"]["user_account"] =
        json!({ "username": "admin", "password": "first secret" });
    vm("snippets", config)
        .needs("a", FILE, create_snippet_config("a.yaml", "#cloud-config"))
        .needs("b", FILE, create_snippet_config("b.yaml", "#cloud-config"))
        // No read tells one password from another.
        .tested_in(
            "proxmox::vm::faults::a_changed_password_is_applied",
            &["initialization.user_account.password"],
        )
        .replaces(json!({ "initialization": files("${b.id}", "configdrive2") }))
}

fn base(node: &str) -> Json {
    let mut config = stopped(json!({ "template": true, "network_device": [{}] }));
    config["node_name"] = node.into();
    config
}

fn cloned() -> Case {
    let clone = json!({ "vm_id": "${a.vm_id}", "node_name": "pve1", "full": true, "retries": 1 });
    vm("cloned", json!({ "name": "copy", "clone": clone, "memory": { "dedicated": 1024 } }))
        .needs("a", VM, base("pve1"))
        .needs("b", VM, base("pve1"))
        .needs("c", VM, base("pve2"))
        .updates(json!({ "memory": { "dedicated": 2048 } }))
        .replaces(
            json!({ "clone": { "vm_id": "${b.vm_id}", "datastore_id": "shared", "retries": 2 } }),
        )
        .replaces_together(json!({ "clone": { "vm_id": "${c.vm_id}", "node_name": "pve2" } }))
}

fn template() -> Case {
    vm("template", json!({ "template": false, "disk": [{ "interface": "scsi1" }] }))
        .one_way("template")
        .updates(json!({ "template": true }))
}

fn lookups() -> [Case; 2] {
    let it = stopped(json!({ "name": "found-${unique.0}", "tags": ["y", "x"] }));
    let found = json!({
        "name": "found-${unique.0}", "node_name": "pve1", "vm_id": "${it.vm_id}", "tags": ["x", "y"],
        "status": "stopped", "template": false,
    });
    let one = json!({ "node_name": "pve1", "vm_id": "${it.vm_id}", "status": "stopped", "template": false });
    let filter =
        json!({ "name": "name", "regex": true, "values": ["^fo.nd-${unique.0}$", "none"] });
    let many = json!({ "node_name": "${it.node_name}", "tags": ["x"], "filter": [filter] });
    [
        Case::data_source(VM, one, found.clone()).needs("it", VM, it.clone()),
        Case::data_source("proxmox_virtual_environment_vms", many, json!({ "vms": [found] }))
            .needs("it", VM, it)
            .needs("untagged", VM, stopped(json!({ "name": "found-${unique.0}" })))
            .needs("other", VM, stopped(json!({ "name": "other", "tags": ["x"] }))),
    ]
}
