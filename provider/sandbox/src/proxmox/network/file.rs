//! `/etc/network/interfaces`: what Proxmox refuses to write there, and how it reads back.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::proxmox::{
    error::{Error, Result, fail},
    format::split_list,
    schema::{Params, Scalar},
};

pub type Interfaces = BTreeMap<String, Params>;

const USUAL_MTU: i64 = 1500;

/// Four cards, of which the first is in the bridge that has the node's address.
pub fn at_installation(address: &str) -> Interfaces {
    let options = |json| serde_json::from_value(json).expect("it is text and numbers");
    let card = |number| (format!("eno{number}"), options(json!({ "type": "eth", "exists": 1 })));
    let bridge = json!({
        "type": "bridge", "autostart": 1, "bridge_ports": "eno1",
        "cidr": format!("{address}/24"), "gateway": "192.0.2.1",
    });
    (1..=4).map(card).chain([("vmbr0".to_owned(), options(bridge))]).collect()
}

fn ports(interface: &Params) -> BTreeSet<&str> {
    split_list(interface.text("bridge_ports").unwrap_or_default()).collect()
}

/// Refuses a gateway or a port that one of the `others` has.
pub fn check_unshared(others: &Interfaces, options: &Params) -> Result<()> {
    for (name, other) in others {
        for (key, what) in [("gateway", "Default gateway"), ("gateway6", "Default ipv6 gateway")] {
            if options.text(key).is_some() && other.text(key).is_some() {
                let complaint = format!("{what} already exists on interface '{name}'.");
                return Err(Error::parameter(key, complaint));
            }
        }
        if let Some(port) = ports(options).intersection(&ports(other)).next() {
            let complaint = format!("{port} is already used on interface '{name}'.");
            return Err(Error::parameter("bridge_ports", complaint));
        }
    }
    Ok(())
}

/// The interfaces as they read once they have been written.
pub fn written(mut interfaces: Interfaces) -> Result<Interfaces> {
    for (name, interface) in &mut interfaces {
        let comments = interface.take("comments");
        if !matches!(comments.as_str(), "" | "0") {
            let lines = comments.lines().map(|line| format!("{}\n", line.trim_end()));
            interface.set("comments", String::from_iter(lines));
        }
        match interface.text("type") {
            Some("bridge") => settle_bridge(interface),
            Some("vlan") => settle_vlan(name, interface)?,
            _ => {}
        }
        interface.0.retain(|_, value| *value != Scalar::Number(0));
    }
    for (name, interface) in &interfaces {
        if let Some(parent) = interface.text("vlan-raw-device") {
            if !interfaces.contains_key(parent) {
                fail!("vlan '{name}' - unable to find parent '{parent}'");
            }
            check_mtu(&interfaces, parent, name)?;
        }
        for port in ports(interface) {
            // A port such as `eno2.20` needs no entry of its own.
            let underneath = port.split('.').next().filter(|_| !interfaces.contains_key(port));
            let Some(found) = interfaces.get(underneath.unwrap_or(port)) else {
                fail!("bridge '{name}' - unable to find bridge port '{port}'");
            };
            if underneath.is_none() && found.text("cidr").or(found.text("cidr6")).is_some() {
                fail!("iface {port} - ip address can't be set on interface if bridged in {name}");
            }
            check_mtu(&interfaces, underneath.unwrap_or(port), name)?;
        }
    }
    Ok(interfaces)
}

fn settle_bridge(bridge: &mut Params) {
    let sorted = Vec::from_iter(ports(bridge)).join(" ");
    bridge.set("bridge_ports", sorted);
    let tags = Vec::from_iter(split_list(&bridge.take("bridge_vids"))).join(" ");
    // Being there turns it on, even as 0.
    if let Some(aware) = bridge.0.get_mut("bridge_vlan_aware") {
        *aware = Scalar::Number(1);
        bridge.set("bridge_vids", if tags.is_empty() { "2-4094" } else { &tags });
    }
}

/// The name overrules the options.
fn settle_vlan(name: &str, vlan: &mut Params) -> Result<()> {
    let tag = match name.split_once('.') {
        Some((parent, tag)) => {
            vlan.set("vlan-raw-device", parent);
            Some(tag)
        }
        None => name.strip_prefix("vlan"),
    };
    if vlan.text("vlan-raw-device").is_none() {
        fail!("missing vlan-raw-device option");
    }
    match tag.and_then(|tag| tag.parse().ok()).or(vlan.number("vlan-id")) {
        None => fail!("missing vlan-id option"),
        Some(tag @ 4095..) => fail!("vlan '{name}' - vlan-id {tag} should be <= 4094"),
        Some(tag) => vlan.0.insert("vlan-id".to_owned(), Scalar::Number(tag)),
    };
    Ok(())
}

fn check_mtu(interfaces: &Interfaces, parent: &str, child: &str) -> Result<()> {
    let limit = interfaces[parent].number("mtu").unwrap_or(USUAL_MTU);
    match interfaces[child].number("mtu").filter(|mtu| *mtu > limit) {
        Some(mtu) => {
            fail!("interface '{parent}' - mtu {limit} is lower than '{child}' - mtu {mtu}")
        }
        None => Ok(()),
    }
}

/// An interface as the API returns it.
pub fn describe(interface: &Params) -> Value {
    let mut described = json!(interface);
    // What the parser takes from the file stays text.
    for key in ["mtu", "vlan-id"] {
        interface.number(key).into_iter().for_each(|it| described[key] = it.to_string().into());
    }
    let mut families = Vec::new();
    for suffix in ["", "6"] {
        let cidr = interface.text(&format!("cidr{suffix}")).and_then(|it| it.split_once('/'));
        described[format!("method{suffix}")] = cidr.map_or("manual", |_| "static").into();
        if let Some((address, length)) = cidr {
            described[format!("address{suffix}")] = address.into();
            described[format!("netmask{suffix}")] = length.into();
            families.push(format!("inet{suffix}"));
        }
    }
    described["families"] = if families.is_empty() { json!(["inet"]) } else { families.into() };
    described
}
