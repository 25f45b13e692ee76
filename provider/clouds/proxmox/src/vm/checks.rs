//! What a VM's configuration must meet before anything is sent.

use std::collections::BTreeMap;

use ironbridge_core::prelude::*;
use regex_lite::Regex;

pub const SCSI_CONTROLLERS: &[&str] =
    &["lsi", "lsi53c810", "megasas", "pvscsi", "virtio-scsi-pci", "virtio-scsi-single"];
pub const KEYBOARD_LAYOUTS: &[&str] = &[
    "da", "de", "de-ch", "en-gb", "en-us", "es", "fi", "fr", "fr-be", "fr-ca", "fr-ch", "hu", "is",
    "it", "ja", "lt", "mk", "nl", "no", "pl", "pt", "pt-br", "sl", "sv", "tr",
];
pub const FORMATS: &[&str] = &["qcow2", "raw", "vmdk"];
/// The buses that a drive can be on, and how many drives each takes.
pub const BUSES: &[(&str, u32)] = &[("ide", 4), ("sata", 6), ("scsi", 31), ("virtio", 16)];
/// A CD-ROM drive cannot be on the last of them.
pub const CDROM_BUSES: &[(&str, u32)] = BUSES.split_at(3).0;

/// Checks all of `text` against a regular expression.
pub fn pattern(text: &str, pattern: &str, wanted: &str) -> Result<(), String> {
    let pattern = Regex::new(&format!("^(?:{pattern})$")).expect("the patterns are ours");
    if pattern.is_match(text) { Ok(()) } else { Err(format!("must be {wanted}, not {text:?}")) }
}

pub fn dns_name(name: &str) -> Result<(), String> {
    let is_label = |label: &str| {
        let is_plain = label.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-');
        is_plain && !label.is_empty() && label.trim_matches('-') == label
    };
    match name.split('.').all(is_label) {
        true => Ok(()),
        false => Err(format!("must be a DNS name of letters, digits, - and dots, not {name:?}")),
    }
}

pub fn machine(machine: &str) -> Result<(), String> {
    let known = r"(pc|q35|virt)(-[\w.+-]+|\+pve\d+)?(,[\w-]+=\w+)*";
    pattern(machine, known, "a machine type such as \"q35\" or \"pc-i440fx-9.2\"")
}

pub fn hotplug(list: &str) -> Result<(), String> {
    const KINDS: [&str; 6] = ["cloudinit", "cpu", "disk", "memory", "network", "usb"];
    match matches!(list, "0" | "1") || list.split(',').all(|kind| KINDS.contains(&kind)) {
        true => Ok(()),
        false => Err(format!("must be 0, 1 or some of {}, not {list:?}", KINDS.join(","))),
    }
}

pub fn ranges(text: &str) -> Result<(), String> {
    pattern(text, r"\d+(-\d+)?(;\d+(-\d+)?)*", "numbers or ranges such as \"0-3;8\"")
}

/// The checks across attributes.
pub fn across(config: &Value, problems: &mut Diagnostics) {
    let blocks = |name: &'static str| {
        let numbered = config[name].items().iter().enumerate();
        numbered.map(move |(at, block)| (format!("{name}.{at}"), block))
    };
    let mut slots = BTreeMap::new();
    let keyed = [
        ("disk", "interface"),
        ("cdrom", "interface"),
        ("initialization", "interface"),
        ("hostpci", "device"),
        ("numa", "device"),
    ];
    for (name, key) in keyed {
        for (path, block) in blocks(name) {
            let Some(slot) = block[key].as_str().filter(|slot| !slot.is_empty()) else { continue };
            if let Some(other) = slots.insert(slot, path.clone()) {
                problems.refuse(&*format!("{path}.{key}"), format!("is {slot}, which {other} has"));
            }
        }
    }
    for (path, disk) in blocks("disk") {
        let is_scsi = disk["interface"].as_str().is_none_or(|slot| slot.starts_with("scsi"));
        let queues = disk["queues"].as_i64().unwrap_or_default();
        if queues == 1 || (queues > 0 && !is_scsi) {
            problems.refuse(&*format!("{path}.queues"), "must be 0, or on a scsi disk 2 or more");
        }
        for (index, speed) in disk["speed"].items().iter().enumerate() {
            for limit in ["read", "write"] {
                let burst_limit = format!("{limit}_burstable");
                let has_burst_limit = speed[burst_limit.as_str()].as_i64().is_some_and(|it| it > 0);
                if has_burst_limit && speed[limit].is_zero() {
                    let burst_path = format!("{path}.speed.{index}.{burst_limit}");
                    problems.refuse(&*burst_path, format!("requires `{limit}` to be above 0"));
                }
            }
        }
    }
    for (name, key) in [("hostpci", "id"), ("usb", "host")] {
        for (path, _) in blocks(name).filter(|(_, it)| it[key].is_zero() && it["mapping"].is_zero())
        {
            if config[name].is_known() {
                problems.refuse(&*path, format!("must have `{key}` or `mapping`"));
            }
        }
    }
    for (path, _) in blocks("rng").skip(1) {
        problems.refuse(&*path, "is one too many: a VM can have one source of randomness");
    }
}
