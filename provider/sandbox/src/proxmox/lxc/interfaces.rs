//! The network interfaces inside a running container. Unless its address is fixed or `manual`, a
//! card has one from the ranges for documentation as soon as the container starts.

use serde_json::{Value, json};

use super::address;
use crate::proxmox::{
    error::Result,
    guest::family,
    properties::Properties,
    route::{Context, Outcome},
    schema::Params,
};

pub fn list(context: &Context, mut params: Params) -> Result<Outcome> {
    let container = address(&mut params);
    let guest = container.find(context.cluster)?;
    if !guest.running {
        return Ok(Outcome::Data(Value::Null));
    }
    let keys = guest.config.0.keys().filter(|key| family(key) == "net");
    let cards = keys.zip(0..).map(|(key, number)| {
        let card = Properties::parse("name", guest.config.text(key).unwrap_or_default());
        let host = (container.id + number * 100) % 250 + 2;
        let chosen = |field, leased: String| match card.get(field) {
            Some("manual") => None,
            Some(fixed) if fixed.contains('/') => Some(fixed.to_owned()),
            _ => Some(leased),
        };
        let addresses = [
            chosen("ip", format!("198.51.100.{host}/24")),
            card.get("ip6").and(chosen("ip6", format!("2001:db8::{host}/64"))),
            Some(format!("fe80::{host}/64")),
        ];
        let addresses =
            addresses.into_iter().flatten().filter(|_| card.flag("link_down") != Some(true));
        describe(card.get("name"), card.get("hwaddr"), addresses)
    });
    let own = ["127.0.0.1/8", "::1/128"].map(str::to_owned);
    let loopback = describe(Some("lo"), Some("00:00:00:00:00:00"), own.into_iter());
    Ok(Outcome::Data([loopback].into_iter().chain(cards).collect()))
}

fn describe(
    name: Option<&str>,
    mac: Option<&str>,
    addresses: impl Iterator<Item = String>,
) -> Value {
    let mac = mac.map(str::to_lowercase);
    let (mut described, mut list) =
        (json!({ "name": name, "hwaddr": mac, "hardware-address": mac }), vec![]);
    for network in addresses {
        let (address, prefix) = network.split_once('/').unwrap_or_default();
        let (kind, prefix) =
            (if address.contains(':') { "inet6" } else { "inet" }, prefix.parse::<u8>().ok());
        list.push(json!({ "ip-address": address, "ip-address-type": kind, "prefix": prefix }));
        described[kind] = network.as_str().into();
    }
    described["ip-addresses"] = list.into();
    described
}
