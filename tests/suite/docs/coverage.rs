//! `docs/coverage.md` says which of upstream's types are served. Their list is in the reference.

use std::collections::BTreeSet;
use std::path::Path;

use ironbridge_core::{Cloud, TypeInfo};
use ironbridge_docs::Role;
use ironbridge_tests::{expect_current, parity, with_reference};
use libtest_mimic::Trial;

const INTRODUCTION: &str = "\
<!-- Generated. Run the tests with IRONBRIDGE_REFERENCE and IRONBRIDGE_BLESS=1 to rewrite it. -->

# Coverage

Which of the Go providers' types Ironbridge serves, by their Terraform names. Each is also served
under its Pulumi token. `ironbridge adopt --check` lists the types that one project would miss.

";

/// Where the list of upstream's types is only a part of that provider.
const SCOPES: [(&str, &str); 2] =
    [("google", "GKE On-Prem only"), ("volcengine", "ECS, VPC, EIP and EBS only")];

pub fn trials() -> Vec<Trial> {
    let is_current = |reference: std::path::PathBuf| {
        expect_current("docs/coverage.md", &page(&reference));
    };
    vec![with_reference("docs::coverage::is_current", is_current)]
}

fn page(reference: &Path) -> String {
    let mut totals = "| Upstream provider | Resources | Data sources |\n|---|--:|--:|\n".to_owned();
    let mut lists = String::new();
    for cloud in ironbridge::clouds() {
        let scope = SCOPES.iter().find(|(name, _)| *name == cloud.name);
        let scope = scope.map(|(_, scope)| format!(", {scope}")).unwrap_or_default();
        totals += &format!("| [`{}`](#{}){scope} |", cloud.upstream.source, cloud.name);
        lists += &format!("\n## `{}`\n", cloud.name);
        for role in [Role::Resource, Role::DataSource] {
            let (count, list) = section(cloud, role, reference);
            totals += &format!(" {count} |");
            lists += &list;
        }
        totals += "\n";
    }
    format!("{INTRODUCTION}{totals}{lists}")
}

/// "3 of 20", and the table of the served types with the names of the others.
fn section(cloud: &'static Cloud, role: Role, reference: &Path) -> (String, String) {
    let (heading, key, mut ours): (_, _, Vec<&TypeInfo>) = match role {
        Role::Resource => {
            ("Resource", "resource_schemas", cloud.resources.iter().map(|it| &**it).collect())
        }
        _ => {
            let sources = cloud.data_sources.iter().map(|it| &**it).collect();
            ("Data source", "data_source_schemas", sources)
        }
    };
    ours.sort_by_key(|info| &info.name.terraform);
    let mut missing: BTreeSet<String> = parity::upstream_types(cloud, reference, key);
    let total = missing.len();
    let mut text = String::new();
    if !ours.is_empty() {
        text += &format!("\n| {heading} | Note |\n|---|---|\n");
    }
    for info in ours {
        let name = &info.name.terraform;
        let note = match (missing.remove(name), &info.name.renamed_to) {
            (false, _) => "Not in upstream's current version".to_owned(),
            (true, Some(current)) => format!("Older name of `{current}`"),
            (true, None) => String::new(),
        };
        let example = info.name.renamed_to.as_ref().unwrap_or(name);
        text += &format!("| [`{name}`](../examples/{}/{example}) | {note} |\n", role.folder());
    }
    if !missing.is_empty() {
        let names: Vec<_> = missing.iter().map(|name| format!("`{name}`")).collect();
        text += &format!(
            "\n<details><summary>{heading}s that are not served ({})</summary>\n\n{}\n\n</details>\n",
            names.len(),
            names.join(",\n")
        );
    }
    (format!("{} of {total}", total - missing.len()), text)
}
