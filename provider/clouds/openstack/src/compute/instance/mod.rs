//! A server. Each file holds one part: its attributes, the boot, the networks, and so on.

mod attributes;
mod boot;
mod devices;
mod foresee;
mod lookup;
mod networks;
mod placement;
mod plan;
mod power;
mod read;
mod rebuild;
mod resize;
mod security_groups;
mod update;

use std::time::Instant;

pub use self::attributes::Instance;
pub use self::devices::boot_volumes;
pub use self::lookup::InstanceLookup;
use super::interface_attach;
use super::server::{self, SERVERS};
use crate::client::{Client, Refusal, id_of};
use crate::foresight;
use crate::listing;
use crate::prelude::*;

#[async_trait]
impl Resource for Instance {
    type Client = Client;
    type Model = Self;

    fn definition() -> Definition {
        definition("server", "compute_instance_v2", "compute/Instance")
            .unwritten(read::unwritten)
            .referred_to(&[Reference { attribute: "id", held_by: &["instance_id"] }])
            .timeouts(Timeouts::minutes(30, 30, 30))
    }

    fn validate(config: &Value, problems: &mut Diagnostics) {
        devices::validate(config, problems);
    }

    fn plan(_client: Option<&Client>, draft: &mut Draft) -> Result<()> {
        if !draft.prior.is_null() {
            plan::adjust(draft);
        }
        Ok(())
    }

    async fn foresee(
        client: &Client,
        call: &Call,
        proposal: &Proposal<'_>,
        findings: &mut Diagnostics,
    ) -> Result<()> {
        foresee::warn_of_resize(proposal, findings);
        let wanted = foresee::wanted(client, proposal);
        foresight::look_for(client, call, proposal, wanted, findings).await
    }

    async fn list(client: &Client, call: &Call) -> Result<Listing> {
        let servers = server::owned(client.api(call, Service::Compute, None)).await?;
        let reason = |it: &Json| server::is_deleted(it).then_some("it has been deleted");
        Ok(listing::sort_out(servers.iter(), reason))
    }

    async fn create(client: &Client, call: &Call, mut planned: Self) -> Result<Self> {
        let region = planned.region.clone();
        let api = region.api(client, call, Service::Compute);
        let sent = Instant::now();
        let booted = planned.boot(api).await?;
        let id = id_of(&booted)?;
        api.leave_alone(sent.elapsed() * 3).await?;
        server::wait_while_built(api, id).await?;
        let server = server::wait(api, id, "the server to start", |_| true).await?;
        let server = power::bring(api, server, planned.power_state.as_deref()).await?;
        Self::from_cloud(api, &server, Some(&planned)).await
    }

    async fn read(
        client: &Client,
        call: &Call,
        id: &str,
        prior: Option<&Self>,
    ) -> Result<Option<Self>> {
        let api =
            client.api(call, Service::Compute, prior.and_then(|it| it.region.region.as_deref()));
        let Some(server) = server::read(api, id).await? else { return Ok(None) };
        Self::from_cloud(api, &server, prior).await.map(Some)
    }

    async fn update(
        client: &Client,
        call: &Call,
        id: &str,
        prior: Self,
        planned: Self,
    ) -> Result<Self> {
        let api = prior.region.api(client, call, Service::Compute);
        let server = update::apply(api, id, &prior, &planned).await?;
        let updated = Self::from_cloud(api, &server, Some(&planned)).await?;
        // The plan may hold a status that has passed since, such as `reboot`.
        Ok(Self { power_state: planned.power_state, ..updated })
    }

    async fn delete(client: &Client, call: &Call, id: &str, prior: Self) -> Result<()> {
        let api = prior.region.api(client, call, Service::Compute);
        if prior.stop_before_destroy == Some(true)
            && let Some(server) = server::read(api, id).await?
            && server["status"] == "ACTIVE"
            && let Err(error) = power::bring(api, server, Some("shutoff")).await
        {
            call.warn("Deleting the server without stopping it", error);
        }
        if prior
            .vendor_options
            .first()
            .is_some_and(|it| it.detach_ports_before_destroy == Some(true))
        {
            for port_id in prior.network.iter().filter_map(|network| network.port.as_ref()) {
                interface_attach::detach(api, id, port_id).await?;
            }
        }
        if prior.force_delete == Some(true) {
            server::act(api, id, "forceDelete", Json::Null).await.unless_missing()?;
        } else {
            api.delete(&SERVERS.at(id)?).await?;
        }
        server::wait_until_gone(api, id).await
    }
}
