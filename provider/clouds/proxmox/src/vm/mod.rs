//! Virtual machines.
//!
//! `model` holds the attributes, with a file for each group of blocks. Each says how its blocks are
//! read from a VM's options and which `options` they stand for. `create` and `update` send the
//! difference; drives, which hold data, go through `drive_plan` instead.

mod agent;
mod checks;
mod clone;
mod cloud_init;
mod compute;
mod create;
mod devices;
mod disk;
mod drive;
mod drive_plan;
mod firmware;
mod foresee;
mod hotplug;
mod hotplug_failure;
mod lookups;
mod model;
mod network;
mod passthrough;
mod plan;
mod power;
mod read;
mod reconfigure;
mod root_only;
mod update;

use ironbridge_core::prelude::*;

pub use self::lookups::{VmList, VmLookup};
pub use self::model::Vm;
use crate::client::{Client, Form};
use crate::foresight::guests;
use crate::guest::{self, Guest, Kind, options, split_import_id};
use crate::inventory;

#[async_trait]
impl Resource for Vm {
    type Client = Client;
    type Model = Self;

    fn definition() -> Definition {
        let token = "proxmoxve:index/vmLegacy:VmLegacy";
        Definition::new("VM", "proxmox_virtual_environment_vm", token)
            .legacy()
            .imported_as(&["{node_name}/{vm_id}"])
            .unwritten(read::only_reported)
            .spelled_out(&["initialization.upgrade"])
            .referred_to(&[Reference { attribute: "vm_id", held_by: &["vm_id"] }])
    }

    fn validate(config: &Value, problems: &mut Diagnostics) {
        checks::across(config, problems);
    }

    fn plan(_client: Option<&Client>, draft: &mut Draft) -> Result<()> {
        plan::adjust(draft);
        Ok(())
    }

    fn validate_plan(client: &Client, change: &PlannedChange<'_>, diagnostics: &mut Diagnostics) {
        guest::root_only::validate_plan::<Self>(client, change, diagnostics);
    }

    fn import_id(_client: &Client, given: &str) -> Result<String> {
        split_import_id(given).map(|(_, id)| id.to_string())
    }

    async fn foresee(
        client: &Client,
        call: &Call,
        proposal: &Proposal<'_>,
        findings: &mut Diagnostics,
    ) -> Result<()> {
        let own = foresee::look(client, call, proposal);
        let rom_files = root_only::check_rom_files(client, call, proposal, findings).await;
        let needs = &foresee::NEEDS;
        guests::foresee::<Self>(client, call, proposal, needs, own, findings).await.and(rom_files)
    }

    async fn list(client: &Client, call: &Call) -> Result<Listing> {
        inventory::list_guests(client, call, Kind::Vm).await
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
        read::read(client, call, Kind::Vm.number(id)?, prior).await
    }

    async fn update(
        client: &Client,
        call: &Call,
        id: &str,
        prior: Self,
        planned: Self,
    ) -> Result<Self> {
        let guest = Guest::new(client, Kind::Vm, &prior.node_name, Kind::Vm.number(id)?);
        update::update(guest, call, &prior, &planned).await
    }

    async fn delete(client: &Client, call: &Call, id: &str, prior: Self) -> Result<()> {
        let mut guest = Guest::new(client, Kind::Vm, &prior.node_name, Kind::Vm.number(id)?);
        let Some(config) = guest.find_for_destroying(call).await? else { return Ok(()) };
        if guest.is_running(call).await? {
            match agent::Agent::read(&config)?.enabled && !prior.stop_on_destroy {
                true => prior.shut_down(&guest, call, true).await?,
                false => prior.pull_plug(&guest, call).await?,
            }
        }
        let unreferenced = u8::from(prior.delete_unreferenced_disks_on_destroy);
        let query = Form::default().with("purge", u8::from(prior.purge_on_destroy));
        let call = call.with_timeout(std::time::Duration::from_mins(30));
        guest.destroy(&call, &query.with("destroy-unreferenced-disks", unreferenced)).await
    }
}
