//! The guest agent. Every running VM that has it enabled answers, as a Linux guest would.

use serde_json::{Value, json};

use super::{address, config::parse_card};
use crate::proxmox::{
    error::{Result, fail},
    guest::{Guest, has_agent},
    properties::Properties,
    route::{Context, Outcome},
    schema::Params,
};

fn reach<'a>(context: &Context<'a>, mut params: Params) -> Result<(u32, &'a Guest)> {
    let vm = address(&mut params);
    let guest = vm.find(context.cluster)?;
    if guest.config.text("agent").is_none() {
        fail!("No QEMU guest agent configured");
    }
    if !guest.running {
        fail!("VM {} is not running", vm.id);
    }
    if !has_agent(guest) {
        fail!("QEMU guest agent is not running");
    }
    Ok((vm.id, guest))
}

pub fn ping(context: &Context, params: Params) -> Result<Outcome> {
    reach(context, params).map(|_| Outcome::Data(json!({ "result": {} })))
}

/// A card has the address that cloud-init gives it, or else one made from the VM's id.
pub fn interfaces(context: &Context, params: Params) -> Result<Outcome> {
    let (id, guest) = reach(context, params)?;
    let card = |number: u32| {
        let card = parse_card(guest.config.text(&format!("net{number}"))?);
        let wanted = Properties::parse(
            "",
            guest.config.text(&format!("ipconfig{number}")).unwrap_or_default(),
        );
        let fixed = |key| wanted.get(key).filter(|it| it.contains('/')).map(str::to_owned);
        let leased = format!("10.{number}.{}.{}/16", id / 250 % 256, id % 250 + 2);
        let link_local = format!("fe80::{:x}:{number:x}/64", id % 0x10000);
        let mut addresses = vec![fixed("ip").unwrap_or(leased)];
        addresses.extend(fixed("ip6").into_iter().chain([link_local]));
        addresses.retain(|_| card.flag("link_down") != Some(true));
        Some(interface(&format!("eth{number}"), card.get("macaddr")?, &addresses))
    };
    let loopback = interface("lo", "00:00:00:00:00:00", &["127.0.0.1/8".into(), "::1/128".into()]);
    let all = Vec::from_iter([loopback].into_iter().chain((0..32).filter_map(card)));
    Ok(Outcome::Data(json!({ "result": all })))
}

fn interface(name: &str, mac_address: &str, addresses: &[String]) -> Value {
    let describe = |address: &String| {
        let (ip, prefix) = address.split_once('/').unwrap_or_default();
        let kind = if ip.contains(':') { "ipv6" } else { "ipv4" };
        json!({ "ip-address": ip, "ip-address-type": kind, "prefix": prefix.parse::<u8>().ok() })
    };
    let addresses = Vec::from_iter(addresses.iter().map(describe));
    json!({ "name": name, "hardware-address": mac_address.to_lowercase(), "ip-addresses": addresses })
}
