use std::collections::BTreeMap;

use crate::client::{Api, Client, Query, id_of};
use crate::collection::take;
use crate::extra_specs;
use crate::prelude::*;
use crate::{foresight, listing};

/// A class of storage that volumes can ask for. Only an admin may manage types.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct VolumeType {
    #[serde(flatten)]
    region: Region,
    /// Name of the type, unique in the cloud.
    name: String,
    /// What the type is for.
    #[schemars(transform = computed)]
    description: Option<String>,
    /// Whether every project may use it. A new type is private unless this is true.
    #[schemars(transform = computed)]
    is_public: Option<bool>,
    /// What the scheduler and the driver read, such as `volume_backend_name`.
    #[schemars(transform = computed)]
    extra_specs: Option<BTreeMap<String, String>>,
}

#[async_trait]
impl Member for VolumeType {
    const KIND: Kind =
        Kind::new(Service::Volume, "volume_type", "volume_types").under("types").hiding_private();

    fn definition() -> Definition {
        definition("volume type", "blockstorage_volume_type_v3", "blockstorage/VolumeTypeV3")
            .referred_to(&[Reference { attribute: "name", held_by: &["volume_type"] }])
    }

    fn foresee(client: &Client, proposal: &Proposal) {
        foresight::announce(client, &Self::KIND, proposal, &["name"]);
    }

    async fn list(api: Api<'_>) -> Result<Listing> {
        listing::require_admin(api).await?;
        let types = api.all_shared(&Self::KIND, &Query::private_too()).await?;
        let is_stock = |it: &Json| it["name"] == "__DEFAULT__";
        Ok(listing::sort_out(types.iter(), |it| is_stock(it).then_some("Cinder owns it")))
    }

    fn adjust_request(&self, body: &mut Json, prior: Option<&Self>) -> Result<()> {
        if prior.is_none() {
            take(body, "is_public");
            body["os-volume-type-access:is_public"] = json!(self.is_public == Some(true));
        } else {
            take(body, "extra_specs");
        }
        Ok(())
    }

    async fn finish(&self, api: Api<'_>, mut object: Json, _prior: Option<&Self>) -> Result<Json> {
        if let Some(wanted) = &self.extra_specs {
            let path = format!("{}/extra_specs", Self::KIND.at(id_of(&object)?)?);
            extra_specs::write(api, &path, &mut object, wanted).await?;
        }
        Ok(object)
    }
}
