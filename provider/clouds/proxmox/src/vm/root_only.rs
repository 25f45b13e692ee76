//! The changes of a VM that need `root@pam`: options for which qemu-server has no privilege, and
//! devices that name hardware of the node and not a mapping.

use ironbridge_core::Diagnostic;
use ironbridge_core::prelude::*;

use super::Vm;
use super::options::family;
use crate::client::{Client, Entry};
use crate::guest::Kind;
use crate::guest::root_only::{Comparison, RootOnlyRules};
use crate::root_only::{create_error, report_since_9_3};

/// Each attribute with its option.
const ROOT_ONLY_ATTRIBUTES: [(&str, &str); 7] = [
    ("kvm_arguments", "args"),
    ("hook_script_file_id", "hookscript"),
    ("cpu.0.affinity", "affinity"),
    ("cpu.0.architecture", "arch"),
    ("memory.0.hugepages", "hugepages"),
    ("memory.0.keep_hugepages", "keephugepages"),
    ("memory.0.shared", "ivshmem"),
];
const USE_MAPPING: &str = "Or name the device by `mapping`.";

impl RootOnlyRules for Vm {
    const KIND: Kind = Kind::Vm;
    const ATTRIBUTES: &[&str] = &[
        "kvm_arguments",
        "hook_script_file_id",
        "cpu",
        "memory",
        "amd_sev",
        "hostpci",
        "usb",
        "serial_device",
        "disk",
    ];

    fn parse_config(config: &Entry) -> Result<Self> {
        Self::from_config(config)
    }

    fn compare(comparison: &mut Comparison<'_>) {
        for (path, option) in ROOT_ONLY_ATTRIBUTES {
            comparison.check_attribute(path, option);
        }
        for (path, ..) in comparison.get_changed_blocks("amd_sev", None, &[]) {
            comparison.report(&path, "set, change or remove the option `amd-sev`", "");
        }
        for (path, before, after) in comparison.get_changed_blocks("hostpci", Some("device"), &[]) {
            if comparison.has_value(before, "id") || comparison.has_value(after, "id") {
                let action = "add, change or remove a PCI device that has an `id`";
                comparison.report(&get_path(path, after, "id"), action, USE_MAPPING);
            }
        }
        for (path, before, after) in comparison.get_changed_blocks("usb", None, &[]) {
            if [before, after].iter().any(|usb| usb["host"].as_str().is_some_and(is_usb_device)) {
                let action = "add, change or remove a USB device whose `host` is not `spice`";
                comparison.report(&get_path(path, after, "host"), action, USE_MAPPING);
            }
        }
        for (path, before, after) in comparison.get_changed_blocks("serial_device", None, &[]) {
            if is_host_path(&before["device"]) || is_host_path(&after["device"]) {
                let action = "add, change or remove a serial port that is not a `socket`";
                comparison.report(&get_path(path, after, "device"), action, "");
            }
        }
        // These only describe a device of the node, and are never sent for one. Detaching it needs
        // no root.
        let unsent = ["size", "file_format", "file_id", "import_from"];
        for (path, _, after) in comparison.get_changed_blocks("disk", Some("interface"), &unsent) {
            if after["datastore_id"].is_zero() && is_host_path(&after["path_in_datastore"]) {
                let action = "attach or change a disk that is a path on the node";
                comparison.report(&format!("{path}.path_in_datastore"), action, "");
            }
        }
    }

    fn find_clone_obstacle(config: &Entry) -> Option<String> {
        let is_host_device = |key: &&str| {
            let device = config.properties(key, "host");
            let host = device.as_ref().and_then(|device| device.text("host"));
            match family(key) {
                "hostpci" => host.is_some(),
                "usb" => host.is_some_and(is_usb_device),
                _ => false,
            }
        };
        config.keys().find(is_host_device).map(str::to_owned)
    }
}

/// Checks mapped PCI devices that have a `rom_file`, which only some versions restrict.
pub async fn check_rom_files(
    client: &Client,
    call: &Call,
    proposal: &Proposal<'_>,
    diagnostics: &mut Diagnostics,
) -> Result<()> {
    let [before, after] = [proposal.prior, proposal.planned].map(|vm| &vm["hostpci"]);
    let has_change = |pci: &Value, others: &Value| {
        pci["rom_file"].as_str().is_some_and(|file| !file.is_empty())
            && (proposal.is_create() || (others.is_known() && !others.items().contains(pci)))
    };
    let create_error = |path: &str| -> Diagnostic {
        create_error(path, "add, change or remove a PCI device that has a `rom_file`")
    };
    let index = after.items().iter().position(|pci| pci.is_known() && has_change(pci, before));
    let adopts_clone = proposal.prior["clone"].is_zero() && !proposal.planned["clone"].is_zero();
    let is_removed =
        !(adopts_clone && after.is_zero()) && before.items().iter().any(|it| has_change(it, after));
    let error = match index {
        Some(index) => Some(create_error(&format!("hostpci.{index}.rom_file"))),
        None => is_removed.then(|| create_error("hostpci")),
    };
    report_since_9_3(client, call, error, diagnostics).await
}

/// The path of the attribute `name` in `block`, or of the list from which the block is removed.
fn get_path(block_path: String, block: &Value, name: &str) -> String {
    if block.is_null() { block_path } else { format!("{block_path}.{name}") }
}

fn is_usb_device(host: &str) -> bool {
    !host.is_empty() && !host.eq_ignore_ascii_case("spice")
}

fn is_host_path(path: &Value) -> bool {
    path.as_str().is_some_and(|path| path.starts_with('/'))
}
