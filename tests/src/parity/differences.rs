//! The one list of deliberate differences from upstream, and the manual's page that shows it.

use std::collections::BTreeSet;

use ironbridge_core::Cloud;
use serde::{Deserialize, Serialize};

use crate::{programs, read_file};

const LIST: &str = "docs/differences.toml";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Compared {
    /// What happens on apply, read or import, which no comparison sees.
    Behaviour,
    Action,
    Default,
    TerraformSchema,
    PulumiSchema,
}

impl Compared {
    fn heading(self) -> &'static str {
        match self {
            Self::Behaviour => "Behaviour",
            Self::Action => "Action planned for a change",
            Self::Default => "Value planned for an unset attribute",
            Self::TerraformSchema => "Terraform schema",
            Self::PulumiSchema => "Pulumi schema",
        }
    }
}

/// What a comparison finds.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Difference {
    /// The current Terraform name, also for Pulumi and for former names; or `provider`.
    #[serde(rename = "type")]
    pub type_name: String,
    pub attribute: String,
    pub compared: Compared,
    pub upstream: String,
    pub ours: String,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    cloud: String,
    #[serde(flatten)]
    difference: Difference,
    #[serde(default)]
    why: String,
}

#[derive(Serialize, Deserialize)]
struct List {
    difference: Vec<Entry>,
}

fn listed() -> Vec<Entry> {
    let text = read_file(&programs::repository().join(LIST));
    let list: List = toml::from_str(&text).unwrap_or_else(|error| panic!("{LIST}: {error}"));
    for Entry { difference, why, .. } in &list.difference {
        let explains_itself = difference.compared == Compared::Behaviour;
        assert!(explains_itself || !why.is_empty(), "{LIST} gives no reason for {difference:?}");
    }
    list.difference
}

/// The attributes of a type that upstream does not have.
pub fn additions(type_name: &str) -> Vec<String> {
    let all = listed().into_iter().map(|entry| entry.difference);
    let own =
        all.filter(|it| it.type_name == type_name && it.compared == Compared::TerraformSchema);
    own.filter(|it| it.upstream == "absent" && !it.attribute.is_empty())
        .map(|it| it.attribute)
        .collect()
}

/// The attributes of a type for which the list says that plans differ.
pub fn planned_otherwise(type_name: &str) -> Vec<String> {
    let own = listed().into_iter().map(|it| it.difference).filter(|it| it.type_name == type_name);
    let of_plans = own.filter(|it| [Compared::Action, Compared::Default].contains(&it.compared));
    of_plans.map(|it| it.attribute).collect()
}

/// Requires that `found` is exactly what the list holds for these comparisons of the cloud.
pub fn expect_listed(cloud: &Cloud, compared: &[Compared], found: BTreeSet<Difference>) {
    let own = listed().into_iter().filter(|entry| entry.cloud == cloud.name);
    let own = own.map(|entry| entry.difference).filter(|each| compared.contains(&each.compared));
    let listed: BTreeSet<_> = own.collect();
    let as_entries = |these: &BTreeSet<Difference>, but_not| {
        let entry = |difference: &Difference| Entry {
            cloud: cloud.name.to_owned(),
            difference: difference.clone(),
            why: String::new(),
        };
        let difference: Vec<_> = these.difference(but_not).map(entry).collect();
        match difference.is_empty() {
            true => "none\n".to_owned(),
            false => toml::to_string(&List { difference }).expect("it is all text"),
        }
    };
    assert!(
        found == listed,
        "Differences to fix, or to add to {LIST}:\n{}\nListed there, but no longer found:\n{}",
        as_entries(&found, &listed),
        as_entries(&listed, &found),
    );
}

const INTRODUCTION: &str = "\
<!-- Generated from differences.toml. Edit that, then run the tests with IRONBRIDGE_BLESS=1. -->

# Differences from the Go providers

Ironbridge keeps the upstream providers' names, attributes, defaults, ids and state. This page lists
where it differs on purpose. Tests compare every served type's Terraform schema, Pulumi schema and
plans with upstream's, and fail on any difference that is not listed here.

Types go by their current Terraform name. An entry also holds for the type's former name and for
its Pulumi tokens.
";

/// What `docs/differences.md` must hold.
pub fn manual_page() -> String {
    let mut entries = listed();
    entries.sort_by_key(|entry| (entry.cloud.clone(), entry.difference.compared));
    let mut page = INTRODUCTION.to_owned();
    for cloud in entries.chunk_by(|a, b| a.cloud == b.cloud) {
        page += &format!("\n## `{}`\n", cloud[0].cloud);
        for table in cloud.chunk_by(|a, b| a.difference.compared == b.difference.compared) {
            let compared = table[0].difference.compared;
            let columns = if table.iter().all(|entry| entry.why.is_empty()) { 4 } else { 5 };
            let row = |cells: [&str; 5]| {
                let cells = cells.map(|cell| cell.replace('|', "\\|"));
                format!("| {} |\n", cells[..columns].join(" | "))
            };
            page += &format!("\n### {}\n\n", compared.heading());
            page += &row(["Type", "Attribute", "Upstream", "Ironbridge", "Why"]);
            page += &row(["---"; 5]);
            for Entry { difference: each, why, .. } in table {
                let [type_name, attribute] = [&each.type_name, &each.attribute].map(|it| code(it));
                let [upstream, ours] = [&each.upstream, &each.ours].map(|text| match compared {
                    Compared::Behaviour => text.clone(),
                    _ => code(text),
                });
                page += &row([&type_name, &attribute, &upstream, &ours, why]);
            }
        }
    }
    page
}

fn code(text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("`{text}`") }
}
