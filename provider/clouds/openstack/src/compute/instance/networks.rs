//! A server's network interfaces, and which `network` block each belongs to.

use std::net::IpAddr;

use crate::client::{Api, Query};
use crate::compute::server::SERVERS;
use crate::prelude::*;

const NETWORKS: Kind = Kind::new(Service::Network, "network", "networks");

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Network {
    /// Id of the network to make a port on.
    #[schemars(transform = computed, transform = replaces)]
    pub uuid: Option<String>,
    /// The same by name, if neither `uuid` nor `port` is set.
    #[schemars(transform = computed, transform = replaces)]
    pub name: Option<String>,
    /// Id of an existing port to use instead.
    #[schemars(transform = computed, transform = replaces)]
    pub port: Option<String>,
    /// IPv4 address of the port.
    #[schemars(transform = computed, transform = replaces)]
    pub fixed_ip_v4: Option<String>,
    /// IPv6 address of the port. Nova takes one address, so this is asked for only without
    /// `fixed_ip_v4`.
    #[schemars(transform = computed, transform = replaces, transform = same_if(same_address))]
    pub fixed_ip_v6: Option<String>,
    /// MAC address of the port.
    #[schemars(transform = output)]
    pub mac: Option<String>,
    /// Takes `access_ip_v4` and `access_ip_v6` from this interface.
    #[schemars(transform = local, transform = default_to(false))]
    pub access_network: Option<bool>,
}

fn same_address(ours: &Value, theirs: &Value) -> bool {
    let [ours, theirs] = [ours, theirs].map(|it| it.as_str()?.parse::<IpAddr>().ok());
    ours.is_some() && ours == theirs
}

impl Network {
    /// What to ask Nova for. A block that has only a name learns its `uuid`.
    pub async fn request(&mut self, api: Api<'_>) -> Result<Json> {
        if let Some(port) = &self.port {
            return Ok(json!({ "port": port }));
        }
        if self.uuid.is_none() {
            let unnamed = || Error::new("Each block needs a `uuid`, a `name` or a `port`.");
            let name = self.name.as_ref().ok_or_else(unnamed)?;
            let query = Query::default().with("name", name);
            let found = api.of(Service::Network).all(&NETWORKS, &query).await?;
            self.uuid = Some(id_by_name(found, "network", name)?);
        }
        let mut request = json!({ "uuid": self.uuid });
        if let Some(address) = self.fixed_ip_v4.as_ref().or(self.fixed_ip_v6.as_ref()) {
            request["fixed_ip"] = json!(address);
        }
        Ok(request)
    }

    /// Whether `interface` can be what this block stands for, judged by its most telling part.
    fn fits(&self, interface: &Self) -> bool {
        let parts = [
            (&self.port, &interface.port),
            (&self.mac, &interface.mac),
            (&self.fixed_ip_v4, &interface.fixed_ip_v4),
            (&self.uuid, &interface.uuid),
            (&self.name, &interface.name),
        ];
        parts.into_iter().find(|(ours, _)| ours.is_some()).is_some_and(|(ours, its)| ours == its)
    }

    fn is_specific(&self) -> bool {
        self.port.is_some() || self.mac.is_some() || self.fixed_ip_v4.is_some()
    }

    /// The block with what `interface` shows. A network's new name is no reason to replace a
    /// server.
    fn updated(&self, interface: &Self) -> Self {
        Self {
            uuid: interface.uuid.clone().or(self.uuid.clone()),
            name: self.name.clone().or(interface.name.clone()),
            port: self.port.clone(),
            access_network: self.access_network,
            ..interface.clone()
        }
    }
}

/// For each block, the position of an interface of its own that `fits` it.
pub fn pair<B, I>(
    blocks: &[B],
    interfaces: &[I],
    is_specific: impl Fn(&B) -> bool,
    fits: impl Fn(&B, &I) -> bool,
) -> Vec<Option<usize>> {
    let mut pairs = vec![None; blocks.len()];
    // A block that names only a network must not take the port that another one names.
    let mut order: Vec<_> = (0..blocks.len()).collect();
    order.sort_by_key(|&at| !is_specific(&blocks[at]));
    for at in order {
        let mut free = (0..interfaces.len()).filter(|other| !pairs.contains(&Some(*other)));
        pairs[at] = free.find(|&other| fits(&blocks[at], &interfaces[other]));
    }
    pairs
}

/// The `known` blocks as they now are, or without any, one for each interface. Interfaces that were
/// attached later belong to their own resources.
pub async fn read(api: Api<'_>, server: &Json, known: Option<&[Network]>) -> Result<Vec<Network>> {
    let blocks = known.unwrap_or_default();
    // Such a server shows no addresses, though it has not lost them.
    if ["BUILD", "ERROR"].contains(&text(&server["status"])) && known.is_some() {
        return Ok(blocks.to_vec());
    }
    let mut interfaces = from_addresses(server);
    let by_mac =
        |block: &Network| interfaces.iter().find(|it| it.mac.is_some() && it.mac == block.mac);
    let unchanged: Option<Vec<_>> = blocks.iter().map(|it| Some(it.updated(by_mac(it)?))).collect();
    match unchanged {
        Some(all) if !all.is_empty() || (interfaces.is_empty() && known.is_some()) => {
            return Ok(all);
        }
        _ => add_ports(api, server, &mut interfaces).await?,
    }
    if blocks.is_empty() {
        // Only an import needs the ports, to compare them with its configuration.
        let port = |it: &Network| it.port.clone().filter(|_| known.is_none());
        let block = |it: Network| Network { port: port(&it), access_network: Some(false), ..it };
        return Ok(interfaces.into_iter().map(block).collect());
    }
    let pairs = pair(blocks, &interfaces, Network::is_specific, Network::fits);
    let paired = blocks.iter().zip(pairs);
    Ok(paired.filter_map(|(block, at)| Some(block.updated(&interfaces[at?]))).collect())
}

/// What the server itself tells: network names, MAC addresses and fixed addresses.
fn from_addresses(server: &Json) -> Vec<Network> {
    let mut interfaces: Vec<Network> = Vec::new();
    for (name, addresses) in server["addresses"].as_object().into_iter().flatten() {
        for address in items(addresses).iter().filter(|it| it["OS-EXT-IPS:type"] != "floating") {
            let mac = address["OS-EXT-IPS-MAC:mac_addr"].as_str().map(str::to_owned);
            let at = interfaces.iter().position(|it| it.mac == mac).unwrap_or_else(|| {
                interfaces.push(Network { name: Some(name.clone()), mac, ..Network::default() });
                interfaces.len() - 1
            });
            let Network { fixed_ip_v4, fixed_ip_v6, .. } = &mut interfaces[at];
            let slot = if address["version"] == 6 { fixed_ip_v6 } else { fixed_ip_v4 };
            // Of several addresses the last counts, as it does in state that upstream wrote.
            *slot = address["addr"].as_str().map(str::to_owned);
        }
    }
    interfaces
}

/// Adds the ids of ports and networks, and the interfaces that have no address.
async fn add_ports(api: Api<'_>, server: &Json, interfaces: &mut Vec<Network>) -> Result<()> {
    let reply = api.get(&format!("{}/os-interface", SERVERS.at(text(&server["id"]))?)).await?;
    for port in items(&reply["interfaceAttachments"]) {
        let [uuid, id, mac] =
            ["net_id", "port_id", "mac_addr"].map(|name| port[name].as_str().map(str::to_owned));
        match interfaces.iter_mut().find(|interface| interface.mac == mac) {
            Some(interface) => (interface.uuid, interface.port) = (uuid, id),
            None => interfaces.push(Network { uuid, port: id, mac, ..Network::default() }),
        }
    }
    Ok(())
}

/// The address of the last block that is marked for access, or else the first address of all.
pub fn access_address(
    blocks: &[Network],
    address: fn(&Network) -> Option<String>,
) -> Option<String> {
    let marked = blocks.iter().rev().filter(|block| block.access_network == Some(true));
    marked.chain(blocks).find_map(address)
}
