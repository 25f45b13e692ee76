//! The one planner: decides no change, update or replace for both engines.
//!
//! It proposes a value from the configuration, keeping the prior spelling wherever the meaning is
//! equal; lets the resource adjust that; and then reads the changes off what still differs.

mod create_only;
mod diff;
mod propose;

use std::collections::{BTreeMap, BTreeSet};

pub use diff::{Change, ChangeKind};

use crate::schema::{Attribute, Object, Presence};
use crate::{Diagnostics, Instance, Path, Result, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Create,
    NoChange,
    Update,
    Replace,
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub action: Action,
    /// The state to expect, once it has been through [`Object::as_stored`]. A replacement is
    /// planned once more, as a create.
    pub planned: Value,
    /// What it was planned from.
    pub config: Value,
    pub changes: Vec<Change>,
    pub warnings: Diagnostics,
}

/// A finished plan of a create or an update, for [`crate::Resource::validate_plan`].
pub struct PlannedChange<'a> {
    /// Null on a create, including that of a replacement.
    pub prior: &'a Value,
    /// Any value in it may be unknown.
    pub planned: &'a Value,
    /// Whether this create replaces an object, which the engine may delete first.
    pub is_replacement: bool,
}

/// A plan in the making, for what a resource cannot declare on its attributes.
pub struct Draft<'a> {
    /// Null on a create.
    pub prior: &'a Value,
    pub config: &'a Value,
    pub warnings: Diagnostics,
    /// Whether `prior` comes from an import, and no update has been made since.
    pub is_imported: bool,
    notes: Option<&'a BTreeMap<String, String>>,
    schema: &'a Object,
    planned: Value,
    replaces: BTreeMap<String, bool>,
}

impl<'a> Draft<'a> {
    /// A note that an earlier call left with [`crate::Call::remember`].
    pub fn recall(&self, key: &str) -> Option<&'a str> {
        self.notes?.get(key).map(String::as_str)
    }

    pub fn planned(&self) -> &Value {
        &self.planned
    }

    /// Plans a value for a computed attribute.
    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        let (value, prior) = (value.into(), &self.prior[name]);
        let unchanged = !self.prior.is_null() && self.attribute(name).same(&value, prior);
        self.planned.insert(name, if unchanged { prior.clone() } else { value });
    }

    /// Whether an existing object's attribute is about to change, or may be.
    pub fn changes(&self, name: &str) -> bool {
        !self.prior.is_null() && !self.attribute(name).same(&self.planned[name], &self.prior[name])
    }

    /// Decides, against the attribute's flags, whether changing it replaces the object.
    pub fn replace_on_change(&mut self, name: &str, replaces: bool) {
        self.replaces.insert(self.attribute(name).name.clone(), replaces);
    }

    fn attribute(&self, name: &str) -> &Attribute {
        self.schema.attribute(name).unwrap_or_else(|| panic!("no attribute is called {name}"))
    }

    /// An import cannot learn what the cloud never reports, so that must not cost the object.
    fn adopt_create_only_inputs(&mut self) {
        let schema = self.schema;
        let replaced = |prior: &Value, planned: &Value| -> BTreeSet<String> {
            let changes = diff::changes(schema, prior, planned).into_iter();
            let replacing = changes.filter(|change| change.replaces);
            replacing.filter_map(|change| Some(change.path.root()?.to_owned())).collect()
        };
        let [prior, planned] =
            [self.prior, &self.planned].map(|it| create_only::without(schema, it));
        let (all, certain) = (replaced(self.prior, &self.planned), replaced(&prior, &planned));
        for attribute in schema.attributes.iter().filter(|each| all.contains(&each.name)) {
            if !certain.contains(&attribute.name) {
                self.replace_on_change(&attribute.name, false);
                self.warnings.warn(
                    Path::default().attribute(&attribute.name),
                    format!("Recording {} without applying it", attribute.name),
                    "It only takes effect at creation, and the import could not read it. \
                     If the object was created with another value, replace the object.",
                );
            }
        }
    }
}

pub(crate) fn plan(
    schema: &Object,
    prior: Option<&Instance>,
    config: &Value,
    adjust: impl FnOnce(&mut Draft) -> Result<()>,
) -> Result<Plan> {
    let state = prior.map_or(&Value::Null, |prior| &prior.value);
    let mut draft = Draft {
        prior: state,
        config,
        warnings: Diagnostics::default(),
        is_imported: prior.is_some_and(|prior| prior.private.imported),
        notes: prior.map(|prior| &prior.private.notes),
        schema,
        planned: propose::object(schema, state, config),
        replaces: BTreeMap::new(),
    };
    adjust(&mut draft)?;
    if draft.is_imported {
        draft.adopt_create_only_inputs();
    }
    let Draft { mut planned, warnings, replaces, .. } = draft;
    if prior.is_none() {
        let (config, changes) = (config.clone(), Vec::new());
        return Ok(Plan { action: Action::Create, planned, config, changes, warnings });
    }

    let mut changes = diff::changes(schema, state, &planned);
    for change in &mut changes {
        let decided = change.path.root().and_then(|name| replaces.get(name));
        change.replaces = decided.copied().unwrap_or(change.replaces);
    }
    if prior.is_some_and(|prior| prior.private.beyond_repair) {
        changes.push(Change { path: "id".into(), kind: ChangeKind::Update, replaces: true });
    }
    let is_unfinished = prior.is_some_and(|prior| prior.private.unfinished);
    if is_unfinished || reaches_cloud(schema, state, &planned) {
        planned = forget_changing_outputs(schema, config, &planned);
    }
    if is_unfinished {
        planned = await_missing_outputs(schema, config, &planned);
    }
    let action = match changes.iter().any(|change| change.replaces) {
        true => Action::Replace,
        false if changes.is_empty() && !is_unfinished => Action::NoChange,
        false => Action::Update,
    };
    Ok(Plan { action, planned, config: config.clone(), changes, warnings })
}

/// Whether an update has anything to send, or only changes the state.
pub(crate) fn reaches_cloud(schema: &Object, prior: &Value, planned: &Value) -> bool {
    let [prior, planned] = [prior, planned].map(|value| create_only::without(schema, value));
    let mut sent = schema.attributes.iter().filter(|each| !each.local);
    sent.any(|each| !each.same(each.of(&planned), each.of(&prior)))
}

fn forget_changing_outputs(object: &Object, config: &Value, planned: &Value) -> Value {
    object.build(|attribute| {
        let (config, planned) = (attribute.of(config), attribute.of(planned));
        let from_cloud = attribute.presence == Presence::Output || attribute.is_unset(config);
        match (attribute.shape.nested(), planned) {
            _ if attribute.changes_on_update && from_cloud => Value::Unknown,
            // An unknown inside a set would make its members unrecognisable.
            (Some(nested), Value::List(blocks)) if attribute.block && !attribute.shape.is_set() => {
                let blocks = blocks.iter().enumerate();
                blocks
                    .map(|(at, each)| forget_changing_outputs(nested, &config[at], each))
                    .collect()
            }
            _ => planned.clone(),
        }
    })
}

/// A create that failed halfway left blanks, which the update that finishes it will fill.
fn await_missing_outputs(schema: &Object, config: &Value, planned: &Value) -> Value {
    schema.build(|attribute| {
        let from_cloud = attribute.is_computed() && attribute.default.is_none();
        let is_blank = attribute.of(planned).is_zero() && attribute.is_unset(attribute.of(config));
        if from_cloud && is_blank { Value::Unknown } else { attribute.of(planned).clone() }
    })
}
