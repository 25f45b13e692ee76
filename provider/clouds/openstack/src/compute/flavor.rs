use std::collections::BTreeMap;

use crate::client::{Api, Client, Query, id_of};
use crate::collection::{Renamed, lookalikes, take};
use crate::extra_specs;
use crate::hints::is_uuid;
use crate::prelude::*;
use crate::{foresight, listing};

/// A size of server. Only an admin may manage flavors.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Flavor {
    #[serde(flatten)]
    region: Region,
    /// Id to give it. The default is a new UUID.
    #[schemars(transform = computed, transform = replaces)]
    flavor_id: Option<String>,
    /// Name of the flavor, unique in the cloud.
    #[schemars(transform = replaces)]
    name: String,
    /// What the flavor is for.
    description: Option<String>,
    /// Memory in megabytes.
    #[schemars(transform = replaces)]
    ram: u32,
    /// Number of virtual CPUs.
    #[schemars(transform = replaces)]
    vcpus: u32,
    /// Root disk in gigabytes. With 0 it takes the image's size, or servers must boot from a
    /// volume.
    #[schemars(transform = replaces)]
    disk: u32,
    /// Swap disk in megabytes.
    #[schemars(transform = replaces)]
    swap: Option<u32>,
    /// Share of network bandwidth, relative to other flavors. Only Xen ever used it.
    #[schemars(transform = replaces, transform = default_to(1))]
    rx_tx_factor: Option<f64>,
    /// Whether every project may use it. A flavor is private unless this is true.
    #[schemars(transform = replaces)]
    is_public: Option<bool>,
    /// Scratch disk in gigabytes.
    #[schemars(transform = replaces)]
    ephemeral: Option<u32>,
    /// What the scheduler and the hypervisor read, such as `hw:cpu_policy`.
    #[schemars(transform = computed)]
    extra_specs: Option<BTreeMap<String, String>>,
}

#[async_trait]
impl Member for Flavor {
    const KIND: Kind = Kind::new(Service::Compute, "flavor", "flavors")
        .listed_at("flavors/detail")
        .hiding_private();
    const RENAMED: Renamed = &[
        ("flavor_id", "id"),
        ("rx_tx_factor", "rxtx_factor"),
        ("is_public", "os-flavor-access:is_public"),
        ("ephemeral", "OS-FLV-EXT-DATA:ephemeral"),
    ];
    /// The first that shows both the description and the extra specs.
    const MICROVERSION: Option<&str> = Some("2.61");

    fn definition() -> Definition {
        definition("flavor", "compute_flavor_v2", "compute/Flavor")
            .unwritten(|state| {
                let is_random = state["flavor_id"].as_str().is_some_and(|id| is_uuid(id).is_ok());
                listing::unwritten(state, is_random.then_some("flavor_id").as_slice(), &[])
            })
            .referred_to(&[
                Reference { attribute: "id", held_by: &["flavor_id"] },
                Reference { attribute: "name", held_by: &["flavor_name"] },
            ])
    }

    fn foresee(client: &Client, proposal: &Proposal) {
        foresight::announce(client, &Self::KIND, proposal, &["name", "flavor_id"]);
    }

    async fn list(api: Api<'_>) -> Result<Listing> {
        listing::require_admin(api).await?;
        let flavors = api.all_shared(&Self::KIND, &Query::private_too()).await?;
        Ok(listing::sort_out(flavors.iter(), |_| None))
    }

    fn adjust_request(&self, body: &mut Json, prior: Option<&Self>) -> Result<()> {
        take(body, "extra_specs");
        if prior.is_none() {
            // Nova's own default is true.
            body["os-flavor-access:is_public"] = json!(self.is_public == Some(true));
        }
        Ok(())
    }

    fn adjust_reply(flavor: &mut Json, _known: Option<&Self>) {
        if flavor["swap"] == "" {
            flavor["swap"] = json!(0);
        }
    }

    async fn add(&self, api: Api<'_>, body: Json) -> Result<Json> {
        let private_too = lookalikes::<Self>(&body).with("is_public", "None");
        api.create(&Self::KIND, &Self::KIND.wrap(body), &private_too).await
    }

    async fn finish(&self, api: Api<'_>, mut flavor: Json, _prior: Option<&Self>) -> Result<Json> {
        if let Some(wanted) = &self.extra_specs {
            let path = format!("{}/os-extra_specs", Self::KIND.at(id_of(&flavor)?)?);
            extra_specs::write(api, &path, &mut flavor, wanted).await?;
        }
        Ok(flavor)
    }
}
