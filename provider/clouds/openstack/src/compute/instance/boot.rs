//! The request that creates a server.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::attributes::NO_IMAGE;
use super::devices::{self, BlockDevice};
use super::{Instance, placement};
use crate::client::{Api, Query};
use crate::compute::flavor::Flavor;
use crate::compute::server::SERVERS;
use crate::images::IMAGES;
use crate::prelude::*;

impl Instance {
    /// Sends the create and records the id. The ids of what was given by name are filled in.
    pub(super) async fn boot(&mut self, api: Api<'_>) -> Result<Json> {
        let (image_id, flavor_id) =
            tokio::try_join!(self.boot_image(api), self.wanted_flavor(api))?;
        let mut networks = Vec::new();
        for block in &mut self.network {
            networks.push(block.request(api).await.map_err(|error| error.at("network"))?);
        }
        let microversion = self.microversion();
        let networks = match (&self.network_mode, microversion) {
            (Some(mode), _) => json!(mode),
            // From 2.37 on, leaving the choice to Nova has to be asked for.
            (None, Some(_)) if networks.is_empty() => json!("auto"),
            (None, _) => json!(networks),
        };
        let groups = self.security_groups.iter().flatten().map(|name| json!({ "name": name }));
        let zone = self.availability_zone.as_ref().or(self.availability_zone_hints.as_ref());
        let fields = [
            ("name", json!(self.name)),
            ("imageRef", json!(image_id)),
            ("flavorRef", json!(flavor_id)),
            ("networks", networks),
            ("security_groups", groups.collect()),
            ("availability_zone", json!(zone)),
            ("hypervisor_hostname", json!(self.hypervisor_hostname)),
            ("metadata", json!(self.metadata)),
            ("tags", json!(self.tags.tags)),
            ("config_drive", json!(self.config_drive)),
            ("adminPass", json!(self.admin_pass)),
            ("key_name", json!(self.key_pair)),
            ("user_data", json!(self.user_data.as_deref().map(encoded))),
            ("personality", self.files()),
            (
                "block_device_mapping_v2",
                self.block_device.iter().map(BlockDevice::request).collect(),
            ),
        ];
        let mut request = SERVERS.wrap(only_set(fields));
        placement::add_hints(&mut request, &self.scheduler_hints)?;
        (self.image_id, self.flavor_id) = (image_id.or(Some(NO_IMAGE.to_owned())), Some(flavor_id));
        // Nova reads a name in a filter as a regular expression.
        let lookalikes = Query::default().having("name", self.name.trim());
        let api = microversion.map_or(api, |version| api.at(version));
        api.create(&SERVERS, &request, &lookalikes).await
    }

    /// The lowest that takes the whole request. All have two digits, so they sort as text.
    fn microversion(&self) -> Option<&'static str> {
        let needs = [
            self.network_mode.as_ref().map(|_| "2.37"),
            self.tags.tags.first().map(|_| "2.52"),
            self.hypervisor_hostname.as_ref().map(|_| "2.74"),
        ];
        needs.into_iter().chain(self.block_device.iter().map(BlockDevice::microversion)).max()?
    }

    pub(super) fn files(&self) -> Json {
        let file = |it: &super::attributes::File| {
            json!({
                "path": it.file, "contents": BASE64_STANDARD.encode(&it.content),
            })
        };
        self.personality.iter().map(file).collect()
    }

    async fn boot_image(&self, api: Api<'_>) -> Result<Option<String>> {
        match devices::local_image(&self.block_device) {
            _ if devices::boots_from_volume(&self.block_device) => Ok(None),
            Some(id) if self.image_id.is_none() && self.image_name.is_none() => {
                Ok(Some(id.to_owned()))
            }
            _ => self.wanted_image(api).await.map(Some),
        }
    }

    pub(super) async fn wanted_image(&self, api: Api<'_>) -> Result<String> {
        let name = match choice(api, "image", &self.image_id, &self.image_name)? {
            Choice::Id(id) => return Ok(id),
            Choice::Name(name) => name,
        };
        let query = Query::default().with("name", &name);
        let found = api.of(Service::Image).all(&IMAGES, &query).await?;
        id_by_name(found, "image", &name).map_err(|error| error.at("image_name"))
    }

    pub(super) async fn wanted_flavor(&self, api: Api<'_>) -> Result<String> {
        let name = match choice(api, "flavor", &self.flavor_id, &self.flavor_name)? {
            Choice::Id(id) => return Ok(id),
            Choice::Name(name) => name,
        };
        let query = Query::private_too().having("name", &name);
        let found = api.all(&Flavor::KIND, &query).await?;
        id_by_name(found, "flavor", &name).map_err(|error| error.at("flavor_name"))
    }
}

enum Choice {
    Id(String),
    Name(String),
}

/// What the configuration says of an image or a flavor, or else the environment.
fn choice(api: Api, noun: &str, id: &Option<String>, name: &Option<String>) -> Result<Choice> {
    let variable = |part| api.client.realm.variable(&format!("OS_{}_{part}", noun.to_uppercase()));
    (id.clone().map(Choice::Id).or(name.clone().map(Choice::Name)))
        .or_else(|| variable("ID").map(Choice::Id).or(variable("NAME").map(Choice::Name)))
        .ok_or_else(|| {
            Error::new(format!("The server has no {noun}."))
                .next_step(format!("Set `{noun}_id` or `{noun}_name`."))
        })
}

/// Text that is Base64 already, as `cloudinit_config` gives it, is sent as it is.
fn encoded(user_data: &str) -> String {
    let unwrapped = user_data.replace(['\r', '\n'], "");
    match BASE64_STANDARD.decode(&unwrapped) {
        Ok(_) => unwrapped,
        Err(_) => BASE64_STANDARD.encode(user_data),
    }
}
