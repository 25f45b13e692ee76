//! A plan as Pulumi's detailed diff.

use std::collections::{BTreeMap, BTreeSet};

use ironbridge_core::{Action, ChangeKind, Path, Plan, ResourceType, Value};

use crate::check::{auto_named, is_default};
use crate::names::property_path;
use crate::proto::diff_response::Changes;
use crate::proto::property_diff::Kind;
use crate::proto::{DiffResponse, PropertyDiff};

pub fn response(resource: &ResourceType, plan: &Plan, inputs: &Value) -> DiffResponse {
    let schema = resource.schema();
    let mut by_path = BTreeMap::new();
    let (mut diffs, mut replaces) = (BTreeSet::new(), BTreeSet::new());
    for change in &plan.changes {
        // A member that leaves a set and one that joins it may have the same index.
        by_path
            .entry(property_path(schema, &change.path))
            .and_modify(|(kind, replaces)| {
                (*kind, *replaces) = (ChangeKind::Update, *replaces || change.replaces)
            })
            .or_insert((change.kind, change.replaces));
        let top = property_path(schema, &Path(change.path.0[..1].to_vec()));
        replaces.extend(change.replaces.then(|| top.clone()));
        diffs.insert(top);
    }
    let detail =
        |(path, (kind, replaces))| (path, PropertyDiff { kind: wire_kind(kind, replaces).into() });
    DiffResponse {
        changes: if plan.action == Action::NoChange { Changes::None } else { Changes::Some }.into(),
        diffs: diffs.into_iter().collect(),
        replaces: replaces.into_iter().collect(),
        delete_before_replace: plan.action == Action::Replace
            && must_delete_first(resource, plan, inputs),
        detailed_diff: by_path.into_iter().map(detail).collect(),
        has_detailed_diff: true,
    }
}

/// The engine creates first, which fails if the new object would take the old one's name.
fn must_delete_first(resource: &ResourceType, plan: &Plan, inputs: &Value) -> bool {
    let schema = resource.schema();
    if resource.definition.deletes_first {
        return true;
    }
    if is_default(inputs, "name") {
        return false;
    }
    let stays = |name: &str| plan.changes.iter().all(|change| change.path.root() != Some(name));
    match schema.identity().next() {
        Some(_) => schema.identity().all(|attribute| stays(&attribute.name)),
        // Not knowing whether names are unique, do as the Go bridge does.
        None => resource.is_legacy() && auto_named(schema).is_some(),
    }
}

fn wire_kind(kind: ChangeKind, replaces: bool) -> Kind {
    match (kind, replaces) {
        (ChangeKind::Add, false) => Kind::Add,
        (ChangeKind::Add, true) => Kind::AddReplace,
        (ChangeKind::Remove, false) => Kind::Delete,
        (ChangeKind::Remove, true) => Kind::DeleteReplace,
        (ChangeKind::Update, false) => Kind::Update,
        (ChangeKind::Update, true) => Kind::UpdateReplace,
    }
}
