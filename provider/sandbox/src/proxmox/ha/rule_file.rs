//! The stored rules, indexed by guest, so that a call about one rule reads only those near it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use crate::proxmox::{
    format::split_list,
    schema::Params,
    section::{Section, SectionFile},
};

#[derive(Default, Serialize, Deserialize)]
#[serde(from = "SectionFile")]
pub struct RuleFile {
    #[serde(flatten)]
    file: SectionFile,
    #[serde(skip)]
    names_by_guest: HashMap<String, BTreeSet<String>>,
}

impl From<SectionFile> for RuleFile {
    fn from(file: SectionFile) -> RuleFile {
        let mut rules = RuleFile::default();
        file.iter().for_each(|(name, rule)| rules.insert(name, rule.clone()));
        rules
    }
}

impl RuleFile {
    pub fn file(&self) -> &SectionFile {
        &self.file
    }

    pub fn insert(&mut self, name: &str, rule: Section) {
        self.remove(name);
        for guest in guests(&rule.options) {
            self.names_by_guest.entry(guest.to_owned()).or_default().insert(name.to_owned());
        }
        self.file.insert(name, rule);
    }

    pub fn remove(&mut self, name: &str) -> Option<Section> {
        let rule = self.file.remove(name)?;
        for guest in guests(&rule.options) {
            if let Some(names) = self.names_by_guest.get_mut(guest) {
                names.remove(name);
            }
        }
        Some(rule)
    }

    /// Takes `guest` out of every rule, and deletes the rules that this leaves empty.
    pub fn purge(&mut self, guest: &str) {
        for name in self.names_by_guest.remove(guest).unwrap_or_default() {
            let Some(mut rule) = self.remove(&name) else { continue };
            let mut others = guests(&rule.options);
            others.remove(guest);
            if !others.is_empty() {
                rule.options.set("resources", encode_guests(&others));
                self.insert(&name, rule);
            }
        }
    }

    /// `rule`, in place of any stored one of that name, and every rule that a chain of shared
    /// guests links to it. No other can bear on whether it is feasible.
    pub fn linked_to<'a>(
        &'a self,
        name: &'a str,
        rule: &'a Section,
    ) -> BTreeMap<&'a str, &'a Section> {
        let mut linked = BTreeMap::from([(name, rule)]);
        let mut seen_guests = BTreeSet::new();
        let mut unvisited = vec![rule];
        while let Some(rule) = unvisited.pop() {
            for guest in guests(&rule.options).into_iter().filter(|&g| seen_guests.insert(g)) {
                for name in self.names_by_guest.get(guest).into_iter().flatten() {
                    if let (None, Some(other)) = (linked.get(name.as_str()), self.file.get(name)) {
                        linked.insert(name, other);
                        unvisited.push(other);
                    }
                }
            }
        }
        linked
    }
}

pub fn guests(options: &Params) -> BTreeSet<&str> {
    split_list(options.text("resources").unwrap_or_default()).collect()
}

pub fn encode_guests(guests: &BTreeSet<&str>) -> String {
    Vec::from_iter(guests.iter().copied()).join(",")
}

/// Priority by node. None given is 0, and of two for one node the last counts.
pub fn priorities(options: &Params) -> BTreeMap<&str, u64> {
    let entries = split_list(options.text("nodes").unwrap_or_default());
    entries
        .map(|entry| entry.split_once(':').unwrap_or((entry, "0")))
        .map(|(node, priority)| (node, priority.parse().unwrap_or(u64::MAX)))
        .collect()
}

pub fn encode_priorities(priorities: &BTreeMap<&str, u64>) -> String {
    let entries = priorities.iter().map(|(node, priority)| match priority {
        0 => (*node).to_owned(),
        _ => format!("{node}:{priority}"),
    });
    Vec::from_iter(entries).join(",")
}
