//! Whether the nodes, storages and bridges exist that a change names for the first time.

use std::collections::BTreeSet;
use std::sync::Mutex;

use ironbridge_core::prelude::*;
use ironbridge_core::{Path, Step};

use super::gather;
use crate::client::{Client, Entry, Form, node_path};
use crate::inventory::{self, get_privilege};

/// The attributes of a type that name something, such as `disk.datastore_id`. Nodes need no entry:
/// every type has them in `node_name`, or as the keys of `nodes`.
pub struct Needs {
    /// Each holds a storage's name, or the id of a file or volume, which starts with one.
    pub storages: &'static [&'static str],
    pub bridges: &'static [&'static str],
}

/// The nodes and names of the bridges that this run has planned to create.
type PlannedBridges = Mutex<BTreeSet<(String, String)>>;

/// Spares the guests that are planned after a new bridge the warning that it does not exist.
pub fn expect_bridge(client: &Client, node: &str, name: &str) {
    let planned = client.kept.of::<Needs, PlannedBridges>();
    planned.lock().expect("nothing panics here").insert((node.to_owned(), name.to_owned()));
}

impl Needs {
    pub const NODES: Self = Self { storages: &[], bridges: &[] };
    pub const DATASTORE: Self = Self { storages: &["datastore_id"], bridges: &[] };

    pub async fn check(
        &self,
        client: &Client,
        call: &Call,
        proposal: &Proposal<'_>,
        findings: &mut Diagnostics,
    ) -> Result<()> {
        let node = proposal.planned["node_name"].as_str();
        // What a guest has on one node, it needs anew on the next.
        let moves = proposal.planned["node_name"] != proposal.prior["node_name"];
        let prior = if moves { &Value::Null } else { proposal.prior };
        let storages = newly(prior, proposal.planned, |it| storages_in(it, self.storages));
        let bridges = newly(prior, proposal.planned, |it| texts_in(it, self.bridges));
        let checks = tokio::join!(
            check_nodes(client, call, newly(proposal.prior, proposal.planned, nodes_in)),
            check_storages(client, call, node, storages),
            check_bridges(client, call, node, bridges),
        );
        gather(findings, <[_; 3]>::from(checks))
    }
}

/// Names, each with the attribute that holds it.
type Named<'a> = Vec<(Path, &'a str)>;

/// The names that only `planned` has, each once.
fn newly<'a>(
    prior: &'a Value,
    planned: &'a Value,
    names_in: impl Fn(&'a Value) -> Named<'a>,
) -> Named<'a> {
    let mut seen = BTreeSet::from_iter(names_in(prior).into_iter().map(|(_, name)| name));
    names_in(planned).into_iter().filter(|(_, name)| seen.insert(name)).collect()
}

fn nodes_in(value: &Value) -> Named<'_> {
    let ranked = value["nodes"].entries().keys().map(|name| ("nodes".into(), name.as_str()));
    texts_in(value, &["node_name"]).into_iter().chain(ranked).collect()
}

fn storages_in<'a>(value: &'a Value, attributes: &[&str]) -> Named<'a> {
    let storage = |(path, text): (Path, &'a str)| match text.split_once(':') {
        // A device or folder of the node, and a CD-ROM drive without an image.
        _ if text.starts_with('/') => None,
        None if path.to_string().ends_with("file_id") => None,
        None => Some((path, text)),
        Some((storage, _)) => Some((path, storage)),
    };
    texts_in(value, attributes).into_iter().filter_map(storage).collect()
}

/// The known texts in attributes, which may lie in blocks. A VM has no card that is disabled.
fn texts_in<'a>(value: &'a Value, attributes: &[&str]) -> Named<'a> {
    let mut found = Vec::new();
    for attribute in attributes {
        let Some((block, name)) = attribute.split_once('.') else {
            found.push((Path::from(*attribute), &value[*attribute]));
            continue;
        };
        for (at, each) in value[block].items().iter().enumerate() {
            if block != "network_device" || each["enabled"] != Value::Bool(false) {
                found.push((Path::from(block).then(Step::Index(at)).attribute(name), &each[name]));
            }
        }
    }
    let text = |(path, it): (Path, &'a Value)| Some((path, it.as_str()?));
    found.into_iter().filter_map(text).filter(|(_, text)| !text.is_empty()).collect()
}

async fn check_nodes(client: &Client, call: &Call, wanted: Named<'_>) -> Result<Diagnostics> {
    let mut findings = Diagnostics::default();
    if wanted.is_empty() {
        return Ok(findings);
    }
    let nodes =
        BTreeSet::from_iter(inventory::nodes(client, call).await?.into_iter().map(|it| it.name));
    for (path, name) in wanted.into_iter().filter(|(_, name)| !nodes.contains(*name)) {
        findings.warn(path, format!("The cluster has no node {name:?}"), choices("nodes", &nodes));
    }
    Ok(findings)
}

async fn check_storages(
    client: &Client,
    call: &Call,
    node: Option<&str>,
    wanted: Named<'_>,
) -> Result<Diagnostics> {
    let mut findings = Diagnostics::default();
    if wanted.is_empty() {
        return Ok(findings);
    }
    // Unlike a node's own list, this one waits for no storage to answer.
    let storages = client.get_shared::<Vec<Entry>>(call, "storage", Form::default()).await?;
    for (path, name) in wanted {
        let Some(storage) = storages.iter().find(|it| it.text("storage").as_deref() == Some(name))
        else {
            let sight = ["Datastore.Audit", "Datastore.AllocateSpace"];
            if get_privilege(client, call, &format!("/storage/{name}"), &sight).await?.is_some() {
                let names = storages.iter().filter_map(|it| it.text("storage")).collect();
                let summary = format!("The cluster has no storage {name:?}");
                findings.warn(path, summary, choices("storages", &names));
            }
            continue;
        };
        let nodes = BTreeSet::from_iter(storage.list("nodes"));
        if storage.flag("disable") == Some(true) {
            let advice = "Enable it in Datacenter > Storage, or choose another.";
            findings.warn(path, format!("Storage {name:?} is disabled"), advice);
        } else if let Some(node) = node.filter(|it| !nodes.is_empty() && !nodes.contains(*it)) {
            let summary = format!("Storage {name:?} is not available on {node}");
            findings.warn(path, summary, choices("nodes", &nodes));
        }
    }
    Ok(findings)
}

async fn check_bridges(
    client: &Client,
    call: &Call,
    node: Option<&str>,
    mut wanted: Named<'_>,
) -> Result<Diagnostics> {
    let mut findings = Diagnostics::default();
    let Some(node) = node else { return Ok(findings) };
    let planned = client.kept.of::<Needs, PlannedBridges>();
    let is_planned = |name: &str| {
        planned.lock().expect("nothing panics here").contains(&(node.to_owned(), name.to_owned()))
    };
    wanted.retain(|(_, name)| !is_planned(name));
    if wanted.is_empty() {
        return Ok(findings);
    }
    // This type takes in Open vSwitch bridges and the node's SDN networks.
    let (path, query) = (node_path(node, "network")?, Form::default().with("type", "any_bridge"));
    let bridges = client.get_shared::<Vec<Entry>>(call, &path, query).await?;
    let names = BTreeSet::from_iter(bridges.iter().filter_map(|it| it.text("iface")));
    for (path, name) in wanted.into_iter().filter(|(_, name)| !names.contains(*name)) {
        // An SDN network of this name could be in any zone, and a bridge is in `localnetwork`.
        let (sight, own) = (["SDN.Audit", "SDN.Use"], format!("/sdn/zones/localnetwork/{name}"));
        let (on_zones, on_bridge) = tokio::try_join!(
            get_privilege(client, call, "/sdn/zones", &sight),
            get_privilege(client, call, &own, &sight),
        )?;
        if on_zones == Some(true) && on_bridge.is_some() && !is_planned(name) {
            let summary = format!("Node {node} has no bridge {name:?}");
            findings.warn(path, summary, choices("bridges and SDN networks", &names));
        }
    }
    Ok(findings)
}

fn choices(plural: &str, names: &BTreeSet<String>) -> String {
    const MOST: usize = 12;
    let shown = Vec::from_iter(names.iter().take(MOST).map(String::as_str)).join(", ");
    match names.len() {
        0 => format!("It has no {plural} at all."),
        1..=MOST => format!("Its {plural} are: {shown}."),
        count => format!("Its {plural} are: {shown}, and {} more.", count - MOST),
    }
}
