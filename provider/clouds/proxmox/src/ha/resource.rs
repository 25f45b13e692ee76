use ironbridge_core::prelude::*;

use super::comment;
use crate::client::{Entry, Form, Lock};
use crate::guest_id::{GUEST_TYPES, GuestId, guest_type};
use crate::names::short_and_long;
use crate::section::{ConfigSection, check_section_name};

/// Puts a VM or container under the cluster's high-availability manager.
///
/// Destroying it leaves the guest as it is, but takes the guest out of every HA rule.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct HaResource {
    /// The guest, such as `vm:100` or `ct:200`.
    #[schemars(transform = identity)]
    pub resource_id: GuestId,
    /// Kind of guest. It follows from `resource_id`.
    #[schemars(transform = computed, transform = one_of(GUEST_TYPES))]
    pub r#type: Option<String>,
    /// What the manager should make of the guest. `enabled` is another word for `started`.
    #[serde(default = "started")]
    #[schemars(transform = one_of(&["started", "enabled", "stopped", "disabled", "ignored"]))]
    #[schemars(transform = same_if(|ours, theirs| means_started(ours) && means_started(theirs)))]
    pub state: String,
    /// How often to restart a guest that fails to start, on the same node.
    #[schemars(range(max = 10))]
    pub max_restart: Option<u32>,
    /// How often to move it to another node once those restarts have failed.
    #[schemars(range(max = 10))]
    pub max_relocate: Option<u32>,
    /// Moves the guest back when a node of higher priority returns. Needs Proxmox VE 9.
    pub failback: Option<bool>,
    /// HA group of the guest, on Proxmox VE 8. Version 9 has rules instead.
    #[schemars(transform = check(check_section_name))]
    pub group: Option<String>,
    /// A note for people, on one line.
    #[schemars(length(max = 4096), transform = check(comment::check_for_resource))]
    #[schemars(transform = same_if(comment::same_on_resource))]
    pub comment: Option<String>,
}

fn started() -> String {
    "started".to_owned()
}

fn means_started(state: &Value) -> bool {
    matches!(state.as_str(), Some("started" | "enabled"))
}

impl ConfigSection for HaResource {
    const PATH: &str = "cluster/ha/resources";
    const LOCK: Lock = Lock::Ha;
    const KEY: &str = "sid";

    fn definition() -> Definition {
        short_and_long("HA resource", "haresource", "Haresource")
            .imported_as(&["{resource_id}"])
            .unwritten(|_| vec!["type"])
            .referred_to(&[Reference { attribute: "resource_id", held_by: &["resources"] }])
    }

    fn validate(config: &Value, problems: &mut Diagnostics) {
        if let (Some(id), Some(written)) = (config["resource_id"].as_str(), config["type"].as_str())
            && guest_type(id) != written
        {
            problems
                .refuse("type", format!("must be {:?} for {id}, or be left out", guest_type(id)));
        }
    }

    fn name(&self) -> &str {
        &self.resource_id.0
    }

    fn to_form(&self) -> Form {
        Form::default()
            .with("state", &self.state)
            .with_some("max_restart", self.max_restart)
            .with_some("max_relocate", self.max_relocate)
            .with_some("failback", self.failback.map(u8::from))
            .with_some("group", self.group.as_ref())
            .with_some("comment", comment::kept(self.comment.as_deref()))
    }

    fn from_entry(entry: &Entry) -> Result<Self> {
        Ok(Self {
            resource_id: GuestId(entry.required("sid")?),
            r#type: entry.text("type"),
            state: entry.text("state").unwrap_or_else(started),
            max_restart: entry.number("max_restart")?,
            max_relocate: entry.number("max_relocate")?,
            failback: entry.flag("failback"),
            group: entry.text("group"),
            comment: entry.text("comment").as_deref().map(comment::repair_from_resource),
        })
    }

    fn complete(self) -> Self {
        Self { r#type: Some(guest_type(self.name()).to_owned()), ..self }
    }
}
