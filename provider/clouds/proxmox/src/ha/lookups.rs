use std::collections::BTreeSet;

use ironbridge_core::prelude::*;

use super::HaResource;
use crate::client::{Client, Entry, Form};
use crate::guest_id::{GUEST_TYPES, GuestId};
use crate::names::short_and_long;
use crate::section::{ConfigSection, Section};

/// The high-availability settings of one guest.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct HaResourceLookup {
    /// The guest, such as `vm:100` or `ct:200`.
    resource_id: GuestId,
    /// Kind of guest: `vm` or `ct`.
    #[schemars(transform = output)]
    r#type: Option<String>,
    /// What the manager should make of the guest.
    #[schemars(transform = output)]
    state: Option<String>,
    /// How often a guest that fails to start is restarted on the same node, if set.
    #[schemars(transform = output)]
    max_restart: Option<u32>,
    /// How often it is then moved to another node, if set.
    #[schemars(transform = output)]
    max_relocate: Option<u32>,
    /// Whether it moves back when a node of higher priority returns, if set.
    #[schemars(transform = output)]
    failback: Option<bool>,
    /// Its HA group, on Proxmox VE 8.
    #[schemars(transform = output)]
    group: Option<String>,
    /// The note on it.
    #[schemars(transform = output)]
    comment: Option<String>,
}

#[async_trait]
impl DataSource for HaResourceLookup {
    type Client = Client;

    fn definition() -> Definition {
        short_and_long("HA resource", "haresource", "getHaresource")
    }

    async fn read(self, client: &Client, call: &Call) -> Result<Self> {
        let id = self.id();
        let found =
            Section::<HaResource>::read(client, call, &id, None).await?.ok_or_else(|| {
                Error::new(format!("{id} is not managed by HA."))
                    .at("resource_id")
                    .next_step("Check the id, or make the guest an HA resource first.")
            })?;
        Ok(Self {
            resource_id: self.resource_id,
            r#type: found.r#type,
            state: Some(found.state),
            max_restart: found.max_restart,
            max_relocate: found.max_relocate,
            failback: found.failback,
            group: found.group,
            comment: found.comment,
        })
    }

    fn id(&self) -> String {
        self.resource_id.0.clone()
    }
}

/// The guests that the high-availability manager looks after.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct HaResourceList {
    /// Lists only this kind of guest.
    #[schemars(transform = one_of(GUEST_TYPES))]
    r#type: Option<String>,
    /// Their ids, such as `vm:100`.
    #[serde(default)]
    #[schemars(transform = output)]
    resource_ids: BTreeSet<String>,
}

#[async_trait]
impl DataSource for HaResourceList {
    type Client = Client;

    fn definition() -> Definition {
        short_and_long("list of HA resources", "haresources", "getHaresources")
    }

    async fn read(self, client: &Client, call: &Call) -> Result<Self> {
        let query = Form::default().with_some("type", self.r#type.as_ref());
        let entries: Vec<Entry> = client.get(call, HaResource::PATH, &query).await?;
        let ids = entries.iter().map(|entry| entry.required(HaResource::KEY));
        Ok(Self { resource_ids: ids.collect::<Result<_>>()?, ..self })
    }

    fn id(&self) -> String {
        self.r#type.as_ref().map_or("haresources".to_owned(), |kind| format!("haresources:{kind}"))
    }
}
