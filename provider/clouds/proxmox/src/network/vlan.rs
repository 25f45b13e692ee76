use ironbridge_core::prelude::*;

use super::Kind;
use super::common::{Common, is_plain_name};
use crate::client::{Entry, Form};
use crate::names::short_and_long_in;

/// A node's interface to one VLAN. A name such as `eno1.20` gives its `interface` and `vlan`.
///
/// Each change reloads the node's network, which also applies edits that others have staged.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Vlan {
    #[serde(flatten)]
    common: Common,
    /// The interface that carries the VLAN. Needed unless the name has a dot.
    #[schemars(transform = computed)]
    interface: Option<String>,
    /// The VLAN's tag. Needed unless the name is like `eno1.20` or `vlan20`.
    #[schemars(transform = computed, range(min = 1, max = 4094))]
    vlan: Option<u32>,
}

impl Kind for Vlan {
    const TYPE: &str = "vlan";

    fn definition() -> Definition {
        short_and_long_in("network/linux", "VLAN interface", "network_linux_vlan", "Vlan")
            .referred_to(&[Reference { attribute: "name", held_by: &["ports"] }])
    }

    fn validate(config: &Value, problems: &mut Diagnostics) {
        let Some(name) = config["name"].as_str() else { return };
        let (parent, tag) = match name.split_once('.') {
            Some((parent, tag)) => (Some(parent), Some(tag)),
            None => (None, name.strip_prefix("vlan")),
        };
        let tag = tag.and_then(|tag| tag.parse::<u32>().ok());
        if !is_plain_name(parent.unwrap_or(name), 20) || (parent.is_some() && tag.is_none()) {
            problems.refuse("name", "must be like \"eno1.20\", \"vlan20\" or \"storage\"");
        }
        // Proxmox would go by the name, and drop these without a word.
        if let Some((parent, _)) = parent.zip(config["interface"].as_str()).filter(|(a, b)| a != b)
        {
            problems.refuse("interface", format!("must be {parent:?} for {name}, or be left out"));
        }
        if let Some((tag, _)) =
            tag.map(i64::from).zip(config["vlan"].as_i64()).filter(|(a, b)| a != b)
        {
            problems.refuse("vlan", format!("must be {tag} for {name}, or be left out"));
        }
    }

    fn common(&self) -> &Common {
        &self.common
    }

    fn own_options(&self, form: Form) -> Form {
        form.with_some("vlan-raw-device", self.interface.as_ref()).with_some("vlan-id", self.vlan)
    }

    fn from_entry(common: Common, entry: &Entry) -> Result<Self> {
        Ok(Self {
            common,
            interface: entry.text("vlan-raw-device"),
            vlan: entry.number("vlan-id")?,
        })
    }
}
