//! The configuration that describes an imported object as it is.
//!
//! It starts from what state says beyond defaults and zeros. The real validator and planner then
//! judge it, and single attributes are left out or put back until neither has anything to say.

use std::collections::BTreeSet;

use crate::schema::{Attribute, Object, Presence};
use crate::{Instance, Path, Provider, ResourceType, Severity, Step, Value};

#[derive(Clone, Debug)]
pub struct Description {
    /// It holds a secret only if that is [`SecretUse::Needed`].
    pub config: Value,
    /// Where the object has a secret.
    pub secrets: Vec<(Path, SecretUse)>,
    /// Why even this configuration, the closest found, is refused or plans a change.
    pub obstacle: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SecretUse {
    /// The plan is the same without it.
    Optional,
    /// The cloud reports it, and the configuration must repeat it.
    Needed,
    /// The type requires it and the cloud never reports it, so a blank stands in.
    Unreported,
}

impl Provider {
    /// The configuration that validates and plans no change for `instance`. It sends no request.
    pub fn describe(&self, resource: &ResourceType, instance: &Instance) -> Description {
        self.describe_keeping(resource, instance, |_, _| false)
    }

    /// The same, but an input that the type leaves unwritten stays if `is_wanted` says so.
    pub fn describe_keeping(
        &self,
        resource: &ResourceType,
        instance: &Instance,
        is_wanted: impl Fn(&Path, &Value) -> bool,
    ) -> Description {
        let schema = resource.schema();
        let mut gathered = Inputs { all: Vec::new(), spelled_out: resource.definition.spelled_out };
        let config = gathered.gather(schema, &instance.value, &Path::default());
        let (inputs, unwritten) = (gathered.all, (resource.definition.unwritten)(&instance.value));
        let judge = |config: &Value| self.faults(resource, instance, config);
        let mut search = Search { faults: judge(&config), config, judge };

        // Inner attributes come before their block, which may be hollow by the time it is reached.
        for input in &inputs {
            let is_unwritten = unwritten.iter().any(|name| input.path.ends_in(name))
                && !is_wanted(&input.path, &input.value);
            if is_unwritten || input.is_clutter(search.config.at(&input.path)) {
                search.try_without(input);
            }
        }
        search.repair(&inputs);
        let mut secrets = Vec::new();
        for input in inputs.iter().filter(|input| input.attribute.sensitive) {
            let usage = match search.config.at(&input.path).is_zero() {
                true if input.attribute.presence == Presence::Required => SecretUse::Unreported,
                true => continue,
                false if search.try_without(input) => SecretUse::Optional,
                false => SecretUse::Needed,
            };
            secrets.push((input.path.clone(), usage));
        }
        Description { obstacle: search.faults.obstacle(), config: search.config, secrets }
    }

    fn faults(&self, resource: &ResourceType, instance: &Instance, config: &Value) -> Faults {
        let mut problems = resource.validate(config).0;
        let mut changes = Vec::new();
        match self.plan_without_validation(resource, Some(instance), config) {
            Ok(plan) => changes.extend(plan.changes.into_iter().map(|change| change.path)),
            Err(refusal) => problems.extend(refusal.0),
        }
        let errors = problems.into_iter().filter(|problem| problem.severity == Severity::Error);
        let refusals = errors.map(|it| (it.path, format!("{}: {}", it.summary, it.detail)));
        Faults { refusals: refusals.collect(), changes }
    }
}

/// A place in the configuration that the user could write.
struct Input<'a> {
    path: Path,
    attribute: &'a Attribute,
    /// What to write there, if anything is.
    value: Value,
}

impl Input<'_> {
    /// Whether the code reads better without it, given what is `written` there.
    fn is_clutter(&self, written: &Value) -> bool {
        let attribute = self.attribute;
        let is_hollow = |block: &Value| {
            let inside = attribute.shape.nested().map_or(&[][..], |nested| &nested.attributes);
            !inside.is_empty() && inside.iter().all(|each| each.is_unset(each.of(block)))
        };
        attribute.deprecated.is_some()
            || attribute.changes_on_update
            || matches!(written.items(), [only] if is_hollow(only))
    }
}

struct Inputs<'a> {
    all: Vec<Input<'a>>,
    spelled_out: &'a [&'a str],
}

impl<'a> Inputs<'a> {
    /// What `state` says beyond defaults and zeros. It notes each place that could be written.
    fn gather(&mut self, object: &'a Object, state: &Value, path: &Path) -> Value {
        let mut config = Value::Map(Default::default());
        for attribute in &object.attributes {
            let is_engines = path.0.is_empty() && ["id", "timeouts"].contains(&&*attribute.name);
            let written = match attribute.is_settable() && !is_engines {
                true => self.input(attribute, attribute.of(state), path.attribute(&attribute.name)),
                false => attribute.absent(),
            };
            config.insert(&attribute.name, written);
        }
        config
    }

    fn input(&mut self, attribute: &'a Attribute, stored: &Value, path: Path) -> Value {
        let value = match (attribute.shape.nested(), stored) {
            (Some(nested), Value::List(blocks)) => (blocks.iter().enumerate())
                .map(|(at, block)| self.gather(nested, block, &path.then(Step::Index(at))))
                .collect(),
            (_, Value::Null) if attribute.is_legacy() => attribute.shape.zero(),
            _ => stored.clone(),
        };
        let is_written = !says_nothing(attribute, stored)
            || (matches!(stored, Value::Bool(_) | Value::Int(_))
                && self.spelled_out.iter().any(|name| path.ends_in(name)));
        let written = if is_written { value.clone() } else { attribute.absent() };
        self.all.push(Input { path, attribute, value });
        written
    }
}

fn says_nothing(attribute: &Attribute, stored: &Value) -> bool {
    match (attribute.presence, &attribute.default) {
        (Presence::Required, _) => false,
        (_, Some(default)) => default == stored || stored.is_null(),
        // Under the strict rules a zero differs from null, unless the cloud may choose.
        (_, None) if attribute.is_legacy() || attribute.is_computed() => stored.is_zero(),
        (_, None) => attribute.is_unset(stored),
    }
}

/// What the validator and the planner hold against a configuration.
struct Faults {
    refusals: Vec<(Path, String)>,
    changes: Vec<Path>,
}

impl Faults {
    fn paths(&self) -> impl Iterator<Item = &Path> {
        self.refusals.iter().map(|(path, _)| path).chain(&self.changes)
    }

    fn adds_nothing_to(&self, earlier: &Self) -> bool {
        self.changes.len() <= earlier.changes.len()
            && self.refusals.iter().all(|refusal| earlier.refusals.contains(refusal))
    }

    /// Checks come in stages, so one cured refusal may bring the next to light.
    fn cures_some_of(&self, earlier: &Self) -> bool {
        let is_cured = |refusal| !self.refusals.contains(refusal);
        self.changes.len() < earlier.changes.len()
            || (self.changes.len() == earlier.changes.len()
                && earlier.refusals.iter().any(is_cured))
    }

    fn obstacle(&self) -> Option<String> {
        if let Some((_, refusal)) = self.refusals.first() {
            let refusal = refusal.lines().next().unwrap_or_default().trim_end_matches('.');
            return Some(format!("no valid configuration describes it ({refusal})"));
        }
        let changed = BTreeSet::from_iter(self.changes.iter().map(Path::to_string));
        let changed = Vec::from_iter(changed).join(", ");
        (!changed.is_empty()).then(|| format!("any configuration would change its {changed}"))
    }
}

struct Search<Judge> {
    config: Value,
    faults: Faults,
    judge: Judge,
}

impl<Judge: Fn(&Value) -> Faults> Search<Judge> {
    /// Leaves the input out, unless that adds a fault.
    fn try_without(&mut self, input: &Input) -> bool {
        !input.attribute.is_unset(self.config.at(&input.path))
            && self.toggle_if(input, Faults::adds_nothing_to)
    }

    /// Toggles each input at most once, for as long as that cures something.
    fn repair(&mut self, inputs: &[Input]) {
        // Of two attributes that conflict, the one that its struct declares first stays.
        let mut untouched: Vec<_> = inputs.iter().rev().collect();
        while self.faults.paths().next().is_some() {
            let distance = |input: &&Input| {
                let to = |fault: &Path| (*fault != input.path, fault.root() != input.path.root());
                self.faults.paths().map(to).min()
            };
            untouched.sort_by_cached_key(distance);
            let cleanly =
                |new: &Faults, old: &Faults| new.cures_some_of(old) && new.adds_nothing_to(old);
            let cure =
                untouched.iter().position(|input| self.toggle_if(input, cleanly)).or_else(|| {
                    untouched.iter().position(|input| self.toggle_if(input, Faults::cures_some_of))
                });
            let Some(cure) = cure else { return };
            untouched.remove(cure);
        }
    }

    /// Leaves out an input that is written, or writes one that is not, if the faults then suit.
    fn toggle_if(&mut self, input: &Input, suits: impl Fn(&Faults, &Faults) -> bool) -> bool {
        let Input { path, attribute, value } = input;
        let Some(place) = place_at(&mut self.config, path) else { return false };
        let other = if attribute.is_unset(place) { value.clone() } else { attribute.absent() };
        if attribute.presence == Presence::Required || other == *place {
            return false;
        }
        let before = std::mem::replace(place, other);
        let faults = (self.judge)(&self.config);
        let is_kept = suits(&faults, &self.faults);
        match is_kept {
            true => self.faults = faults,
            false => *place_at(&mut self.config, path).expect("it was just written") = before,
        }
        is_kept
    }
}

/// `None` inside a block that has been left out.
fn place_at<'a>(value: &'a mut Value, path: &Path) -> Option<&'a mut Value> {
    path.0.iter().try_fold(value, |value, step| match (value, step) {
        (Value::Map(entries), Step::Attribute(name)) => entries.get_mut(name),
        (Value::List(items), Step::Index(at)) => items.get_mut(*at),
        _ => None,
    })
}
