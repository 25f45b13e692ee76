//! From Nova's server to the attributes. A refresh that finds nothing changed asks no further.

use std::collections::BTreeMap;

use super::attributes::{IMAGE_GONE, NO_IMAGE};
use super::networks::{self, access_address};
use super::{Instance, devices, resize, security_groups};
use crate::client::Api;
use crate::collection::tags_of;
use crate::compute::flavor::Flavor;
use crate::images::IMAGES;
use crate::listing;
use crate::prelude::*;

impl Instance {
    /// `known` is the plan after a write, the state on a refresh, and nothing on an import.
    pub(super) async fn from_cloud(
        api: Api<'_>,
        server: &Json,
        known: Option<&Self>,
    ) -> Result<Self> {
        let mut model = known.cloned().unwrap_or_default();
        let field =
            |name: &str| server[name].as_str().filter(|it| !it.is_empty()).map(str::to_owned);
        let old_flavor = resize::is_pending_from(api.call, server);
        let flavor_id = old_flavor.as_deref().unwrap_or(text(&server["flavor"]["id"]));
        let image_id = server["image"]["id"].as_str();
        let (flavor_name, image_name, network, groups) = tokio::try_join!(
            model.name_of_flavor(api, flavor_id),
            model.name_of_image(api, image_id),
            networks::read(api, server, known.map(|known| &*known.network)),
            security_groups::read(api, server, model.security_groups.as_ref()),
        )?;
        let all_metadata = BTreeMap::<String, String>::deserialize(&server["metadata"]);
        let all_metadata = all_metadata.unwrap_or_default();
        let mut metadata = all_metadata.clone();
        metadata.retain(|key, _| known.is_none() || model.metadata.contains_key(key));
        if known.is_none() {
            model.tags.tags = tags_of(server);
            if image_id.is_none() {
                model.block_device = devices::root_volume(api, server).await?;
            }
        }
        Ok(Self {
            region: api.into(),
            name: text(&server["name"]).to_owned(),
            image_id: Some(image_id.unwrap_or(NO_IMAGE).to_owned()),
            image_name,
            flavor_id: Some(flavor_id.to_owned()),
            flavor_name,
            security_groups: groups,
            // A shelved or failed server is nowhere, and only an admin sees the hypervisor.
            availability_zone: field("OS-EXT-AZ:availability_zone").or(model.availability_zone),
            hypervisor_hostname: field("OS-EXT-SRV-ATTR:hypervisor_hostname")
                .or(model.hypervisor_hostname),
            access_ip_v4: access_address(&network, |it| it.fixed_ip_v4.clone())
                .or(field("accessIPv4")),
            access_ip_v6: access_address(&network, |it| it.fixed_ip_v6.clone())
                .or(field("accessIPv6")),
            network,
            metadata,
            all_metadata,
            key_pair: field("key_name"),
            power_state: match old_flavor {
                Some(_) => model.power_state,
                None => field("status").map(|status| status.to_lowercase()),
            },
            tags: model.tags.seen(tags_of(server)),
            created: field("created").map(in_gos_form),
            updated: field("updated").map(in_gos_form),
            ..model
        })
    }

    /// A flavor that has been deleted since keeps its name in state.
    async fn name_of_flavor(&self, api: Api<'_>, id: &str) -> Result<Option<String>> {
        if self.flavor_name.is_some() && self.flavor_id.as_deref().is_none_or(|known| known == id) {
            return Ok(self.flavor_name.clone());
        }
        Ok(api.read(&Flavor::KIND, id).await?.map(|flavor| text(&flavor["name"]).to_owned()))
    }

    /// Clouds rename and delete their old images, which must not look like a wish to rebuild.
    async fn name_of_image(&self, api: Api<'_>, id: Option<&str>) -> Result<Option<String>> {
        let is_known =
            |id| self.image_name.is_some() && self.image_id.as_deref().is_none_or(|it| it == id);
        let Some(id) = id.filter(|id| !is_known(*id)) else { return Ok(self.image_name.clone()) };
        let image = api.of(Service::Image).read(&IMAGES, id).await?;
        Ok(Some(image.as_ref().map_or(IMAGE_GONE, |image| text(&image["name"])).to_owned()))
    }
}

/// Generated code has the flavor and the image by name, and of each interface only the network.
pub fn unwritten(state: &Value) -> Vec<&'static str> {
    let mut chosen = vec![
        "hypervisor_hostname",
        "network.name",
        "network.port",
        "network.fixed_ip_v4",
        "network.fixed_ip_v6",
    ];
    chosen.extend((!state["flavor_name"].is_zero()).then_some("flavor_id"));
    chosen.push(match state["image_name"].as_str() {
        Some("" | IMAGE_GONE) if state["image_id"].as_str() != Some(NO_IMAGE) => "image_name",
        _ => "image_id",
    });
    listing::unwritten(state, &chosen, &[])
}

/// `2027-01-02T03:51:18Z` as upstream stores it.
fn in_gos_form(time: String) -> String {
    time.replace('T', " ").replace('Z', " +0000 UTC")
}
