//! What the plan of an HA rule warns of, given the cluster's rules and those planned before it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use ironbridge_core::prelude::*;

use super::HaRule;
use super::affinity::{self, NEGATIVE, POSITIVE};
use super::feasibility::{Demand, Placement, listed};
use super::rule::NODE_AFFINITY;
use crate::client::{Client, Entry, Form};
use crate::foresight::gather;
use crate::inventory;
use crate::section::ConfigSection;

/// What this run makes of rules, by name. `None` is one that goes, is disabled, or is not known yet.
type Planned = Mutex<BTreeMap<String, Option<Placement>>>;

/// A rule that is renamed must not be held against its successor, which is planned as a create.
pub fn note_renaming(client: &Client, draft: &Draft) {
    if let Some(old) = draft.prior["rule"].as_str().filter(|_| draft.changes("rule")) {
        let planned = client.kept.of::<Placement, Planned>();
        planned.lock().expect("nothing panics here").entry(old.to_owned()).or_default();
    }
}

pub async fn look(
    client: &Client,
    call: &Call,
    proposal: &Proposal<'_>,
    findings: &mut Diagnostics,
) -> Result<()> {
    let matters = ["resources", "nodes", "affinity", "disable"].iter().any(|it| proposal.sets(it));
    let Some(name) = proposal.planned["rule"].as_str().filter(|_| matters) else { return Ok(()) };
    let placement = planned_placement(name, proposal.planned);
    let names_guests = !proposal.planned["resources"].strings().is_empty();
    let earlier = {
        let planned = client.kept.of::<Placement, Planned>();
        let mut planned = planned.lock().expect("nothing panics here");
        planned.insert(name.to_owned(), placement.clone());
        names_guests.then(|| planned.clone())
    };
    let support = check_affinity_support(client, call, proposal);
    let Some(placement) = placement else { return gather(findings, [support.await]) };
    let checks = tokio::join!(
        support,
        check_count(client, call, &placement),
        check_conflicts(client, call, &placement, earlier),
    );
    gather(findings, <[_; 3]>::from(checks))
}

async fn check_affinity_support(
    client: &Client,
    call: &Call,
    proposal: &Proposal<'_>,
) -> Result<Diagnostics> {
    let rule = proposal.planned;
    let is_negative_node_rule =
        rule["type"].as_str() == Some(NODE_AFFINITY) && rule["affinity"].as_str() == Some(NEGATIVE);
    if !is_negative_node_rule || affinity::is_supported(client, call).await? != Some(false) {
        return Ok(Diagnostics::default());
    }
    Ok(affinity::create_unsupported_error().diagnostic("Cannot plan the HA rule").into())
}

async fn get_node_names(client: &Client, call: &Call) -> Result<BTreeSet<String>> {
    Ok(inventory::nodes(client, call).await?.into_iter().map(|node| node.name).collect())
}

async fn check_count(client: &Client, call: &Call, placement: &Placement) -> Result<Diagnostics> {
    let (mut findings, guests) = (Diagnostics::default(), placement.guests.len());
    let Placement { rule, demand, .. } = placement;
    if let Demand::OffNodes(excluded) = demand {
        if get_node_names(client, call).await?.is_subset(excluded) {
            let detail = "Proxmox refuses a negative rule whose `nodes` are all of the cluster's.";
            findings.warn("nodes".into(), format!("HA rule '{rule}' excludes every node"), detail);
        }
    } else if guests < 2 && !matches!(demand, Demand::OnNodes(_)) {
        let detail = "Proxmox refuses a rule that keeps one guest together or apart.";
        findings.warn("resources".into(), format!("HA rule '{rule}' needs two guests"), detail);
    } else if *demand == Demand::Apart {
        let nodes = inventory::nodes(client, call).await?.len();
        if guests > nodes {
            findings.warn(
                "resources".into(),
                format!("HA rule '{rule}' needs more nodes than there are"),
                format!(
                    "Keeping {guests} guests apart takes as many nodes. The cluster has {nodes}."
                ),
            );
        }
    }
    Ok(findings)
}

/// Without `planned`, none of the rule's guests is known, so it can share none.
async fn check_conflicts(
    client: &Client,
    call: &Call,
    placement: &Placement,
    planned: Option<BTreeMap<String, Option<Placement>>>,
) -> Result<Diagnostics> {
    let mut findings = Diagnostics::default();
    let Some(mut rules) = planned else { return Ok(findings) };
    for entry in client.get_shared::<Vec<Entry>>(call, HaRule::PATH, Form::default()).await?.iter()
    {
        let name = entry.required(HaRule::KEY)?;
        let stored = stored_placement(&name, entry)?;
        rules.entry(name).or_insert(stored);
    }
    let (mut placement, mut others) =
        (placement.clone(), Vec::from_iter(rules.into_values().flatten()));
    if others.iter().any(|rule| matches!(rule.demand, Demand::OffNodes(_))) {
        let cluster_nodes = get_node_names(client, call).await?;
        others.iter_mut().chain([&mut placement]).for_each(|rule| rule.invert(&cluster_nodes));
    }
    for conflict in placement.conflicts(&others) {
        let mut names = BTreeSet::from_iter(conflict.rules.iter().map(|it| &it.rule));
        names.remove(&placement.rule);
        findings.warn(
            "resources".into(),
            format!("HA rule '{}' contradicts {}", placement.rule, listed(&names)),
            format!(
                "{} Proxmox refuses the rule, unless the others have changed by then.",
                conflict.reason
            ),
        );
    }
    Ok(findings)
}

fn demand(affinity: Option<&str>, nodes: BTreeMap<String, u32>) -> Demand {
    match affinity {
        Some(NEGATIVE) if !nodes.is_empty() => Demand::OffNodes(nodes.into_keys().collect()),
        _ if !nodes.is_empty() => Demand::OnNodes(nodes),
        Some(POSITIVE) => Demand::Together,
        _ => Demand::Apart,
    }
}

fn stored_placement(name: &str, entry: &Entry) -> Result<Option<Placement>> {
    let nodes = entry.numbered_list("nodes")?.into_iter();
    let nodes = nodes.map(|(node, priority)| (node, priority.unwrap_or_default())).collect();
    Ok((entry.flag("disable") != Some(true)).then(|| Placement {
        rule: name.to_owned(),
        guests: entry.list("resources").into_iter().collect(),
        demand: demand(entry.text("affinity").as_deref(), nodes),
    }))
}

fn planned_placement(name: &str, rule: &Value) -> Option<Placement> {
    let is_known = rule["nodes"].is_known() && rule["affinity"].is_known();
    let is_known = is_known && !rule["resources"].is_unknown();
    // A guest that is not known yet still counts, and is taken to be in no other rule.
    let guest =
        |(at, id): (usize, &Value)| id.as_str().map_or(format!("{name}?{at}"), str::to_owned);
    let priority = |it: &Value| it.as_i64().and_then(|it| it.try_into().ok()).unwrap_or_default();
    let nodes = rule["nodes"].entries().iter().map(|(node, it)| (node.clone(), priority(it)));
    let demand = demand(rule["affinity"].as_str(), nodes.collect());
    (is_known && rule["disable"].is_zero()).then(|| Placement {
        rule: name.to_owned(),
        guests: rule["resources"].items().iter().enumerate().map(guest).collect(),
        demand,
    })
}
