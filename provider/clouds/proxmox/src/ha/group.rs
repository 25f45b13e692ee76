use ironbridge_core::prelude::*;

use super::comment;
use super::nodes::{self, RankedNodes, check_node_name};
use crate::client::{Entry, Form, Lock};
use crate::names::short_and_long;
use crate::section::{ConfigSection, check_section_name};

/// The nodes on which the HA resources that name this group run. Only Proxmox VE 8 has groups;
/// version 9 turns them into HA rules.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct HaGroup {
    /// Name of the group.
    #[schemars(transform = identity, transform = check(check_section_name))]
    group: String,
    /// Priority by node name. The highest wins, and null counts as 0.
    #[schemars(transform = at_least(1), transform = check_keys(check_node_name))]
    nodes: RankedNodes,
    /// Stops the guests rather than run them on any other node.
    #[serde(default)]
    restricted: bool,
    /// Leaves the guests where they are when a node of higher priority returns.
    #[serde(default)]
    no_failback: bool,
    /// A note for people, on one line.
    #[schemars(length(max = 4096), transform = check(comment::check_for_resource))]
    #[schemars(transform = same_if(comment::same_on_resource))]
    comment: Option<String>,
}

impl ConfigSection for HaGroup {
    const PATH: &str = "cluster/ha/groups";
    const LOCK: Lock = Lock::Ha;
    const KEY: &str = "group";
    const REMOVED_IN: Option<u32> = Some(9);

    fn definition() -> Definition {
        short_and_long("HA group", "hagroup", "Hagroup")
            .imported_as(&["{group}"])
            .referred_to(&[Reference { attribute: "group", held_by: &["group"] }])
    }

    fn name(&self) -> &str {
        &self.group
    }

    fn to_form(&self) -> Form {
        Form::default()
            .with("nodes", nodes::encode(&self.nodes))
            .with("restricted", u8::from(self.restricted))
            .with("nofailback", u8::from(self.no_failback))
            .with_some("comment", comment::kept(self.comment.as_deref()))
    }

    fn from_entry(entry: &Entry) -> Result<Self> {
        Ok(Self {
            group: entry.required("group")?,
            nodes: nodes::decode(entry)?,
            restricted: entry.flag("restricted").unwrap_or_default(),
            no_failback: entry.flag("nofailback").unwrap_or_default(),
            comment: entry.text("comment").as_deref().map(comment::repair_from_resource),
        })
    }
}
