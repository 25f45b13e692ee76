use std::collections::BTreeMap;

use super::Instance;
use crate::client::Client;
use crate::compute::server;
use crate::prelude::*;

/// Describes a server.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct InstanceLookup {
    /// Region of the server. The default is the provider's.
    #[schemars(transform = computed)]
    region: Option<String>,
    /// Id of the server.
    id: String,
    /// Its name.
    #[schemars(transform = output)]
    name: Option<String>,
    /// Id of its image, or a sentence that says that it boots from a volume.
    #[schemars(transform = output)]
    image_id: Option<String>,
    /// Name of that image.
    #[schemars(transform = output)]
    image_name: Option<String>,
    /// Id of its flavor.
    #[schemars(transform = output)]
    flavor_id: Option<String>,
    /// Name of that flavor, unless it has been deleted.
    #[schemars(transform = output)]
    flavor_name: Option<String>,
    /// Stays as it is given, since Nova shows user data only to an admin.
    #[schemars(transform = computed)]
    user_data: Option<String>,
    /// Names of its security groups.
    #[serde(default)]
    #[schemars(transform = output)]
    security_groups: BTreeSet<String>,
    /// Availability zone that it runs in.
    #[schemars(transform = output)]
    availability_zone: Option<String>,
    /// Its network interfaces.
    #[serde(default)]
    #[schemars(transform = computed)]
    network: Vec<Network>,
    /// Its first fixed IPv4 address.
    #[schemars(transform = output)]
    access_ip_v4: Option<String>,
    /// Its first fixed IPv6 address.
    #[schemars(transform = output)]
    access_ip_v6: Option<String>,
    /// Name of the key pair that it was made with.
    #[schemars(transform = output)]
    key_pair: Option<String>,
    /// All of its metadata.
    #[serde(default)]
    #[schemars(transform = output)]
    metadata: BTreeMap<String, String>,
    /// Nova's status in lower case, such as `active` or `shutoff`.
    #[schemars(transform = output)]
    power_state: Option<String>,
    /// All of its tags.
    #[serde(default)]
    #[schemars(transform = output)]
    tags: BTreeSet<String>,
    /// When it was created, as in `2027-01-02 03:51:18 +0000 UTC`.
    #[schemars(transform = output)]
    created: Option<String>,
    /// When it last changed, in the same form.
    #[schemars(transform = output)]
    updated: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Network {
    /// Id of the network.
    #[schemars(transform = output)]
    uuid: Option<String>,
    /// Name of the network.
    #[schemars(transform = output)]
    name: Option<String>,
    /// Id of the port.
    #[schemars(transform = output)]
    port: Option<String>,
    /// IPv4 address of the port.
    #[schemars(transform = output)]
    fixed_ip_v4: Option<String>,
    /// IPv6 address of the port.
    #[schemars(transform = output)]
    fixed_ip_v6: Option<String>,
    /// MAC address of the port.
    #[schemars(transform = output)]
    mac: Option<String>,
}

#[async_trait]
impl DataSource for InstanceLookup {
    type Client = Client;

    fn definition() -> Definition {
        definition("server", "compute_instance_v2", "compute/getInstanceV2")
    }

    async fn read(self, client: &Client, call: &Call) -> Result<Self> {
        let api = client.api(call, Service::Compute, self.region.as_deref());
        let missing = || Error::new("It does not exist.").at("id");
        let server = server::read(api, &self.id).await?.ok_or_else(missing)?;
        let mut fields = json!(Instance::from_cloud(api, &server, None).await?);
        (fields["id"], fields["user_data"]) = (json!(self.id), json!(self.user_data));
        serde_json::from_value(fields).map_err(Error::new)
    }

    fn id(&self) -> String {
        self.id.clone()
    }
}
