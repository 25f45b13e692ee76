use super::FLOATING_IPS;
use super::floating_ip::plan_fixed_ip;
use super::rewrite::rewrite;
use crate::client::{Api, Client, Query, Refusal, id_of};
use crate::collection::the_one;
use crate::prelude::*;

/// Leads a floating IP that is managed elsewhere to a port.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct FloatingIpAssociation {
    #[serde(flatten)]
    region: Region,
    /// The address, not its id.
    #[schemars(transform = replaces)]
    floating_ip: String,
    /// The port. A router must connect its subnet to the address's network.
    port_id: String,
    /// Which of the port's addresses to lead to.
    #[schemars(transform = computed)]
    fixed_ip: Option<String>,
}

#[async_trait]
impl Resource for FloatingIpAssociation {
    type Client = Client;
    type Model = Self;

    fn definition() -> Definition {
        definition(
            "floating IP association",
            "networking_floatingip_associate_v2",
            "networking/FloatingIpAssociate",
        )
        // A port's address takes only one floating IP from a pool.
        .deletes_first()
    }

    async fn list(_client: &Client, _call: &Call) -> Result<Listing> {
        Ok(Listing::skipping("associations", "each floating IP names its own port"))
    }

    fn plan(_client: Option<&Client>, draft: &mut Draft) -> Result<()> {
        plan_fixed_ip(draft);
        Ok(())
    }

    async fn create(client: &Client, call: &Call, planned: Self) -> Result<Self> {
        let api = planned.region.api(client, call, Service::Network);
        let query = Query::default().with("floating_ip_address", &planned.floating_ip);
        let address = the_one(api.all(&FLOATING_IPS, &query).await?, "floating IPs")
            .map_err(|error| error.at("floating_ip"))?;
        let made = planned.write(api, id_of(&address)?).await;
        if made.as_ref().err().is_none_or(Error::is_uncertain) {
            call.created(id_of(&address)?);
        }
        made
    }

    async fn read(
        client: &Client,
        call: &Call,
        id: &str,
        prior: Option<&Self>,
    ) -> Result<Option<Self>> {
        let region = prior.map(|prior| prior.region.clone()).unwrap_or_default();
        let api = region.api(client, call, Service::Network);
        Ok(api.read(&FLOATING_IPS, id).await?.and_then(|address| Self::of(api, &address)))
    }

    async fn update(
        client: &Client,
        call: &Call,
        id: &str,
        _prior: Self,
        planned: Self,
    ) -> Result<Self> {
        planned.write(planned.region.api(client, call, Service::Network), id).await
    }

    async fn delete(client: &Client, call: &Call, id: &str, prior: Self) -> Result<()> {
        // If the address has moved on to another port, that association is somebody else's.
        let edit = |address: &Json| {
            Ok((address["port_id"] == *prior.port_id).then(|| json!({ "port_id": null })))
        };
        let api = prior.region.api(client, call, Service::Network);
        rewrite(api, &FLOATING_IPS, id, edit).await.unless_missing().map(drop)
    }
}

impl FloatingIpAssociation {
    async fn write(&self, api: Api<'_>, id: &str) -> Result<Self> {
        let mut changes = json!({ "port_id": self.port_id });
        self.fixed_ip.iter().for_each(|address| changes["fixed_ip_address"] = json!(address));
        let address = api.update(&FLOATING_IPS, id, changes).await?;
        Self::of(api, &address)
            .ok_or_else(|| Error::new("Neutron left the address without a port."))
    }

    fn of(api: Api, address: &Json) -> Option<Self> {
        let field = |name: &str| address[name].as_str().map(str::to_owned);
        Some(Self {
            region: api.into(),
            floating_ip: field("floating_ip_address").unwrap_or_default(),
            port_id: field("port_id")?,
            fixed_ip: field("fixed_ip_address"),
        })
    }
}
