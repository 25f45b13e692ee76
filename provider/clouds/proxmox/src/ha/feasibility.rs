//! Which sets of rules Proxmox refuses, after the checks in pve-ha-manager's `PVE::HA::Rules` and
//! its two plugins. Disabled rules take no part.

use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone)]
pub struct Placement {
    pub rule: String,
    pub guests: BTreeSet<String>,
    pub demand: Demand,
}

#[derive(Clone, PartialEq)]
pub enum Demand {
    /// With the priority of each.
    OnNodes(BTreeMap<String, u32>),
    /// A negative node rule. [`Placement::invert`] must resolve it before a search for conflicts.
    OffNodes(BTreeSet<String>),
    Together,
    Apart,
}

/// Rules that cannot all hold.
pub struct Conflict<'a> {
    pub rules: Vec<&'a Placement>,
    pub reason: String,
}

impl Placement {
    /// Turns a negative node rule into the positive one for the other `cluster_nodes`.
    pub fn invert(&mut self, cluster_nodes: &BTreeSet<String>) {
        if let Demand::OffNodes(excluded) = &self.demand {
            let allowed = cluster_nodes.difference(excluded).map(|node| (node.clone(), 0));
            self.demand = Demand::OnNodes(allowed.collect());
        }
    }

    fn nodes(&self) -> Option<&BTreeMap<String, u32>> {
        if let Demand::OnNodes(nodes) = &self.demand { Some(nodes) } else { None }
    }

    /// The rules among `all` that are tied to this one through guests, with itself as the first.
    fn with_linked<'a>(&'a self, all: impl Iterator<Item = &'a Self>) -> Vec<&'a Self> {
        let (mut linked, mut rest) = (vec![self], Vec::from_iter(all));
        rest.retain(|other| other.rule != self.rule);
        let mut next = 0;
        while let Some(&one) = linked.get(next) {
            linked.extend(rest.extract_if(.., |other| !other.guests.is_disjoint(&one.guests)));
            next += 1;
        }
        linked
    }

    /// The conflicts that Proxmox would blame on this rule, among others.
    pub fn conflicts<'a>(&'a self, others: &'a [Self]) -> Vec<Conflict<'a>> {
        let all = self.with_linked(others.iter());
        let mut conflicts = Vec::new();
        for &rule in &all {
            match rule.demand {
                Demand::OnNodes(_) | Demand::OffNodes(_) => {
                    conflicts.extend(rule.pinned_twice(&all))
                }
                Demand::Together => conflicts.extend(rule.torn(&all)),
                Demand::Apart => conflicts.extend(rule.crowded(&all)),
            }
            conflicts.extend(rule.ranked(&all));
        }
        // Each rule of a conflict may have found it.
        let mut seen = BTreeSet::new();
        conflicts.retain(|it| {
            it.rules.iter().any(|each| each.rule == self.rule) && seen.insert(it.reason.clone())
        });
        conflicts
    }

    fn pinned_twice<'a>(&'a self, all: &[&'a Self]) -> Option<Conflict<'a>> {
        let rules = pinning(&self.guests, all);
        let others = rules.iter().filter(|other| other.rule != self.rule);
        let shared =
            BTreeSet::from_iter(others.flat_map(|it| it.guests.intersection(&self.guests)));
        let reason = format!("A guest may be in one node rule only, unlike {}.", listed(&shared));
        (!shared.is_empty()).then_some(Conflict { rules, reason })
    }

    /// For a rule that keeps guests together, along with those that extend its group.
    fn torn<'a>(&'a self, all: &[&'a Self]) -> Vec<Conflict<'a>> {
        let group =
            self.with_linked(all.iter().copied().filter(|it| it.demand == Demand::Together));
        let guests = BTreeSet::from_iter(group.iter().flat_map(|it| it.guests.iter().cloned()));
        let mut conflicts = Vec::new();
        for &apart in all.iter().filter(|it| it.demand == Demand::Apart) {
            let shared = BTreeSet::from_iter(apart.guests.intersection(&guests));
            if shared.len() > 1 {
                let reason = format!("{} would be kept both together and apart.", listed(&shared));
                conflicts.push(Conflict { rules: [&group[..], &[apart]].concat(), reason });
            }
        }
        let pins = pinning(&guests, all);
        if pins.len() > 1 {
            let reason = "Guests that are kept together may be in one node rule only.".to_owned();
            conflicts.push(Conflict { rules: [group, pins].concat(), reason });
        }
        conflicts
    }

    /// For a rule that keeps guests apart.
    fn crowded<'a>(&'a self, all: &[&'a Self]) -> Option<Conflict<'a>> {
        let pins = pinning(&self.guests, all);
        let guests =
            BTreeSet::from_iter(pins.iter().flat_map(|it| it.guests.intersection(&self.guests)));
        let nodes =
            BTreeSet::from_iter(pins.iter().filter_map(|it| it.nodes()).flat_map(BTreeMap::keys));
        let reason =
            format!("{} would be kept apart, but only on {}.", listed(&guests), listed(&nodes));
        (nodes.len() < guests.len())
            .then(|| Conflict { rules: [vec![self], pins].concat(), reason })
    }

    fn ranked<'a>(&'a self, all: &[&'a Self]) -> Option<Conflict<'a>> {
        let pins = pinning(&self.guests, all);
        let has_ranks = |nodes: &BTreeMap<_, u32>| nodes.values().min() != nodes.values().max();
        let is_refused =
            self.nodes().is_none() && pins.iter().filter_map(|it| it.nodes()).any(has_ranks);
        let reason = "Guests that are kept together or apart may not be in a node rule whose \
                      priorities differ.";
        is_refused
            .then(|| Conflict { rules: [vec![self], pins].concat(), reason: reason.to_owned() })
    }
}

/// The node rules that govern any of the guests.
fn pinning<'a>(guests: &BTreeSet<String>, all: &[&'a Placement]) -> Vec<&'a Placement> {
    let governs = |rule: &&Placement| rule.nodes().is_some() && !rule.guests.is_disjoint(guests);
    all.iter().copied().filter(governs).collect()
}

pub fn listed(names: &BTreeSet<&String>) -> String {
    Vec::from_iter(names.iter().map(|name| name.as_str())).join(", ")
}
