//! What every kind of interface has.

use std::net::{Ipv4Addr, Ipv6Addr};
use std::str::FromStr;

use ipnet::{Ipv4Net, Ipv6Net};
use ironbridge_core::prelude::*;

use crate::client::{Entry, Form};

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Common {
    /// The node that has the interface.
    #[schemars(transform = identity)]
    pub node_name: String,
    /// Name of the interface, such as `vmbr1` for a bridge or `eno1.20` for a VLAN.
    #[schemars(transform = identity)]
    pub name: String,
    /// The node's IPv4 address on it, with the prefix length: `192.0.2.10/24`.
    #[schemars(transform = check(|text| parses::<Ipv4Net>(text, "192.0.2.10/24")))]
    address: Option<String>,
    /// The node's default IPv4 gateway. Only one of its interfaces may have one.
    #[schemars(transform = check(|text| parses::<Ipv4Addr>(text, "192.0.2.1")))]
    gateway: Option<String>,
    /// The node's IPv6 address on it, with the prefix length: `fd00::10/64`.
    #[schemars(transform = check(|text| parses::<Ipv6Net>(text, "fd00::10/64")))]
    address6: Option<String>,
    /// The node's default IPv6 gateway. Only one of its interfaces may have one.
    #[schemars(transform = check(|text| parses::<Ipv6Addr>(text, "fd00::1")))]
    gateway6: Option<String>,
    /// Brings the interface up when the node boots.
    #[serde(default = "at_boot")]
    autostart: bool,
    /// Largest packet, in bytes. It cannot exceed that of the interface underneath.
    #[schemars(range(min = 1280, max = 65520))]
    mtu: Option<u32>,
    /// A note for people.
    #[schemars(transform = same_if(|ours, theirs| kept(ours.as_str()) == kept(theirs.as_str())))]
    comment: Option<String>,
    /// Seconds to wait for the node to reload its network after a change.
    #[serde(default = "usual_timeout")]
    #[schemars(range(min = 5), transform = local)]
    pub timeout_reload: u32,
}

impl Common {
    pub fn id(&self) -> String {
        format!("{}:{}", self.node_name, self.name)
    }

    pub fn to_form(&self) -> Form {
        Form::default()
            .with("autostart", u8::from(self.autostart))
            .with_some("cidr", self.address.as_ref())
            .with_some("gateway", self.gateway.as_ref())
            .with_some("cidr6", self.address6.as_ref())
            .with_some("gateway6", self.gateway6.as_ref())
            .with_some("mtu", self.mtu)
            .with_some("comments", kept(self.comment.as_deref()))
    }

    pub fn from_entry(node: &str, name: &str, entry: &Entry) -> Result<Self> {
        Ok(Self {
            node_name: node.to_owned(),
            name: name.to_owned(),
            address: entry.text("cidr"),
            gateway: entry.text("gateway"),
            address6: entry.text("cidr6"),
            gateway6: entry.text("gateway6"),
            autostart: entry.flag("autostart").unwrap_or_default(),
            mtu: entry.number("mtu")?,
            comment: kept(entry.text("comments").as_deref()),
            timeout_reload: usual_timeout(),
        })
    }
}

/// Proxmox trims the end of each line, and takes `0` for nothing.
fn kept(comment: Option<&str>) -> Option<String> {
    let lines = crate::ha::comment::kept(comment)?.lines().map(str::trim_end);
    Some(Vec::from_iter(lines).join("\n"))
}

fn parses<T: FromStr>(text: &str, example: &str) -> Result<(), String> {
    text.parse::<T>().map(drop).map_err(|_| format!("must be like {example}, not {text:?}"))
}

/// Whether it is a letter and then letters, digits or `_`, up to `longest` in all.
pub fn is_plain_name(name: &str, longest: usize) -> bool {
    (2..=longest).contains(&name.len())
        && name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}

fn at_boot() -> bool {
    true
}

fn usual_timeout() -> u32 {
    100
}
