//! Which changes a running VM takes at once. The others stay pending.

use std::collections::BTreeMap;

use crate::proxmox::{
    cluster::Cluster,
    error::{Error, Result},
    format::split_list,
    guest::{Address, Guest, family},
    properties::Properties,
    schema::Scalar,
};

const ALWAYS: [&str; 20] = [
    "description",
    "hookscript",
    "lock",
    "name",
    "onboot",
    "protection",
    "shares",
    "startup",
    "tags",
    "cpuunits",
    "cpulimit",
    "unused",
    "cicustom",
    "cipassword",
    "citype",
    "ciupgrade",
    "ciuser",
    "nameserver",
    "searchdomain",
    "sshkeys",
];
/// The fields of a disk that QEMU takes only as it starts.
const FIXED_IN_A_DISK: [&str; 7] = ["aio", "cache", "discard", "iothread", "queues", "ro", "ssd"];

/// Applies the pending changes of `keys` to a running VM. One that fails stays pending.
pub fn apply_changes(vm: &Address, cluster: &mut Cluster, keys: &[String]) -> Result<()> {
    let guest = vm.find(cluster)?;
    let (mut applied_keys, mut errors) = (Vec::new(), BTreeMap::new());
    for key in keys.iter().filter(|key| can_apply(guest, key)) {
        let missing_bridge = match guest.pending.get(key) {
            Some(Some(Scalar::Text(card))) if family(key) == "net" => {
                cluster.find_missing_bridge(&vm.node, card)
            }
            _ => None,
        };
        if let Some(bridge) = missing_bridge {
            let message = format!("hotplug problem - interface {bridge} does not exist\n");
            errors.insert(key.clone(), message);
        } else {
            applied_keys.push(key.as_str());
        }
    }
    vm.apply_pending(cluster, |key| applied_keys.contains(&key))?;
    if errors.is_empty() { Ok(()) } else { Err(Error::Parameters(errors).after_commit()) }
}

fn can_apply(guest: &Guest, key: &str) -> bool {
    let features = match guest.config.text("hotplug") {
        None | Some("1") => "network,disk,usb",
        Some(features) => features,
    };
    let allows = |feature| split_list(features).any(|each| each == feature);
    let pending = guest.pending.get(key).and_then(Option::as_ref);
    let old = guest.config.text(key);
    let new = if let Some(Scalar::Text(text)) = pending { Some(text.as_str()) } else { None };
    let both =
        |parse: fn(&str) -> Properties| old.zip(new).map(|(old, new)| (parse(old), parse(new)));
    let agree = |(old, new): &(Properties, Properties), fields: &[&str]| {
        fields.iter().all(|field| old.get(field) == new.get(field))
    };
    match family(key) {
        name if ALWAYS.contains(&name) || name == "ipconfig" => true,
        "hotplug" => {
            [old, new].iter().flatten().all(|it| !it.contains("cpu") && !it.contains("memory"))
        }
        "tablet" => allows("usb"),
        "usb" => {
            allows("usb")
                && matches!(guest.config.text("ostype"), Some("l26" | "win8" | "win10" | "win11"))
        }
        "vcpus" => allows("cpu"),
        "memory" => allows("memory"),
        "balloon" => (guest.config.number(key) == Some(0)) == (pending == Some(&Scalar::Number(0))),
        "agent" => both(|it| Properties::parse("enabled", it))
            .is_some_and(|it| agree(&it, &["enabled", "type"])),
        "net" => {
            let card = both(super::config::parse_card);
            allows("network")
                || card.is_some_and(|it| agree(&it, &["model", "macaddr", "queues", "mtu"]))
        }
        "ide" | "sata" | "scsi" | "virtio" => match both(|it| Properties::parse("file", it)) {
            Some((old, _)) if old.get("media") == Some("cdrom") => true,
            Some(drive) if agree(&drive, &["file"]) => agree(&drive, &FIXED_IN_A_DISK),
            _ => allows("disk") && matches!(family(key), "scsi" | "virtio"),
        },
        _ => false,
    }
}
