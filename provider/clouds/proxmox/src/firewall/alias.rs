use ironbridge_core::prelude::*;
use reqwest::Method;

use super::named::Item;
use super::scope::Scope;
use super::text::{kept, network, one_line_comment};
use crate::client::{Entry, Form};
use crate::section::check_section_name;

/// A name for an address or network, which rules and IP sets can use in its place.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Alias {
    /// Name of the alias. A change renames it, but not the references to it.
    #[schemars(length(max = 64), transform = check(check_section_name))]
    name: String,
    /// The address or network, such as `192.0.2.0/24`.
    #[schemars(transform = check(check_network), transform = same_if(same_network))]
    cidr: String,
    /// A note for people, on one line.
    #[serde(default)]
    #[schemars(transform = one_line_comment)]
    comment: String,
    #[serde(flatten)]
    scope: Scope,
}

impl Item for Alias {
    const FOLDER: &str = "aliases";

    fn definition() -> Definition {
        super::definition("firewall alias", "firewall_alias", "firewall/aliasLegacy:AliasLegacy")
            .imported_as(super::ipset::IMPORT_FORMS)
            .referred_to(&[Reference {
                attribute: "name",
                held_by: &["rule.source", "rule.dest", "cidr.name"],
            }])
    }

    fn scope(&self) -> Scope {
        self.scope.clone()
    }

    fn name(&self) -> &str {
        &self.name
    }

    fn heading(&self) -> Form {
        // Proxmox drops the length of a single address.
        let is_single =
            network(&self.cidr).is_some_and(|it| it.prefix_len() == it.max_prefix_len());
        let cidr = self.cidr.split('/').next().filter(|_| is_single).unwrap_or(&self.cidr);
        Form::default().with("cidr", cidr).with("comment", kept(&self.comment))
    }

    fn from_heading(scope: Scope, entry: &Entry) -> Result<Self> {
        let comment = entry.text("comment").unwrap_or_default();
        Ok(Self { name: entry.required("name")?, cidr: entry.required("cidr")?, comment, scope })
    }

    fn retitling(&self, old: &str) -> (Method, Option<String>, Form) {
        // Where only the case differs, Proxmox keeps the spelling in the path.
        let addressed = if old.eq_ignore_ascii_case(&self.name) { &self.name } else { old };
        (Method::PUT, Some(addressed.to_owned()), self.heading().with("rename", &self.name))
    }
}

fn check_network(text: &str) -> Result<(), String> {
    let complaint =
        || format!("must be an address or a network such as 192.0.2.0/24, not {text:?}");
    network(text).map(drop).ok_or_else(complaint)
}

fn same_network(ours: &Value, theirs: &Value) -> bool {
    let [ours, theirs] = [ours, theirs].map(|value| value.as_str().and_then(network));
    ours.is_some() && ours == theirs
}
