//! Compares our schema, as Terraform itself reports it, with upstream's.

use std::collections::BTreeSet;
use std::path::Path;

use ironbridge_core::Cloud;
use serde_json::Value as Json;

use super::differences::{Compared, Difference};
use super::facts::{Facts, differences, entries, reference_schemas, stated};
use crate::Served;
use crate::config::join;
use crate::{Cli, Terraform, World};

const IDENTITY: &str = "(identity)";

pub fn compare(cloud: &'static Cloud, reference: &Path) -> BTreeSet<Difference> {
    let upstreams = reference_schemas(reference, &format!("terraform-schema-{}", cloud.name));
    let upstreams: Vec<_> = upstreams.iter().map(the_provider).collect();
    let world = World::new(cloud);
    let reported =
        Terraform::new(&world, Cli::Terraform).run(&["providers", "schema", "-json"]).json();
    let ours = the_provider(&reported);

    let compared = Compared::TerraformSchema;
    let [upstream_settings, our_settings] =
        [upstreams[0], ours].map(|provider| facts(&provider["provider"], &Json::Null));
    let mut found = differences("provider", compared, &upstream_settings, &our_settings);
    for served in Served::all(cloud) {
        let upstream = upstreams.iter().find_map(|upstream| facts_of(served, upstream));
        let mut ours = facts_of(served, ours).expect("Terraform reports each served type");
        // An identity that upstream lacks is an addition to every type, and is listed once.
        if upstream.iter().flatten().all(|(path, _)| !path.starts_with(IDENTITY)) {
            ours.retain(|path, _| !path.starts_with(IDENTITY));
        }
        let name = served.current_address();
        found.extend(differences(&name, compared, &upstream.unwrap_or_default(), &ours));
    }
    found.into_iter().collect()
}

/// The names in upstream's `resource_schemas` or `data_source_schemas`.
pub fn upstream_types(cloud: &Cloud, reference: &Path, section: &str) -> BTreeSet<String> {
    let upstreams = reference_schemas(reference, &format!("terraform-schema-{}", cloud.name));
    entries(&the_provider(&upstreams[0])[section]).map(|(name, _)| name.clone()).collect()
}

/// Some reference files hold Terraform's whole report, and others only the provider's part.
fn the_provider(report: &Json) -> &Json {
    entries(&report["provider_schemas"]).next().map_or(report, |(_, provider)| provider)
}

fn facts_of(served: Served, provider: &Json) -> Option<Facts> {
    let name = &served.info().name.terraform;
    Some(match served.is_resource() {
        true => facts(
            provider["resource_schemas"].get(name)?,
            &provider["resource_identity_schemas"][name],
        ),
        false => facts(provider["data_source_schemas"].get(name)?, &Json::Null),
    })
}

fn facts(schema: &Json, identity: &Json) -> Facts {
    let mut facts = Facts::new();
    collect(schema, "", &mut facts);
    if !identity.is_null() {
        collect(identity, IDENTITY, &mut facts);
    }
    facts
}

/// `node` is a schema, a block type or an attribute.
fn collect(node: &Json, path: &str, facts: &mut Facts) {
    const STRUCTURE: [&str; 4] = ["block", "nested_type", "attributes", "block_types"];
    let parts = [node, &node["block"], &node["nested_type"]];
    let own: Vec<_> = parts.iter().flat_map(|part| stated(part, &STRUCTURE)).collect();
    facts.insert(path.to_owned(), own.join(", "));
    for part in parts {
        for (name, child) in entries(&part["attributes"]).chain(entries(&part["block_types"])) {
            collect(child, &join(path, name), facts);
        }
    }
}
