//! A node's network interfaces: bridges and VLANs on its cards `eno1` to `eno4`.
//!
//! An edit is staged, and shows in every read at once. Only a reload makes it `active`.

mod file;

use std::{
    collections::BTreeMap,
    net::{Ipv4Addr, Ipv6Addr},
    sync::LazyLock,
};

use http::Method;
use ipnet::{Ipv4Net, Ipv6Net};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::file::Interfaces;
use super::{
    cluster::Cluster,
    error::{Error, Result, fail},
    format::{CONFIG_ID, Format, is_digits, is_made_of, split_list},
    guest::node_param,
    properties::Properties,
    route::{Context, Outcome, Route},
    schema::{Param, Params},
    task::{FileLock, Task},
};

pub const INTERFACE: Format =
    Format::new("pve-iface", is_interface_name, "invalid network interface name '{}'");
const VLAN_RANGE: Format = Format::new(
    "pve-vlan-id-or-range",
    |text| text.splitn(2, '-').all(|tag| matches!(tag.parse::<u16>(), Ok(1..=4094))),
    "invalid VLAN configuration '{}'",
);
const TYPES: &[&str] = &[
    "bridge",
    "bond",
    "eth",
    "alias",
    "vlan",
    "fabric",
    "OVSBridge",
    "OVSBond",
    "OVSPort",
    "OVSIntPort",
    "vnet",
    "unknown",
];
/// What a list can be filtered by.
static LISTED_TYPES: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let known = TYPES.iter().copied().filter(|kind| *kind != "unknown");
    known.chain(["any_bridge", "any_local_bridge", "include_sdn"]).collect()
});

/// The nodes whose network has been edited.
#[derive(Default, Serialize, Deserialize)]
pub struct Networks {
    running: BTreeMap<String, Interfaces>,
    staged: BTreeMap<String, Interfaces>,
}

impl Cluster {
    /// The `bridge` of the guest's network device `card`, if it is not up on `node`.
    pub fn find_missing_bridge(&self, node: &str, card: &str) -> Option<String> {
        let bridge = Properties::parse("", card).remove("bridge")?;
        (!self.running_interfaces(node).contains_key(&bridge)).then_some(bridge)
    }

    pub fn check_bridge(&self, node: &str, card: &str) -> Result<()> {
        match self.find_missing_bridge(node, card) {
            Some(bridge) => fail!("bridge '{bridge}' does not exist"),
            None => Ok(()),
        }
    }

    fn running_interfaces(&self, node: &str) -> Interfaces {
        let first = || file::at_installation(&self.address_of(node));
        self.networks.running.get(node).cloned().unwrap_or_else(first)
    }

    fn interfaces(&self, node: &str) -> Interfaces {
        self.networks.staged.get(node).cloned().unwrap_or_else(|| self.running_interfaces(node))
    }
}

fn is_interface_name(text: &str) -> bool {
    let (stem, number) = text.split_once([':', '.']).unwrap_or((text, "0"));
    (2..=21).contains(&stem.len())
        && stem.starts_with(|first: char| first.is_ascii_alphabetic())
        && is_made_of(stem, "_")
        && is_digits(number)
}

fn options() -> Vec<Param> {
    let invalid = "value does not look like a valid address";
    let address =
        |name, format, accepts| Param::formatted(name, Format::new(format, accepts, invalid));
    let unsimulated = [
        "address",
        "netmask",
        "address6",
        "netmask6",
        "comments6",
        "slaves",
        "bond-primary",
        "bond_mode",
        "bond_xmit_hash_policy",
        "ovs_bonds",
        "ovs_bridge",
        "ovs_options",
        "ovs_ports",
        "ovs_tag",
    ];
    let simulated = [
        Param::choice("type", TYPES).required(),
        Param::boolean("autostart"),
        Param::string("comments"),
        address("cidr", "CIDRv4", |text| text.parse::<Ipv4Net>().is_ok()),
        address("cidr6", "CIDRv6", |text| text.parse::<Ipv6Net>().is_ok()),
        address("gateway", "ipv4", |text| text.parse::<Ipv4Addr>().is_ok()),
        address("gateway6", "ipv6", |text| text.parse::<Ipv6Addr>().is_ok()),
        Param::integer("mtu").minimum(1280).maximum(65520),
        Param::formatted("bridge_ports", INTERFACE.list()),
        Param::formatted("bridge_vids", VLAN_RANGE.list()),
        Param::boolean("bridge_vlan_aware"),
        Param::formatted("vlan-raw-device", INTERFACE),
        Param::integer("vlan-id").minimum(1).maximum(4094),
    ];
    simulated.into_iter().chain(unsimulated.map(Param::unsimulated)).collect()
}

pub fn routes() -> Vec<Route> {
    const ALL: &str = "/nodes/{node}/network";
    const ONE: &str = "/nodes/{node}/network/{iface}";
    let name = || [Param::formatted("iface", INTERFACE).min_length(2).max_length(20).required()];
    let routes = [
        Route::new(Method::GET, ALL, list).takes([Param::choice("type", &LISTED_TYPES)]),
        Route::new(Method::POST, ALL, create).takes(name()).takes(options()),
        Route::new(Method::PUT, ALL, reload).takes([Param::boolean("regenerate-frr")]),
        Route::new(Method::DELETE, ALL, revert),
        Route::new(Method::GET, ONE, read).takes(name()),
        Route::new(Method::PUT, ONE, update)
            .takes(name())
            .takes(options())
            .takes([Param::formatted("delete", CONFIG_ID.list())]),
        Route::new(Method::DELETE, ONE, delete).takes(name()),
    ];
    routes.into_iter().map(|route| route.takes([node_param()])).collect()
}

fn described(cluster: &Cluster, node: &str) -> BTreeMap<String, Value> {
    let running = cluster.running_interfaces(node);
    let describe = |((name, interface), priority): ((String, Params), u32)| {
        let mut described = file::describe(&interface);
        described["priority"] = priority.into();
        if running.contains_key(&name) {
            described["active"] = json!(1);
        }
        (name, described)
    };
    cluster.interfaces(node).into_iter().zip(3..).map(describe).collect()
}

fn missing() -> Error {
    Error::parameter("iface", "interface does not exist")
}

fn list(context: &Context, mut params: Params) -> Result<Outcome> {
    let named = |(name, mut interface): (String, Value)| {
        interface["iface"] = name.into();
        interface
    };
    let mut all = described(context.cluster, &params.take("node"));
    all.retain(|name, interface| {
        let is_bridge = interface["type"] == "bridge";
        let is_asked = match params.text("type") {
            None | Some("include_sdn") => true,
            Some("any_bridge" | "any_local_bridge") => is_bridge,
            Some(kind) => interface["type"] == kind,
        };
        is_asked && (!is_bridge || context.caller.can_see_bridge(name))
    });
    Ok(Outcome::Data(all.into_iter().map(named).collect()))
}

fn read(context: &Context, mut params: Params) -> Result<Outcome> {
    let mut all = described(context.cluster, &params.take("node"));
    all.remove(&params.take("iface")).map(Outcome::Data).ok_or_else(missing)
}

/// Changes the node's staged file. `edit` gets the interface's name and the other parameters.
fn stage(
    mut params: Params,
    edit: fn(&mut Interfaces, String, Params) -> Result<()>,
) -> Result<Outcome> {
    let (node, name) = (params.take("node"), params.take("iface"));
    if let Some(kind) = params.text("type").filter(|kind| !["bridge", "vlan"].contains(kind)) {
        return Err(Error::not_simulated(&format!("An interface of type {kind}")));
    }
    Ok(under_lock(node, move |cluster, node| {
        let mut interfaces = cluster.interfaces(&node);
        edit(&mut interfaces, name, params)?;
        cluster.networks.staged.insert(node, file::written(interfaces)?);
        Ok(())
    }))
}

fn under_lock(
    node: String,
    change: impl FnOnce(&mut Cluster, String) -> Result<()> + Send + 'static,
) -> Outcome {
    let lock = FileLock::at("/etc/network/.pve-interfaces.lock".to_owned());
    Outcome::WriteOn { node: node.clone(), lock, change: Box::new(|cluster| change(cluster, node)) }
}

fn create(_: &Context, params: Params) -> Result<Outcome> {
    stage(params, |interfaces, name, options| {
        if interfaces.contains_key(&name) {
            return Err(Error::parameter("iface", "interface already exists"));
        }
        file::check_unshared(interfaces, &options)?;
        interfaces.insert(name, options);
        Ok(())
    })
}

fn update(_: &Context, params: Params) -> Result<Outcome> {
    stage(params, |interfaces, name, mut options| {
        let mut interface = interfaces.remove(&name).ok_or_else(missing)?;
        for key in split_list(&options.take("delete")) {
            interface.0.remove(key);
        }
        file::check_unshared(interfaces, &options)?;
        interface.0.extend(options.0);
        interfaces.insert(name, interface);
        Ok(())
    })
}

fn delete(_: &Context, params: Params) -> Result<Outcome> {
    stage(params, |interfaces, name, _| interfaces.remove(&name).map(drop).ok_or_else(missing))
}

fn revert(_: &Context, mut params: Params) -> Result<Outcome> {
    Ok(under_lock(params.take("node"), |cluster, node| {
        cluster.networks.staged.remove(&node);
        Ok(())
    }))
}

fn reload(_: &Context, mut params: Params) -> Result<Outcome> {
    let node = params.take("node");
    Ok(Outcome::Task(Task::new(&node.clone(), "srvreload", "networking", move |cluster| {
        let networks = &mut cluster.networks;
        networks.running.extend(networks.staged.remove_entry(&node));
        Ok(())
    })))
}
