use std::collections::BTreeSet;

use ironbridge_core::prelude::*;

use super::Kind;
use super::common::{Common, is_plain_name};
use crate::client::{Entry, Form};
use crate::names::short_and_long_in;

/// A Linux bridge on a node, to which guests' network cards connect.
///
/// Each change reloads the node's network, which also applies edits that others have staged.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Bridge {
    #[serde(flatten)]
    common: Common,
    /// The node's interfaces that the bridge joins, in any order.
    #[schemars(transform = same_if(|ours, theirs| sorted(ours.strings()) == sorted(theirs.strings())))]
    ports: Option<Vec<String>>,
    /// Lets one bridge carry several VLANs. Without it a new bridge does not, and others stay as they are.
    #[schemars(transform = computed)]
    vlan_aware: Option<bool>,
    /// With `vlan_aware`: the VLANs carried, such as `10 20-29`. Proxmox starts with `2-4094`.
    #[schemars(transform = computed, transform = check(check_vids))]
    vids: Option<String>,
}

impl Kind for Bridge {
    const TYPE: &str = "bridge";

    fn definition() -> Definition {
        short_and_long_in("network/linux", "bridge", "network_linux_bridge", "Bridge")
            .referred_to(&[Reference { attribute: "name", held_by: &["bridge"] }])
    }

    fn validate(config: &Value, problems: &mut Diagnostics) {
        if config["name"].as_str().is_some_and(|name| !is_plain_name(name, 10)) {
            problems.refuse("name", "must be a letter and then one to nine letters, digits or _");
        }
        if config["vids"].is_set()
            && matches!(config["vlan_aware"], Value::Null | Value::Bool(false))
        {
            problems.refuse("vids", "needs `vlan_aware = true`");
        }
    }

    fn plan(draft: &mut Draft) {
        if !draft.config["vids"].is_null() {
            return;
        }
        if draft.planned()["vlan_aware"] == Value::Bool(false) {
            draft.set("vids", Value::Null);
        } else if draft.changes("vlan_aware") {
            draft.set("vids", Value::Unknown);
        }
    }

    fn common(&self) -> &Common {
        &self.common
    }

    fn own_options(&self, form: Form) -> Form {
        let ports = sorted(self.ports.iter().flatten().map(String::as_str));
        form.with_some("bridge_ports", Some(ports).filter(|ports| !ports.is_empty()))
            .with_switch("bridge_vlan_aware", self.vlan_aware == Some(true))
            .with_some("bridge_vids", self.vids.as_ref())
    }

    fn from_entry(common: Common, entry: &Entry) -> Result<Self> {
        let ports = entry.text("bridge_ports").unwrap_or_default();
        let ports = Vec::from_iter(ports.split_whitespace().map(str::to_owned));
        Ok(Self {
            common,
            ports: Some(ports).filter(|ports| !ports.is_empty()),
            vlan_aware: Some(entry.flag("bridge_vlan_aware").unwrap_or_default()),
            vids: entry.text("bridge_vids"),
        })
    }
}

/// The ports as Proxmox reports them.
fn sorted<'a>(ports: impl IntoIterator<Item = &'a str>) -> String {
    let distinct = BTreeSet::from_iter(ports.into_iter().flat_map(str::split_whitespace));
    Vec::from_iter(distinct).join(" ")
}

fn check_vids(vids: &str) -> Result<(), String> {
    let is_tag = |tag: &str| !tag.starts_with('+') && matches!(tag.parse::<u16>(), Ok(1..=4094));
    match vids.split(' ').all(|range| range.splitn(2, '-').all(is_tag)) {
        true => Ok(()),
        false => {
            Err(format!("must be tags and ranges from 1 to 4094 like \"10 20-29\", not {vids:?}"))
        }
    }
}
