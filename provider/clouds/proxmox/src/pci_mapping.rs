use ironbridge_core::prelude::*;
use regex_lite::Regex;

use crate::client::{Entry, Form, Lock};
use crate::ha::comment;
use crate::ha::nodes::check_node_name;
use crate::names::short_and_long_in;
use crate::properties::Properties;
use crate::section::{ConfigSection, Extent, check_section_name};

/// One name for like PCI devices on several nodes. A VM's `hostpci.mapping` takes it, which needs
/// no root login and works on each of those nodes.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct PciMapping {
    /// Name of the mapping.
    #[schemars(transform = identity, transform = check(check_section_name))]
    name: String,
    /// The devices. A node may have several, and a VM then gets the first that is free.
    #[schemars(length(min = 1), transform = set, transform = nested_attribute)]
    map: Vec<Device>,
    /// Says that the devices can be split into mediated ones, such as virtual GPUs.
    #[serde(default)]
    mediated_devices: bool,
    /// A note for people, on one line.
    #[schemars(length(max = 4096), transform = check(comment::check_for_resource))]
    #[schemars(transform = same_if(comment::same_on_resource))]
    comment: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Device {
    /// The node that has the device.
    #[schemars(transform = check(check_node_name))]
    node: String,
    /// Its address, such as `0000:01:00.0`. Without the last part, all of its functions.
    #[schemars(transform = check(check_path))]
    path: String,
    /// Its vendor and device id, such as `10de:2684`.
    #[schemars(transform = check(check_id))]
    id: String,
    /// Its subsystem's vendor and device id. If the device has one, no VM starts without it here.
    #[schemars(transform = check(check_id))]
    subsystem_id: Option<String>,
    /// Its IOMMU group. If the device is in one, no VM starts without it here.
    iommu_group: Option<i64>,
    /// A note for people, on one line and with no `,` or `=`.
    #[schemars(length(max = 4096), transform = check(check_note))]
    #[schemars(transform = same_if(comment::same_on_resource))]
    comment: Option<String>,
}

impl Device {
    /// Validation has kept the separators out of each field.
    fn encode(&self) -> String {
        let fields = [
            ("description", comment::kept(self.comment.as_deref()).map(str::to_owned)),
            ("id", Some(self.id.clone())),
            ("iommugroup", self.iommu_group.map(|group| group.to_string())),
            ("node", Some(self.node.clone())),
            ("path", Some(self.path.clone())),
            ("subsystem-id", self.subsystem_id.clone()),
        ];
        let given = fields.into_iter().filter_map(|(key, value)| Some(format!("{key}={}", value?)));
        Vec::from_iter(given).join(",")
    }

    fn decode(text: &str) -> Result<Self> {
        let fields = Properties::parse("", &comment::repair_from_resource(text));
        Ok(Self {
            node: fields.or_zero("node")?,
            path: fields.or_zero("path")?,
            id: fields.or_zero("id")?,
            subsystem_id: fields.get("subsystem-id")?,
            iommu_group: fields.get("iommugroup")?,
            comment: fields.get("description")?,
        })
    }
}

impl ConfigSection for PciMapping {
    const PATH: &str = "cluster/mapping/pci";
    const LOCK: Lock = Lock::PciMappings;
    const KEY: &str = "id";
    const LIST_EXTENT: Extent = Extent::Filtered;

    fn definition() -> Definition {
        short_and_long_in("hardware/mapping", "PCI mapping", "hardware_mapping_pci", "Pci")
            .imported_as(&["{name}"])
            .referred_to(&[Reference { attribute: "name", held_by: &["hostpci.mapping"] }])
    }

    fn name(&self) -> &str {
        &self.name
    }

    fn to_form(&self) -> Form {
        Form::default()
            .with_each("map", self.map.iter().map(Device::encode))
            .with_switch("mdev", self.mediated_devices)
            .with_some("description", comment::kept(self.comment.as_deref()))
    }

    fn from_entry(entry: &Entry) -> Result<Self> {
        Ok(Self {
            name: entry.required("id")?,
            map: entry
                .list("map")
                .iter()
                .map(|text| Device::decode(text))
                .collect::<Result<_>>()?,
            mediated_devices: entry.flag("mdev").unwrap_or_default(),
            comment: entry.text("description").as_deref().map(comment::repair_from_resource),
        })
    }
}

fn check_path(path: &str) -> Result<(), String> {
    let pattern = r"^[a-f0-9]{4,}:[a-f0-9]{2}:[a-f0-9]{2}(\.[a-f0-9])?$";
    path.split(';').try_for_each(|address| matches(pattern, address, "0000:01:00.0"))
}

fn check_id(id: &str) -> Result<(), String> {
    matches("^[0-9A-Fa-f]{4}:[0-9A-Fa-f]{4}$", id, "10de:2684")
}

fn matches(pattern: &str, text: &str, example: &str) -> Result<(), String> {
    match Regex::new(pattern).expect("the pattern is ours").is_match(text) {
        true => Ok(()),
        false => Err(format!("must be like {example:?}, not {text:?}")),
    }
}

fn check_note(note: &str) -> Result<(), String> {
    match note.contains([',', '=']) {
        true => Err("must not hold `,` or `=`, which Proxmox takes for separators".to_owned()),
        false => comment::check_for_resource(note),
    }
}
