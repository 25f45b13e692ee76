//! Finds the planned changes of a guest that need `root@pam`. VMs and containers supply the rules.
//!
//! A plan is checked against prior state, without a request. That does not show what a clone has
//! inherited, and repeating an inherited value sends nothing. So what a clone's plan adds is checked
//! against the guest's or its source's configuration instead, with the other preflight checks.

use std::sync::Arc;

use ironbridge_core::prelude::*;

use super::{Guest, Kind};
use crate::client::{Client, Entry, Form};
use crate::foresight::guests;
use crate::inventory;
use crate::root_only::create_error_with_alternative;

/// A type of guest, and which of its attributes need root.
pub trait RootOnlyRules: Resource<Model = Self> + Serialize + Sized {
    const KIND: Kind;
    /// The top-level attributes that [`RootOnlyRules::compare`] reads.
    const ATTRIBUTES: &[&str];

    fn parse_config(config: &Entry) -> Result<Self>;

    fn compare(comparison: &mut Comparison<'_>);

    /// The option that keeps any login but root from cloning a guest with `config`.
    fn find_clone_obstacle(_config: &Entry) -> Option<String> {
        None
    }
}

/// What is known of a guest before the change.
#[derive(Clone, Copy, PartialEq)]
pub enum Baseline {
    /// Prior state, or null for a new guest.
    State,
    /// The prior state of a clone, which omits inherited values.
    CloneState,
    /// All that a clone has or will inherit.
    CloneConfig,
}

pub struct Comparison<'a> {
    pub before: &'a Value,
    pub after: &'a Value,
    pub baseline: Baseline,
    /// Whether an attribute that the plan leaves empty keeps its value.
    inherits: bool,
    is_create: bool,
    errors: Diagnostics,
}

impl<'a> Comparison<'a> {
    /// The values at `path` before and after, unless this baseline cannot show a change of them.
    pub fn get_values(&self, path: &str) -> Option<(&'a Value, &'a Value)> {
        let (before, after) = (self.before.at(&path.into()), self.after.at(&path.into()));
        let is_skipped = (self.inherits && after.is_zero())
            || (self.baseline == Baseline::CloneState && before.is_zero());
        (!is_skipped).then_some((before, after))
    }

    /// Whether the plan changes the attribute `name` of a block. An unknown value may turn out
    /// unchanged, and is checked again at apply. That would be too late for a create, which may
    /// follow a delete, so there it counts as set.
    pub fn has_change(&self, before: &Value, after: &Value, name: &str) -> bool {
        match (&before[name], &after[name]) {
            (_, Value::Unknown) => self.is_create && after.is_set(),
            (_, after) if !after.is_known() => self.is_create,
            (before, after) => before != after && !(before.is_zero() && after.is_zero()),
        }
    }

    /// Whether the plan changes any attribute of a block, other than those in `ignored`.
    pub fn has_block_change(&self, before: &Value, after: &Value, ignored: &[&str]) -> bool {
        let mut names = before.entries().keys().chain(after.entries().keys());
        names.any(|name| !ignored.contains(&name.as_str()) && self.has_change(before, after, name))
    }

    /// Checks an attribute at the top level or in a single block, any change of which needs root.
    pub fn check_attribute(&mut self, path: &str, option: &str) {
        let (parent, name) = path.rsplit_once('.').unwrap_or(("", path));
        let [before, after] = [self.before, self.after]
            .map(|guest| if parent.is_empty() { guest } else { guest.at(&parent.into()) });
        if self.get_values(path).is_some() && self.has_change(before, after, name) {
            self.report(path, &format!("set, change or remove the option `{option}`"), "");
        }
    }

    /// The blocks of the list `name` that the plan adds, changes or removes, each with its path and
    /// its values before and after. They are paired by `key`, or else by index.
    pub fn get_changed_blocks(
        &self,
        name: &str,
        key: Option<&str>,
        ignored: &[&str],
    ) -> Vec<(String, &'a Value, &'a Value)> {
        let Some((before, after)) = self.get_values(name) else { return Vec::new() };
        let find_counterpart = |blocks: &'a Value, index: usize, block: &Value| match key {
            Some(key) if block[key].is_unknown() => &Value::Unknown,
            Some(key) => {
                let is_match = |other: &&Value| other[key] == block[key] || other[key].is_unknown();
                let missing = if blocks.is_unknown() { blocks } else { &Value::Null };
                blocks.items().iter().find(is_match).unwrap_or(missing)
            }
            None => &blocks[index],
        };
        let planned = after.items().iter().enumerate().map(|(index, block)| {
            (format!("{name}.{index}"), find_counterpart(before, index, block), block)
        });
        let removed = (before.items().iter().enumerate())
            .filter(|(index, block)| find_counterpart(after, *index, block).is_null())
            .map(|(_, block)| (name.to_owned(), block, &Value::Null));
        let is_changed = |(_, before, after): &(String, &Value, &Value)| {
            (self.is_create || !before.is_unknown())
                && self.has_block_change(before, after, ignored)
        };
        planned.chain(removed).filter(is_changed).collect()
    }

    /// Whether the attribute `name` of a block has a value. See [`Comparison::has_change`].
    pub fn has_value(&self, block: &Value, name: &str) -> bool {
        self.has_change(&Value::Null, block, name)
    }

    /// See [`create_error_with_alternative`].
    pub fn report(&mut self, path: &str, action: &str, alternative: &str) {
        let alternative = match (self.is_create, is_clone(self.after), alternative) {
            (true, true, _) => "If the clone's source has this value, omit it: it is inherited.",
            (false, _, "") => "Or keep the value that is in state.",
            _ => alternative,
        };
        self.errors.0.push(create_error_with_alternative(path, action, alternative));
    }
}

fn is_clone(guest: &Value) -> bool {
    !guest["clone"].is_zero()
}

/// For [`Resource::validate_plan`].
pub fn validate_plan<G: RootOnlyRules>(
    client: &Client,
    change: &PlannedChange<'_>,
    diagnostics: &mut Diagnostics,
) {
    if client.login.is_root() {
        return;
    }
    // Preflight checks can be skipped, and a replacement must fail before its delete.
    let omits_inherited = is_clone(change.planned) && !change.is_replacement;
    let mut comparison = Comparison {
        before: change.prior,
        after: change.planned,
        baseline: if omits_inherited { Baseline::CloneState } else { Baseline::State },
        // After an import, state has all that the clone inherited.
        inherits: is_clone(change.planned) && !is_clone(change.prior),
        is_create: change.prior.is_null(),
        errors: Diagnostics::default(),
    };
    G::compare(&mut comparison);
    diagnostics.0.extend(comparison.errors.0);
}

/// The preflight check of a clone. A source that cannot be read counts as having no option.
pub async fn check_clone<G: RootOnlyRules>(
    client: &Client,
    call: &Call,
    proposal: &Proposal<'_>,
) -> Result<Diagnostics> {
    let (planned, is_create) = (proposal.planned, proposal.is_create());
    let changed = Vec::from_iter(G::ATTRIBUTES.iter().copied().filter(|name| proposal.sets(name)));
    if client.login.is_root() || !is_clone(planned) || (changed.is_empty() && !is_create) {
        return Ok(Diagnostics::default());
    }
    let id = if is_create { &planned["clone"][0]["vm_id"] } else { &proposal.prior["vm_id"] };
    let config = match get_config(client, call, G::KIND, id).await {
        Err(error) if !is_create => return Err(error),
        config => config.ok(),
    };
    let before = match &config {
        Some(config) => guests::schema::<G>().from_struct(&G::parse_config(config)?)?,
        None => Value::Null,
    };
    let mut comparison = Comparison {
        before: &before,
        after: planned,
        baseline: if config.is_some() { Baseline::CloneConfig } else { Baseline::State },
        inherits: true,
        is_create,
        errors: Diagnostics::default(),
    };
    G::compare(&mut comparison);
    let mut errors = comparison.errors;
    errors.0.retain(|error| error.path.root().is_some_and(|name| changed.contains(&name)));
    if let Some(option) = config.filter(|_| is_create).and_then(|it| G::find_clone_obstacle(&it)) {
        let action = format!("clone a guest whose `{option}` names a device of the node");
        let alternative = "Or use a mapping for that device in the source.";
        errors.0.push(create_error_with_alternative("clone.0.vm_id", &action, alternative));
    }
    Ok(errors)
}

async fn get_config(client: &Client, call: &Call, kind: Kind, id: &Value) -> Result<Arc<Entry>> {
    let listed = match id.as_i64() {
        Some(id) => inventory::guest(client, call, id).await?,
        None => None,
    };
    let listed = listed.ok_or_else(|| Error::new("The cluster does not list the guest."))?;
    let path = Guest::new(client, kind, &listed.node, listed.id).path("config")?;
    client.get_shared(call, &path, Form::default()).await
}
