use std::net::IpAddr;

use ipnet::IpNet;

use super::user::{is_host, user_request};
use super::{Datastore, INSTANCES};
use crate::client::{Api, Client, Query, id_of};
use crate::foresight::{self, Wanted};
use crate::listing;
use crate::names::create_and_delete;
use crate::prelude::*;

const SUBNETS: Kind = Kind::new(Service::Network, "subnet", "subnets");

/// A database server that Trove runs. Only `configuration_id` changes in place; a resize made
/// elsewhere is not read back, so that it never costs the data.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Instance {
    #[serde(flatten)]
    region: Region,
    /// Name of the instance.
    #[schemars(transform = replaces)]
    name: String,
    /// Flavor of its server. The default is `OS_FLAVOR_ID`.
    #[schemars(transform = computed, transform = replaces, transform = not_read_back)]
    flavor_id: Option<String>,
    /// Size of its volume in gigabytes.
    #[schemars(transform = replaces, transform = not_read_back)]
    size: u32,
    /// Type of that volume.
    #[schemars(transform = replaces, transform = not_read_back)]
    volume_type: Option<String>,
    /// The engine that it runs.
    #[schemars(transform = replaces, transform = not_read_back)]
    datastore: Datastore,
    /// The network to put it on. Trove takes only one.
    #[serde(default)]
    #[schemars(transform = replaces, transform = not_read_back)]
    network: Vec<Network>,
    /// Databases that it starts with.
    #[serde(default)]
    #[schemars(transform = replaces, transform = not_read_back)]
    database: Vec<Database>,
    /// Users that it starts with.
    #[serde(default)]
    #[schemars(transform = replaces, transform = not_read_back)]
    user: Vec<User>,
    /// Configuration group to apply. Some settings take effect only after a restart.
    configuration_id: Option<String>,
    /// Its IP addresses.
    #[serde(default)]
    #[schemars(transform = output)]
    addresses: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Network {
    /// Id of the network.
    #[schemars(transform = replaces)]
    uuid: Option<String>,
    /// Id of an existing port. Only a Trove from before 2020 takes it.
    #[schemars(transform = replaces)]
    port: Option<String>,
    /// IPv4 address to give the instance, in one of the network's subnets.
    #[schemars(transform = replaces)]
    fixed_ip_v4: Option<String>,
    /// IPv6 address to give it. Only a Trove from before 2020 takes it.
    #[schemars(transform = replaces)]
    fixed_ip_v6: Option<String>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Database {
    /// Name of the database.
    #[schemars(transform = replaces)]
    name: String,
    /// Its character set, such as `utf8mb4`.
    #[schemars(transform = replaces)]
    charset: Option<String>,
    /// Its collation, such as `utf8mb4_bin`.
    #[schemars(transform = replaces)]
    collate: Option<String>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct User {
    /// Name of the user. `root` is reserved.
    #[schemars(transform = replaces)]
    name: String,
    /// The user's password, which Trove requires.
    #[schemars(transform = replaces)]
    password: Option<Secret>,
    /// Where the user may connect from. `%` may lead or end it, as in `10.0.0.%`. The default is
    /// anywhere.
    #[schemars(transform = replaces, transform = check(is_host))]
    host: Option<String>,
    /// Databases that the user may use. Each needs a `database` block.
    #[serde(default)]
    #[schemars(transform = replaces)]
    databases: BTreeSet<String>,
}

#[async_trait]
impl Resource for Instance {
    type Client = Client;
    type Model = Self;

    fn definition() -> Definition {
        definition("database instance", "db_instance_v1", "database/Instance")
            .referred_to(&[Reference { attribute: "id", held_by: &["instance_id"] }])
            .timeouts(create_and_delete(30))
    }

    fn validate(config: &Value, problems: &mut Diagnostics) {
        let databases = &config["database"];
        let is_listed = |name: &Value| databases.items().iter().any(|it| it["name"] == *name);
        for (at, user) in config["user"].items().iter().enumerate() {
            if user["password"].is_zero() {
                problems.refuse(&*format!("user.{at}.password"), "must be set");
            }
            let mut granted = user["databases"].items().iter().filter(|_| databases.is_known());
            if let Some(name) = granted.find(|name| name.is_set() && !is_listed(name)) {
                let reason = format!("names {}, which has no `database` block", Json::from(name));
                problems.refuse(&*format!("user.{at}.databases"), reason);
            }
        }
    }

    async fn foresee(
        client: &Client,
        call: &Call,
        proposal: &Proposal<'_>,
        findings: &mut Diagnostics,
    ) -> Result<()> {
        if !proposal.is_create() {
            return Ok(());
        }
        let flavor = match proposal.config["flavor_id"].is_zero() {
            true => Wanted::FlavorId.named_by_variable(client, "flavor_id"),
            false => Wanted::FlavorId.named_at(proposal, "flavor_id"),
        };
        let wanted = flavor.into_iter().chain(Wanted::VolumeType.named_at(proposal, "volume_type"));
        foresight::look_for(client, call, proposal, wanted.collect(), findings).await
    }

    async fn list(client: &Client, call: &Call) -> Result<Listing> {
        let instances =
            listing::owned(client.api(call, Service::Database, None), &INSTANCES).await?;
        Ok(listing::sort_out(instances.iter(), |_| None))
    }

    async fn create(client: &Client, call: &Call, mut planned: Self) -> Result<Self> {
        planned.flavor_id = planned.flavor_id.or_else(|| client.realm.variable("OS_FLAVOR_ID"));
        let api = planned.region.api(client, call, Service::Database);
        let lookalikes = Query::default().having("name", &planned.name);
        let made = api.create(&INSTANCES, &planned.request(api).await?, &lookalikes).await?;
        Ok(planned.with(api, &built(api, id_of(&made)?).await?))
    }

    async fn read(
        client: &Client,
        call: &Call,
        id: &str,
        prior: Option<&Self>,
    ) -> Result<Option<Self>> {
        let api =
            client.api(call, Service::Database, prior.and_then(|it| it.region.region.as_deref()));
        // The list leaves out the configuration group and the fault.
        let Some(found) = api.read_alone(&INSTANCES, id).await? else { return Ok(None) };
        let imported = || Self {
            flavor_id: found["flavor"]["id"].as_str().map(str::to_owned),
            size: u32::deserialize(&found["volume"]["size"]).unwrap_or_default(),
            datastore: Datastore::deserialize(&found["datastore"]).unwrap_or_default(),
            ..Self::default()
        };
        Ok(Some(prior.cloned().unwrap_or_else(imported).with(api, &found)))
    }

    async fn update(
        client: &Client,
        call: &Call,
        id: &str,
        prior: Self,
        planned: Self,
    ) -> Result<Self> {
        let api = prior.region.api(client, call, Service::Database);
        let attached = built(api, id).await?["configuration"]["id"].as_str().map(str::to_owned);
        if attached != planned.configuration_id {
            // Trove attaches a group only to an instance that has none.
            let detach = attached.map(|_| json!({}));
            let attach = planned.configuration_id.as_ref().map(|id| json!({ "configuration": id }));
            for change in detach.into_iter().chain(attach) {
                let (path, body) = (INSTANCES.at(id)?, INSTANCES.wrap(change));
                let sent = api.send(Effect::Once, reqwest::Method::PUT, &path, |it| it.json(&body));
                sent.await.map_err(|error| error.at("configuration_id"))?;
            }
        }
        Ok(planned.with(api, &api.existing(&INSTANCES, id).await?))
    }

    async fn delete(client: &Client, call: &Call, id: &str, prior: Self) -> Result<()> {
        let api = prior.region.api(client, call, Service::Database);
        // Trove refuses to delete what an interrupted run left building.
        api.wait_until_gone(&INSTANCES, id, |it| Ok(it["status"] != "BUILD")).await?;
        api.delete(&INSTANCES.at(id)?).await?;
        api.wait_until_gone(&INSTANCES, id, |_| Ok(false)).await
    }
}

impl Instance {
    async fn request(&self, api: Api<'_>) -> Result<Json> {
        let mut nics = Vec::new();
        for network in &self.network {
            nics.push(network.request(api).await.map_err(|error| error.at("network"))?);
        }
        let database = |it: &Database| {
            only_set([
                ("name", json!(it.name)),
                ("character_set", json!(it.charset)),
                ("collate", json!(it.collate)),
            ])
        };
        let user = |it: &User| {
            user_request(&it.name, it.password.as_ref(), it.host.as_deref(), &it.databases)
        };
        let flavorless = || Error::new("The instance has no flavor.").at("flavor_id");
        Ok(INSTANCES.wrap(only_set([
            ("name", json!(self.name)),
            ("flavorRef", json!(self.flavor_id.as_ref().ok_or_else(flavorless)?)),
            ("volume", only_set([("size", json!(self.size)), ("type", json!(self.volume_type))])),
            ("datastore", json!(self.datastore)),
            ("nics", nics.into()),
            ("databases", self.database.iter().map(database).collect()),
            ("users", self.user.iter().map(user).collect()),
            ("configuration", json!(self.configuration_id)),
        ])))
    }

    fn with(&self, api: Api, found: &Json) -> Self {
        Self {
            region: api.into(),
            name: text(&found["name"]).to_owned(),
            configuration_id: found["configuration"]["id"].as_str().map(str::to_owned),
            addresses: Vec::deserialize(&found["ip"]).unwrap_or_default(),
            ..self.clone()
        }
    }
}

impl Network {
    async fn request(&self, api: Api<'_>) -> Result<Json> {
        let subnet_id = match &self.fixed_ip_v4 {
            Some(address) => Some(self.subnet_of(api, address).await?),
            None => None,
        };
        Ok(only_set([
            ("net-id", json!(self.uuid)),
            ("subnet_id", json!(subnet_id)),
            ("ip_address", json!(self.fixed_ip_v4)),
            ("port-id", json!(self.port)),
            ("v6-fixed-ip", json!(self.fixed_ip_v6)),
        ]))
    }

    /// Trove takes an address only together with its subnet.
    async fn subnet_of(&self, api: Api<'_>, address: &str) -> Result<String> {
        let network_id =
            self.uuid.as_ref().ok_or_else(|| Error::new("`fixed_ip_v4` needs `uuid`."))?;
        let ip: IpAddr =
            address.parse().map_err(|_| Error::new(format!("{address:?} is no address.")))?;
        let query = Query::default().with("network_id", network_id);
        let subnets = api.of(Service::Network).all(&SUBNETS, &query).await?;
        let holds_it =
            |it: &&Json| text(&it["cidr"]).parse().is_ok_and(|net: IpNet| net.contains(&ip));
        let outside = || Error::new(format!("No subnet of network {network_id} holds {address}."));
        Ok(id_of(subnets.iter().find(holds_it).ok_or_else(outside)?)?.to_owned())
    }
}

async fn built(api: Api<'_>, id: &str) -> Result<Json> {
    let has_ended = |it: &Json| Ok(!["NEW", "BUILD"].contains(&text(&it["status"])));
    api.wait_until(&INSTANCES, id, "the instance to be built", has_ended).await?;
    // The wait may have been served from the list, which lacks the fault.
    let instance = api.existing(&INSTANCES, id).await?;
    match (text(&instance["status"]), instance["fault"]["message"].as_str()) {
        (status @ ("ERROR" | "FAILED"), reason) => {
            let reason = reason.map(|reason| format!(" Trove says: {reason}")).unwrap_or_default();
            Err(Error::new(format!("The instance has gone into the status {status}.{reason}"))
                .beyond_repair())
        }
        _ => Ok(instance),
    }
}
