//! Whether rules can all hold at once. Disabled rules take no part.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::rule_file::{guests, priorities};
use crate::proxmox::section::Section;

/// Error messages by option name, each list in the order of Proxmox's checks.
pub type RuleErrors = BTreeMap<&'static str, Vec<String>>;

/// Returns the errors of each infeasible rule, by rule name.
pub fn check<'a>(
    rules: impl Iterator<Item = (&'a str, &'a Section)>,
    cluster_nodes: &BTreeSet<&'a str>,
) -> HashMap<&'a str, RuleErrors> {
    let (mut placing, mut together, mut apart) = (Vec::new(), Vec::new(), Vec::new());
    for (name, Section { kind, options }) in rules {
        let same_kind = match options.text("affinity") {
            _ if options.flag("disable").is_some() => continue,
            _ if kind == "node-affinity" => &mut placing,
            Some("positive") => &mut together,
            _ => &mut apart,
        };
        same_kind.push(Rule {
            names: vec![name],
            guests: guests(options),
            nodes: priorities(options),
            is_negative: options.text("affinity") == Some("negative"),
        });
    }
    let rules = Rules {
        placing: Indexed::new(placing),
        joined: join_overlapping(&together),
        together,
        apart: Indexed::new(apart),
    };

    let mut complaints = Complaints::default();
    rules.check_one_node_rule_per_guest(&mut complaints);
    rules.check_negative_node_rules(cluster_nodes, &mut complaints);
    rules.check_sizes(cluster_nodes.len(), &mut complaints);
    rules.check_together_against_apart(&mut complaints);
    rules.check_single_priority(&mut complaints);
    rules.check_one_node_rule_per_joined_set(&mut complaints);
    rules.check_enough_nodes_to_part(cluster_nodes, &mut complaints);
    complaints.0
}

#[derive(Default)]
struct Rule<'a> {
    /// More than one where rules were joined.
    names: Vec<&'a str>,
    guests: BTreeSet<&'a str>,
    /// Priority by node, for node-affinity rules.
    nodes: BTreeMap<&'a str, u64>,
    is_negative: bool,
}

impl<'a> Rule<'a> {
    /// The nodes on which a node-affinity rule places its guests.
    fn get_allowed_nodes(&self, cluster_nodes: &BTreeSet<&'a str>) -> BTreeSet<&'a str> {
        let listed_nodes = self.nodes.keys().copied().collect();
        if self.is_negative { cluster_nodes - &listed_nodes } else { listed_nodes }
    }
}

struct Rules<'a> {
    /// Node-affinity rules.
    placing: Indexed<'a>,
    /// Positive resource-affinity rules.
    together: Vec<Rule<'a>>,
    /// The same, with those that share a guest made one.
    joined: Vec<Rule<'a>>,
    /// Negative resource-affinity rules.
    apart: Indexed<'a>,
}

#[derive(Default)]
struct Complaints<'a>(HashMap<&'a str, RuleErrors>);

impl<'a> Complaints<'a> {
    fn add<'r>(&mut self, rules: impl IntoIterator<Item = &'r Rule<'a>>, complaint: &str)
    where
        'a: 'r,
    {
        self.add_for_option("resources", rules, complaint);
    }

    fn add_for_option<'r>(
        &mut self,
        option: &'static str,
        rules: impl IntoIterator<Item = &'r Rule<'a>>,
        message: &str,
    ) where
        'a: 'r,
    {
        for name in rules.into_iter().flat_map(|rule| &rule.names) {
            self.0.entry(name).or_default().entry(option).or_default().push(message.to_owned());
        }
    }
}

impl<'a> Rules<'a> {
    fn resource_rules(&self) -> impl Iterator<Item = &Rule<'a>> {
        self.together.iter().chain(&self.apart.rules)
    }

    fn check_one_node_rule_per_guest(&self, complaints: &mut Complaints<'a>) {
        for (guest, positions) in self.placing.by_guest.iter().filter(|(_, all)| all.len() > 1) {
            complaints.add(
                positions.iter().map(|&position| &self.placing.rules[position]),
                &format!("resource '{guest}' is already used in another node affinity rule"),
            );
        }
    }

    fn check_negative_node_rules(
        &self,
        cluster_nodes: &BTreeSet<&'a str>,
        complaints: &mut Complaints<'a>,
    ) {
        let negative_rules = || self.placing.rules.iter().filter(|rule| rule.is_negative);
        complaints.add_for_option(
            "nodes",
            negative_rules().filter(|rule| rule.get_allowed_nodes(cluster_nodes).is_empty()),
            "negative node affinity rule must not specify all cluster nodes",
        );
        complaints.add_for_option(
            "nodes",
            negative_rules().filter(|rule| rule.nodes.values().any(|priority| *priority != 0)),
            "negative node affinity rule must not specify node priorities",
        );
    }

    fn check_sizes(&self, node_count: usize, complaints: &mut Complaints<'a>) {
        complaints.add(
            self.resource_rules().filter(|rule| rule.guests.len() < 2),
            "rule is ineffective as there are less than two resources",
        );
        complaints.add(
            self.apart.rules.iter().filter(|rule| rule.guests.len() > node_count),
            "rule defines more resources than available nodes",
        );
    }

    fn check_together_against_apart(&self, complaints: &mut Complaints<'a>) {
        let shares = |other| {
            format!("rule shares two or more resources with a {other} resource affinity rule")
        };
        for joined in &self.joined {
            for apart in self.apart.overlapping(joined) {
                if apart.guests.intersection(&joined.guests).count() > 1 {
                    complaints.add([apart], &shares("positive"));
                    complaints.add([joined], &shares("negative"));
                }
            }
        }
    }

    fn check_single_priority(&self, complaints: &mut Complaints<'a>) {
        for rule in self.resource_rules() {
            let placing = self.placing.overlapping(rule);
            if placing.iter().any(|other| other.nodes.values().min() != other.nodes.values().max())
            {
                complaints
                    .add([rule], "resources are in node affinity rules with multiple priorities");
                complaints.add(
                    placing,
                    "resources are in a resource affinity rule and cannot be in a node affinity \
                     rule with multiple priorities",
                );
            }
        }
    }

    fn check_one_node_rule_per_joined_set(&self, complaints: &mut Complaints<'a>) {
        for joined in &self.joined {
            let placing = self.placing.overlapping(joined);
            if placing.len() > 1 {
                complaints.add([joined], "resources are in multiple node affinity rules");
                complaints.add(
                    placing,
                    "at least one resource is in a positive resource affinity rule and there are \
                     other resources in at least one other node affinity rule already",
                );
            }
        }
    }

    fn check_enough_nodes_to_part(
        &self,
        cluster_nodes: &BTreeSet<&'a str>,
        complaints: &mut Complaints<'a>,
    ) {
        for apart in &self.apart.rules {
            let placing = self.placing.overlapping(apart);
            let nodes: BTreeSet<_> =
                placing.iter().flat_map(|rule| rule.get_allowed_nodes(cluster_nodes)).collect();
            let placed = apart.guests.iter().filter(|&g| self.placing.by_guest.contains_key(g));
            if nodes.len() < placed.count() {
                complaints.add(
                    [apart],
                    "two or more resources are restricted to less nodes than available to the \
                     resources",
                );
                complaints.add(
                    placing,
                    "at least one resource is in a negative resource affinity rule and this rule \
                     would restrict these to less nodes than available to the resources",
                );
            }
        }
    }
}

/// Rules that can be found by guest, which keeps the checks from comparing every pair.
struct Indexed<'a> {
    rules: Vec<Rule<'a>>,
    by_guest: BTreeMap<&'a str, Vec<usize>>,
}

impl<'a> Indexed<'a> {
    fn new(rules: Vec<Rule<'a>>) -> Self {
        let mut by_guest = BTreeMap::<_, Vec<_>>::new();
        for (position, rule) in rules.iter().enumerate() {
            rule.guests.iter().for_each(|&guest| by_guest.entry(guest).or_default().push(position));
        }
        Indexed { rules, by_guest }
    }

    /// The rules that share a guest with `other`.
    fn overlapping(&self, other: &Rule) -> Vec<&Rule<'a>> {
        let positions = other.guests.iter().filter_map(|&guest| self.by_guest.get(guest)).flatten();
        BTreeSet::from_iter(positions).into_iter().map(|&position| &self.rules[position]).collect()
    }
}

/// Taken in the order of their lowest guests, each rule joins the first set that it overlaps.
/// As in Proxmox, two sets stay apart even when a later rule bridges them.
fn join_overlapping<'a>(rules: &[Rule<'a>]) -> Vec<Rule<'a>> {
    let mut rules = Vec::from_iter(rules);
    rules.sort_by_key(|rule| (rule.guests.first(), &rule.names));
    let mut sets: Vec<Rule> = Vec::new();
    let mut first_set_of = HashMap::new();
    for rule in rules {
        let overlapped = rule.guests.iter().filter_map(|guest| first_set_of.get(guest)).min();
        let position = overlapped.copied().unwrap_or_else(|| {
            sets.push(Rule::default());
            sets.len() - 1
        });
        sets[position].names.extend(&rule.names);
        sets[position].guests.extend(&rule.guests);
        first_set_of.extend(rule.guests.iter().map(|guest| (guest, position)));
    }
    sets
}
