use ironbridge_core::http::path_segment;

use super::server::{self, SERVERS};
use crate::client::{Api, Client, Query};
use crate::names::create_and_delete;
use crate::prelude::*;

const PORTS: Kind = Kind::new(Service::Network, "port", "ports");

/// Gives a running server one more network interface.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct InterfaceAttach {
    #[serde(flatten)]
    region: Region,
    /// Server to attach it to.
    #[schemars(transform = replaces)]
    instance_id: String,
    /// Existing port to attach.
    #[schemars(transform = computed, transform = replaces)]
    #[schemars(transform = exactly_one_of(&["port_id", "network_id"]))]
    port_id: Option<String>,
    /// Network on which Nova makes a port, which goes again with the attachment.
    #[schemars(transform = computed, transform = replaces)]
    network_id: Option<String>,
    /// Address for that new port.
    #[schemars(transform = computed, transform = replaces)]
    #[schemars(transform = conflicts_with(&["port_id"]))]
    fixed_ip: Option<String>,
}

#[async_trait]
impl Resource for InterfaceAttach {
    type Client = Client;
    type Model = Self;

    fn definition() -> Definition {
        definition("interface attachment", "compute_interface_attach_v2", "compute/InterfaceAttach")
            .timeouts(create_and_delete(10))
            .imported_as(&["{instance_id}/{port_id}"])
            .deletes_first()
    }

    async fn list(_client: &Client, _call: &Call) -> Result<Listing> {
        Ok(Listing::skipping("interfaces", "each server has a `network` block for each"))
    }

    async fn create(client: &Client, call: &Call, planned: Self) -> Result<Self> {
        let (api, server_id) =
            (planned.region.api(client, call, Service::Compute), &planned.instance_id);
        let fields = only_set([
            ("port_id", json!(planned.port_id)),
            ("net_id", json!(planned.network_id)),
            ("fixed_ips", planned.fixed_ip.iter().map(|ip| json!({ "ip_address": ip })).collect()),
        ]);
        let path = format!("{}/os-interface", SERVERS.at(server_id)?);
        let request = json!({ "interfaceAttachment": fields });
        let attach = || -> Pending<Json> {
            Box::pin(async {
                let mut attached = api.post(&path, &request).await?["interfaceAttachment"].take();
                attached["id"] = attached["port_id"].clone();
                Ok(attached)
            })
        };
        let address = planned.fixed_ip.as_ref().map(|ip| format!("ip_address={ip}"));
        let query = (Query::default().with("device_id", server_id))
            .with_each("id", &planned.port_id)
            .with_each("network_id", &planned.network_id)
            .with_each("fixed_ips", address);
        let import_prefix = &format!("{server_id}/");
        let lookalikes = Lookalikes { kind: &PORTS, query: &query, import_prefix };
        let attached = api.create_by(&attach, lookalikes).await?;
        Ok(Self::from_cloud(api, server_id, &attached, Some(&planned)))
    }

    async fn read(
        client: &Client,
        call: &Call,
        id: &str,
        prior: Option<&Self>,
    ) -> Result<Option<Self>> {
        let (server_id, port_id) = split_id(id, "SERVER/PORT")?;
        let api =
            client.api(call, Service::Compute, prior.and_then(|it| it.region.region.as_deref()));
        // Ports can be listed all at once, and attachments cannot.
        let attached = match api.of(Service::Network).read(&PORTS, port_id).await {
            Ok(Some(port)) if port["device_id"] == server_id => Some(json!({
                "port_id": port_id, "net_id": port["network_id"], "fixed_ips": port["fixed_ips"],
            })),
            _ => api
                .find(&path(server_id, port_id)?)
                .await?
                .map(|it| it["interfaceAttachment"].clone()),
        };
        Ok(attached.map(|attached| Self::from_cloud(api, server_id, &attached, prior)))
    }

    /// Every argument replaces the attachment, and a create is a single request.
    async fn update(_: &Client, _: &Call, _: &str, prior: Self, _: Self) -> Result<Self> {
        Ok(prior)
    }

    async fn delete(client: &Client, call: &Call, id: &str, prior: Self) -> Result<()> {
        let (server_id, port_id) = split_id(id, "SERVER/PORT")?;
        detach(prior.region.api(client, call, Service::Compute), server_id, port_id).await
    }
}

impl InterfaceAttach {
    fn from_cloud(api: Api, server_id: &str, attached: &Json, known: Option<&Self>) -> Self {
        let addresses = items(&attached["fixed_ips"]).iter().map(|it| text(&it["ip_address"]));
        // A port may have more addresses than the one that was asked for, in any order.
        let wanted = known.and_then(|known| known.fixed_ip.as_deref());
        let address = addresses.clone().find(|it| Some(*it) == wanted).or(addresses.clone().next());
        Self {
            region: api.into(),
            instance_id: server_id.to_owned(),
            port_id: attached["port_id"].as_str().map(str::to_owned),
            network_id: attached["net_id"].as_str().map(str::to_owned),
            fixed_ip: address.map(str::to_owned),
        }
    }
}

fn path(server_id: &str, port_id: &str) -> Result<String> {
    Ok(format!("{}/os-interface/{}", SERVERS.at(server_id)?, path_segment(port_id)?))
}

/// Detaches a port, if it is attached, and waits until it is free.
pub async fn detach(api: Api<'_>, server_id: &str, port_id: &str) -> Result<()> {
    let path = path(server_id, port_id)?;
    api.when_free(|| api.delete(&path)).await?;
    server::wait_until_missing(api, &path, "the port to be detached").await
}
