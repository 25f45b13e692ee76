//! `/cluster/ha/rules`: keeps guests on chosen nodes, together, or apart.

use std::collections::{BTreeMap, BTreeSet};

use http::Method;
use serde_json::{Value, json};

use super::{
    comment,
    feasibility::{self, RuleErrors},
    manager::get_reported_nodes,
    rule_file::{encode_guests, encode_priorities, guests, priorities},
    write,
};
use crate::proxmox::{
    Version,
    cluster::Cluster,
    error::{Error, Result, fail},
    format::{CONFIG_ID, HA_NODE, HA_RESOURCE_ID},
    route::{Context, Outcome, Route},
    schema::{MISSING_PROPERTY, Param, Params, UNKNOWN_PROPERTY},
    section::{Section, SectionType, Update},
};

const NODE_AFFINITY: SectionType = SectionType {
    name: "node-affinity",
    required: &["resources", "nodes"],
    optional: &["strict", "disable", "comment"],
};
const NODE_AFFINITY_9_3: SectionType =
    SectionType { optional: &["affinity", "strict", "disable", "comment"], ..NODE_AFFINITY };
const RESOURCE_AFFINITY: SectionType = SectionType {
    name: "resource-affinity",
    required: &["resources", "affinity"],
    optional: &["disable", "comment"],
};

pub fn routes() -> Vec<Route> {
    const ALL: &str = "/cluster/ha/rules";
    const ONE: &str = "/cluster/ha/rules/{rule}";
    let name = || Param::formatted("rule", CONFIG_ID).required();
    let kind = || Param::choice("type", &[NODE_AFFINITY.name, RESOURCE_AFFINITY.name]);
    let resources = || Param::formatted("resources", HA_RESOURCE_ID.list());
    let options = || {
        [
            Param::formatted("nodes", HA_NODE.list()),
            Param::boolean("strict"),
            Param::choice("affinity", &["positive", "negative"]),
            Param::boolean("disable"),
            comment::param(),
        ]
    };
    vec![
        Route::new(Method::GET, ALL, list).takes([kind(), Param::string("resource")]),
        Route::new(Method::POST, ALL, create)
            .takes([name(), kind().required(), resources().required()])
            .takes(options()),
        Route::new(Method::GET, ONE, read).takes([name()]),
        Route::new(Method::PUT, ONE, update)
            .takes([name(), kind().required(), resources()])
            .takes(options())
            .takes(Update::params()),
        Route::new(Method::DELETE, ONE, delete).takes([name()]),
    ]
}

fn section_type(name: &str, version: Version) -> SectionType {
    match version {
        _ if name != NODE_AFFINITY.name => RESOURCE_AFFINITY,
        Version::V9_3 => NODE_AFFINITY_9_3,
        _ => NODE_AFFINITY,
    }
}

/// From 9.3 each rule type has its own schema, so a misplaced or missing option is a 400.
fn validate_by_type(version: Version, kind: &str, options: &Params, is_new: bool) -> Result<()> {
    let SectionType { required, optional, .. } = section_type(kind, version);
    let is_known = |name: &str| required.contains(&name) || optional.contains(&name);
    let unknown = options.0.keys().map(String::as_str).filter(|name| !is_known(name));
    let missing = required.iter().copied().filter(|name| is_new && !options.0.contains_key(*name));
    let errors = unknown
        .map(|name| (name, UNKNOWN_PROPERTY))
        .chain(missing.map(|name| (name, MISSING_PROPERTY)));
    let errors = BTreeMap::from_iter(errors.map(|(name, message)| (name.into(), message.into())));
    if version >= Version::V9_3 && !errors.is_empty() {
        return Err(Error::Parameters(errors));
    }
    Ok(())
}

fn list(context: &Context, params: Params) -> Result<Outcome> {
    let file = context.cluster.ha.rules.file();
    let complaints = feasibility::check(file.iter(), &get_reported_nodes(context.cluster));
    let wanted = file.iter().enumerate().filter(|(_, (_, rule))| {
        params.text("type").is_none_or(|kind| kind == rule.kind)
            && params.text("resource").is_none_or(|guest| guests(&rule.options).contains(guest))
    });
    let described = wanted.map(|(position, (name, rule))| {
        describe(context, name, rule, position, complaints.get(name))
    });
    Ok(Outcome::Data(described.collect()))
}

fn read(context: &Context, mut params: Params) -> Result<Outcome> {
    let (name, file) = (params.take("rule"), context.cluster.ha.rules.file());
    let Some(rule) = file.get(&name) else { fail!("no such ha rule '{name}'") };
    let position = file.iter().take_while(|(other, _)| *other != name).count();
    let complaints = complaints_about(context.cluster, &name, rule);
    Ok(Outcome::Data(describe(context, &name, rule, position, complaints.as_ref())))
}

/// Proxmox's `order` is the place in its file, which is partly random. Here it goes by name.
fn describe(
    context: &Context,
    name: &str,
    rule: &Section,
    position: usize,
    errors: Option<&RuleErrors>,
) -> Value {
    let mut described = context.cluster.ha.rules.file().describe("rule", name, rule);
    described["order"] = (position + 1).into();
    if context.version >= Version::V9_3 && described["affinity"].is_null() {
        described["affinity"] = "positive".into();
    }
    if let Some(errors) = errors {
        described["errors"] = json!(errors);
    }
    described
}

fn create(context: &Context, mut params: Params) -> Result<Outcome> {
    let (name, kind) = (params.take("rule"), params.take("type"));
    ignore_disable_zero(&mut params);
    validate_by_type(context.version, &kind, &params, true)?;
    let mut rule = section_type(&kind, context.version).new_section(params)?;
    comment::decode_for_rule(&mut rule.options)?;

    write("create ha rule failed", move |cluster| {
        if cluster.ha.rules.file().get(&name).is_some() {
            fail!("HA rule '{name}' already defined");
        }
        check_references(cluster, &rule.options)?;
        store_if_feasible(cluster, &name, rule)
    })
}

fn update(context: &Context, mut params: Params) -> Result<Outcome> {
    let (name, kind) = (params.take("rule"), params.take("type"));
    ignore_disable_zero(&mut params);
    let (update, version) = (Update::new(params), context.version);
    validate_by_type(version, &kind, &update.set, false)?;

    write("update HA rules failed", move |cluster| {
        let file = cluster.ha.rules.file();
        update.check_digest(file)?;
        let Some(old) = file.get(&name) else { fail!("HA rule '{name}' does not exist") };
        if old.kind != kind {
            fail!("unexpected property 'type'");
        }
        let section_type = section_type(&kind, version);
        section_type.check_options(&update.set)?;
        check_references(cluster, &update.set)?;
        let contested = update.delete.iter().find(|&option| update.set.0.contains_key(option));
        let contested = contested.cloned();
        let sets_comment = update.set.text("comment").is_some();
        let mut rule = section_type.updated(old, update)?;
        if let Some(option) = contested {
            fail!("cannot set and delete property '{option}' at the same time!");
        }
        if sets_comment {
            comment::decode_for_rule(&mut rule.options)?;
        }
        store_if_feasible(cluster, &name, rule)
    })
}

/// Deleting a rule that does not exist succeeds.
fn delete(_: &Context, mut params: Params) -> Result<Outcome> {
    write("delete ha rule failed", move |cluster| {
        cluster.ha.rules.remove(&params.take("rule"));
        Ok(())
    })
}

/// So only `delete=disable` enables a rule.
fn ignore_disable_zero(params: &mut Params) {
    if params.flag("disable") == Some(false) {
        params.0.remove("disable");
    }
}

/// Checks the guests and nodes that a request names. Those already stored are not checked again.
fn check_references(cluster: &Cluster, options: &Params) -> Result<()> {
    if options.text("resources").is_some() {
        let is_managed = |guest: &str| cluster.ha.resources.get(guest).is_some();
        check_names(guests(options), is_managed, "resource", "unmanaged")?;
    }
    if options.text("nodes").is_some() {
        let nodes = priorities(options).into_keys().collect();
        check_names(nodes, |node| cluster.nodes.contains(node), "node", "non-existent")?;
    }
    Ok(())
}

fn check_names(
    names: BTreeSet<&str>,
    is_usable: impl Fn(&str) -> bool,
    noun: &str,
    flaw: &str,
) -> Result<()> {
    if names.is_empty() {
        fail!("no {noun}s were specified");
    }
    let unusable = Vec::from_iter(names.into_iter().filter(|name| !is_usable(name)));
    if !unusable.is_empty() {
        fail!("cannot use {flaw} {noun}(s) {}.", unusable.join(", "));
    }
    Ok(())
}

fn complaints_about(cluster: &Cluster, name: &str, rule: &Section) -> Option<RuleErrors> {
    let linked = cluster.ha.rules.linked_to(name, rule);
    feasibility::check(linked.into_iter(), &get_reported_nodes(cluster)).remove(name)
}

/// Only complaints about this rule stop it, even if it makes others infeasible.
fn store_if_feasible(cluster: &mut Cluster, name: &str, mut rule: Section) -> Result<()> {
    if let Some(errors) = complaints_about(cluster, name, &rule) {
        let lines = errors.iter().map(|(option, list)| format!("\n{option}: {}", list.join(", ")));
        fail!("400 Rule '{name}' is invalid.{}", String::from_iter(lines));
    }
    let options = &mut rule.options;
    options.set("resources", encode_guests(&guests(options)));
    if options.text("nodes").is_some() {
        options.set("nodes", encode_priorities(&priorities(options)));
    }
    comment::store_escaped(options);
    cluster.ha.rules.insert(name, rule);
    Ok(())
}
