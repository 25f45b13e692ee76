//! Containers.
//!
//! `model` holds the attributes, with a file for each group of blocks. Each says how its blocks are
//! read from a container's options and which options they stand for. `create` and `update` send the
//! difference; `volumes`, which hold data, are matched by their ids and never by position.

mod addresses;
mod clone;
mod create;
mod devices;
mod foresee;
mod idmap;
mod initialization;
mod model;
mod network;
mod plan;
mod read;
mod root_only;
mod system;
mod update;
mod volumes;

use std::time::Duration;

use ironbridge_core::prelude::*;

pub use self::model::Container;
use crate::client::{Client, Form};
use crate::foresight::guests;
use crate::guest::{self, Guest, Kind, split_import_id};
use crate::inventory;

/// Wiping a large volume takes far longer than `timeout_delete` allows by default.
const DESTROY_TIMEOUT: Duration = Duration::from_mins(30);

#[async_trait]
impl Resource for Container {
    type Client = Client;
    type Model = Self;

    fn definition() -> Definition {
        let token = "proxmoxve:index/containerLegacy:ContainerLegacy";
        Definition::new("container", "proxmox_virtual_environment_container", token)
            .legacy()
            .imported_as(&["{node_name}/{vm_id}"])
            .referred_to(&[Reference { attribute: "vm_id", held_by: &["container_id"] }])
    }

    fn plan(_: Option<&Client>, draft: &mut Draft) -> Result<()> {
        plan::adjust(draft)
    }

    fn validate_plan(client: &Client, change: &PlannedChange<'_>, diagnostics: &mut Diagnostics) {
        guest::root_only::validate_plan::<Self>(client, change, diagnostics);
    }

    fn import_id(_: &Client, given: &str) -> Result<String> {
        split_import_id(given).map(|(_, id)| id.to_string())
    }

    async fn foresee(
        client: &Client,
        call: &Call,
        proposal: &Proposal<'_>,
        findings: &mut Diagnostics,
    ) -> Result<()> {
        let own = foresee::look(client, call, proposal);
        guests::foresee::<Self>(client, call, proposal, &foresee::NEEDS, own, findings).await
    }

    async fn list(client: &Client, call: &Call) -> Result<Listing> {
        inventory::list_guests(client, call, Kind::Container).await
    }

    async fn create(client: &Client, call: &Call, planned: Self) -> Result<Self> {
        create::create(client, call, &planned).await
    }

    async fn read(
        client: &Client,
        call: &Call,
        id: &str,
        prior: Option<&Self>,
    ) -> Result<Option<Self>> {
        read::read(guest(client, prior.map_or("", |it| &it.node_name), id)?, call, prior).await
    }

    async fn update(
        client: &Client,
        call: &Call,
        id: &str,
        prior: Self,
        planned: Self,
    ) -> Result<Self> {
        update::update(guest(client, &prior.node_name, id)?, call, &prior, &planned).await
    }

    async fn delete(client: &Client, call: &Call, id: &str, prior: Self) -> Result<()> {
        let mut guest = guest(client, &prior.node_name, id)?;
        if guest.find_for_destroying(call).await?.is_none() {
            return Ok(());
        }
        let call = &call.with_timeout(DESTROY_TIMEOUT);
        if guest.is_running(call).await? {
            guest.shut_down(call, prior.seconds_to_shut_down()).await?;
        }
        guest.destroy(call, &Form::default()).await
    }
}

fn guest<'a>(client: &'a Client, node: &str, id: &str) -> Result<Guest<'a>> {
    Ok(Guest::new(client, Kind::Container, node, Kind::Container.number(id)?))
}
