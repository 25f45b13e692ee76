//! Which changes Proxmox applies to a VM that runs, after `vmconfig_hotplug_pending` in qemu-server.
//!
//! Only a plan goes by this. An update asks Proxmox what is left pending.

use super::cloud_init::Initialization;
use super::options::{family, parse_vm_card};
use crate::client::Entry;
use crate::properties::Properties;

const ALWAYS: [&str; 10] = [
    "cpulimit",
    "cpuunits",
    "description",
    "hookscript",
    "name",
    "onboot",
    "protection",
    "shares",
    "startup",
    "tags",
];

/// Whether the option gets its `new` value at once. `None` deletes it.
pub fn applies(config: &Entry, key: &str, new: Option<&str>) -> bool {
    let old = config.text(key);
    let old = old.as_deref();
    let plugs = |kind: &str| match config.text("hotplug").as_deref() {
        None | Some("1") => matches!(kind, "disk" | "network" | "usb"),
        Some(kinds) => kinds.split(',').any(|it| it == kind),
    };
    let both = |parse: fn(&str) -> Properties| Some((parse(old?), parse(new?)));
    match family(key) {
        name if ALWAYS.contains(&name) || Initialization::has_option(key) => true,
        "hotplug" => {
            old.iter().chain(&new).all(|kinds| !kinds.contains("cpu") && !kinds.contains("memory"))
        }
        "vcpus" => plugs("cpu"),
        "memory" => plugs("memory"),
        "balloon" => (old == Some("0")) == (new == Some("0")),
        "tablet" => plugs("usb"),
        "usb" => {
            let system = config.text("ostype").unwrap_or_default();
            plugs("usb") && ["l26", "win8", "win10", "win11"].contains(&system.as_str())
        }
        "agent" => both(|text| Properties::parse("enabled", text)).is_some_and(|agents| {
            let is_off = |agent: &Properties| agent.get("enabled").ok().flatten() != Some(true);
            (is_off(&agents.0) && is_off(&agents.1)) || agree(&agents, &["enabled", "type"])
        }),
        "net" => {
            let is_same_card = |cards| agree(&cards, &["model", "macaddr", "mtu", "queues"]);
            plugs("network") || both(parse_vm_card).is_some_and(is_same_card)
        }
        bus @ ("ide" | "sata" | "scsi" | "virtio") => {
            match both(|text| Properties::parse("file", text)) {
                Some((held, _)) if held.text("media") == Some("cdrom") => true,
                Some(disks) if agree(&disks, &["file"]) => {
                    agree(&disks, &["aio", "cache", "discard", "iothread", "queues", "ssd"])
                }
                _ => plugs("disk") && matches!(bus, "scsi" | "virtio"),
            }
        }
        _ => false,
    }
}

fn agree((old, new): &(Properties, Properties), fields: &[&str]) -> bool {
    fields.iter().all(|field| old.text(field) == new.text(field))
}
