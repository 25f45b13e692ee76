//! Where a node's SSH server is, and the way there.

use std::fmt;

use ironbridge_core::prelude::*;
use tokio::net::{TcpStream, lookup_host};
use tokio_socks::tcp::Socks5Stream;

use super::SshSettings;
use crate::client::{Client, Entry, Form, node_path};

const USUAL_PORT: u16 = 22;

#[derive(Clone)]
pub struct Address {
    pub host: String,
    pub port: u16,
}

/// As `known_hosts` spells it.
impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.port {
            USUAL_PORT => f.write_str(&self.host),
            port => write!(f, "[{}]:{port}", self.host),
        }
    }
}

impl Address {
    pub async fn of(client: &Client, call: &Call, node: &str) -> Result<Self> {
        let settings = &client.ssh.settings;
        if let Some(given) = settings.node.iter().rfind(|given| given.name == node) {
            let host = given.address.trim().trim_matches(['[', ']']).to_lowercase();
            return Ok(Self { host, port: given.port.unwrap_or(USUAL_PORT) });
        }
        let configured = match settings.node_address_source.as_deref() {
            Some("dns") => None,
            _ => from_network(client, call, node).await?,
        };
        let host = match configured {
            Some(host) => host,
            // The sandbox knows its nodes by name, and no resolver does.
            None if client.ssh.in_sandbox => node.to_owned(),
            None => call.waiting_for("a name look-up", from_dns(node)).await??,
        };
        Ok(Self { host, port: USUAL_PORT })
    }

    pub async fn dial(&self, settings: &SshSettings) -> Result<TcpStream> {
        let target = (self.host.as_str(), self.port);
        let Some(proxy) = settings.socks5_server.as_deref() else {
            return TcpStream::connect(target).await.map_err(|error| {
                Error::new(format!("Cannot connect to {self} for SSH: {error}.")).next_step(
                    "If the node has another address or port, give it in a `node` block in `ssh`.",
                )
            });
        };
        let stream = match &settings.socks5_username {
            None => Socks5Stream::connect(proxy, target).await,
            Some(user) => {
                let password = settings.socks5_password.clone().unwrap_or_default();
                Socks5Stream::connect_with_password(proxy, target, user, password.expose()).await
            }
        };
        stream.map(Socks5Stream::into_inner).map_err(|error| {
            Error::new(format!("Cannot reach {self} through the SOCKS5 proxy {proxy}: {error}."))
        })
    }
}

/// An interface with a gateway is the likeliest to be reachable from elsewhere.
async fn from_network(client: &Client, call: &Call, node: &str) -> Result<Option<String>> {
    let path = node_path(node, "network")?;
    let mut interfaces: Vec<Entry> = client.get(call, &path, &Form::default()).await?;
    // Proxmox lists them in no order, and each run should pick the same.
    interfaces.sort_by_key(|interface| interface.text("iface"));
    let wanted = [("address", "gateway"), ("address6", "gateway6"), ("address", "address")];
    let found = wanted.into_iter().find_map(|(address, needed)| {
        interfaces.iter().filter(|each| each.get(needed).is_some()).find_map(|it| it.text(address))
    });
    Ok(found.and_then(|address| address.split('/').next().map(str::to_owned)))
}

async fn from_dns(node: &str) -> Result<String> {
    let found = lookup_host((node, USUAL_PORT)).await.into_iter().flatten();
    let address = found.min_by_key(|address| address.is_ipv6());
    address.map(|address| address.ip().to_string()).ok_or_else(|| {
        Error::new(format!("The name of node {node} does not resolve to an address."))
            .next_step("Give its address in a `node` block in `ssh`.")
    })
}
