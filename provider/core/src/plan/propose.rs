//! The value to expect from a configuration, before the resource has its say.

use crate::Value;
use crate::meaning::{Lens, matching};
use crate::schema::{Attribute, Object};

/// `prior` is null for an object or block that does not exist yet.
pub(super) fn object(object: &Object, prior: &Value, config: &Value) -> Value {
    if config.is_unknown() {
        return Value::Unknown;
    }
    object.build(|each| attribute(each, prior.is_set().then(|| each.of(prior)), each.of(config)))
}

fn attribute(attribute: &Attribute, prior: Option<&Value>, config: &Value) -> Value {
    let wanted = if !attribute.is_settable() || attribute.is_unset(config) {
        when_unset(attribute, prior)
    } else {
        // Under the strict rules an attribute is planned whole, even if it holds objects.
        match attribute.shape.nested().filter(|_| attribute.block || attribute.is_legacy()) {
            Some(nested) if config.is_set() => blocks(attribute, nested, prior, config.items()),
            _ => config.clone(),
        }
    };
    // The strict rules let the prior value stand in for the configured one only if neither is null.
    let may_stand_in = |prior: &Value| attribute.is_legacy() || (prior.is_set() && wanted.is_set());
    match prior {
        Some(prior) if may_stand_in(prior) && attribute.same(&wanted, prior) => prior.clone(),
        _ => wanted,
    }
}

fn when_unset(attribute: &Attribute, prior: Option<&Value>) -> Value {
    if let Some(default) = &attribute.default {
        default.clone()
    } else if attribute.is_computed() {
        prior.cloned().unwrap_or(Value::Unknown)
    } else if attribute.false_is_a_choice {
        Value::Null
    } else if attribute.is_legacy() && attribute.shape.is_scalar() && !attribute.is_state_only() {
        // SDKv2 turns null into zero during apply, which breaks dependents. Planning the zero
        // gives programs the same value without the surprise.
        attribute.shape.zero()
    } else {
        attribute.absent()
    }
}

fn blocks(
    attribute: &Attribute,
    nested: &Object,
    prior: Option<&Value>,
    config: &[Value],
) -> Value {
    let prior = prior.map_or(&[][..], Value::items);
    let pairs = if attribute.shape.is_set() && nested.identity().next().is_none() {
        // A member of a set has no identity but its content: it is either unchanged or new.
        let unchanged = |i: usize, j: usize| object(nested, &prior[j], &config[i]) == prior[j];
        matching(config.len(), prior.len(), unchanged)
    } else {
        Lens::whole(attribute).pairs(&attribute.shape, config, prior)
    };
    let propose = |(block, pair): (&Value, Option<usize>)| {
        object(nested, pair.map_or(&Value::Null, |at| &prior[at]), block)
    };
    let mut proposed: Vec<_> = config.iter().zip(pairs).map(propose).collect();
    if attribute.shape.is_set() {
        // Defaults can make two members one.
        let mut seen = std::collections::BTreeSet::new();
        proposed.retain(|member| !member.is_known() || seen.insert(member.clone()));
    }
    Value::List(proposed)
}
