//! What a field's type cannot say, written as `#[schemars(transform = FLAG)]`.
//!
//! The type says the rest. An `Option` or a `#[serde(default)]` is optional, and a default's value
//! is the attribute's default. A struct is a block that appears once, a `Vec` of structs is a list
//! of blocks, and a `BTreeSet` is a set. Bounds are schemars' own `range` and `length`.

use std::sync::Arc;

use schemars::Schema;

use crate::Value;
use crate::schema::derive::attach;
use crate::schema::{Attribute, Kind, Presence, Relation};

/// Part of the name that the user gives the object; a change replaces it.
pub fn identity(schema: &mut Schema) {
    replaces(schema);
    pairing_key(schema);
}

/// Pairs a block with its earlier self by this attribute and not by its position.
pub fn pairing_key(schema: &mut Schema) {
    attach(schema, |attribute| attribute.identity = true);
}

/// A change here, or anywhere inside, replaces the object.
pub fn replaces(schema: &mut Schema) {
    attach(schema, |attribute| attribute.replaces = true);
}

/// Only the cloud sets it. The field must be an `Option` or have a serde default.
pub fn output(schema: &mut Schema) {
    attach(schema, |attribute| attribute.presence = Presence::Output);
}

/// The cloud chooses a value when the user gives none.
pub fn computed(schema: &mut Schema) {
    attach(schema, |attribute| {
        attribute.presence = Presence::OptionalComputed;
        attribute.default = attribute.default.take().filter(|default| !default.is_zero());
    });
}

/// A value from the cloud that any update may change, such as an etag. Others stay known.
pub fn changes_on_update(schema: &mut Schema) {
    attach(schema, |attribute| attribute.changes_on_update = true);
}

/// Hidden in plans and secret in Pulumi. A [`crate::Secret`] field is so already.
pub fn sensitive(schema: &mut Schema) {
    attach(schema, |attribute| attribute.sensitive = true);
}

/// Steers the provider and is never sent: changing it alone changes only the state.
pub fn local(schema: &mut Schema) {
    attach(schema, |attribute| attribute.local = true);
}

/// The cloud takes it but never reports it, so state keeps what was written. After an import it
/// cannot be known, so the first configured value is adopted and replaces nothing.
pub fn not_read_back(schema: &mut Schema) {
    attach(schema, |attribute| attribute.not_read_back = true);
}

/// State holds what `convert` makes of the text, such as its digest, while the cloud gets the text
/// itself. It implies [`not_read_back`]. Only for a legacy type, and not inside a block.
pub fn stored_as(convert: fn(&str) -> String) -> impl FnMut(&mut Schema) {
    flag(move |attribute| (attribute.stored_as, attribute.not_read_back) = (Some(convert), true))
}

/// An optional boolean of a legacy type for which `false` is not the same as leaving it out.
pub fn false_is_a_choice(schema: &mut Schema) {
    attach(schema, |attribute| attribute.false_is_a_choice = true);
}

/// A block that holds only zero values means the same as no block.
pub fn omitted_when_empty(schema: &mut Schema) {
    attach(schema, |attribute| attribute.omitted_when_empty = true);
}

/// Makes a `Vec` a set: its order means nothing.
pub fn set(schema: &mut Schema) {
    attach(schema, |attribute| {
        if let Kind::List(element) = attribute.shape.kind.clone() {
            attribute.shape.kind = Kind::Set(element);
        }
    });
}

/// Serves structs as a list-of-objects attribute instead of as blocks.
pub fn as_attribute(schema: &mut Schema) {
    attach(schema, |attribute| attribute.block = false);
}

/// Serves structs as a nested attribute: `name = { ... }`, or a list or set of those.
pub fn nested_attribute(schema: &mut Schema) {
    attach(schema, |attribute| {
        (attribute.block, attribute.nested_type) = (false, true);
        if let (Kind::List(element), true) = (attribute.shape.kind.clone(), attribute.single) {
            (attribute.shape, attribute.single) = (*element, false);
        }
    });
}

/// A provider setting that names no host and no credential, and so also holds in the sandbox.
pub fn kept_in_sandbox(schema: &mut Schema) {
    attach(schema, |attribute| attribute.kept_in_sandbox = true);
}

/// The environment variables that a provider setting falls back to, the strongest first.
pub fn env(names: &'static [&'static str]) -> impl FnMut(&mut Schema) {
    flag(move |attribute| attribute.env = names)
}

/// Warns whoever sets the attribute; `advice` says what to do instead.
pub fn deprecated(advice: &'static str) -> impl FnMut(&mut Schema) {
    flag(move |attribute| attribute.deprecated = Some(advice))
}

/// A default for an `Option` field, or one that differs from what serde fills in on a read.
pub fn default_to(value: impl Into<Value>) -> impl FnMut(&mut Schema) {
    let value = value.into();
    flag(move |attribute| attribute.default = Some(value.clone()))
}

/// The values that a user may write. Unlike an enum, it lets the cloud report others.
pub fn one_of(choices: &'static [&'static str]) -> impl FnMut(&mut Schema) {
    flag(|attribute| attribute.shape.one_of = choices.iter().map(|&each| each.into()).collect())
}

/// It may not be set together with any of these siblings.
pub fn conflicts_with(others: &'static [&'static str]) -> impl FnMut(&mut Schema) {
    flag(move |attribute| attribute.relations.push(Relation::ConflictsWith(others)))
}

/// If it is set, all of these siblings must be.
pub fn required_with(others: &'static [&'static str]) -> impl FnMut(&mut Schema) {
    flag(move |attribute| attribute.relations.push(Relation::RequiredWith(others)))
}

/// Exactly one of these siblings must be set. The group names its own members, this one included.
pub fn exactly_one_of(group: &'static [&'static str]) -> impl FnMut(&mut Schema) {
    flag(move |attribute| attribute.relations.push(Relation::ExactlyOneOf(group)))
}

/// One or more of these siblings must be set. The group includes this one.
pub fn at_least_one_of(group: &'static [&'static str]) -> impl FnMut(&mut Schema) {
    flag(move |attribute| attribute.relations.push(Relation::AtLeastOneOf(group)))
}

/// Bounds the number of a map's entries, which schemars' `length` does not.
pub fn at_least(count: u32) -> impl FnMut(&mut Schema) {
    flag(move |attribute| attribute.shape.min = Some(count.into()))
}

/// Checks a string. The error completes the sentence "It ...".
pub fn check(check: fn(&str) -> Result<(), String>) -> impl FnMut(&mut Schema) {
    check_value(move |value| value.as_str().map_or(Ok(()), check))
}

/// Checks each key of a map.
pub fn check_keys(check: fn(&str) -> Result<(), String>) -> impl FnMut(&mut Schema) {
    check_value(move |map| map.entries().keys().try_for_each(|key| check(key)))
}

/// Checks a value of any type. Parts of it may still be unknown.
pub fn check_value(
    check: impl Fn(&Value) -> Result<(), String> + Clone + Send + Sync + 'static,
) -> impl FnMut(&mut Schema) {
    flag(move |attribute| attribute.shape.checks.push(Arc::new(check.clone())))
}

/// Declares two spellings equal in meaning. Both are known, but either may be null.
pub fn same_if(same: fn(&Value, &Value) -> bool) -> impl FnMut(&mut Schema) {
    flag(move |attribute| attribute.shape.same_if = Some(same))
}

/// Applies a check or an equal meaning to each element of a list, set or map.
pub fn each(mut flag: impl FnMut(&mut Schema)) -> impl FnMut(&mut Schema) {
    move |schema| {
        let key = if schema.get("items").is_some() { "items" } else { "additionalProperties" };
        let element = schema.get_mut(key).and_then(|json| json.try_into().ok());
        flag(element.expect("`each` needs a collection"));
    }
}

fn flag(apply: impl Fn(&mut Attribute) + Clone + 'static) -> impl FnMut(&mut Schema) {
    move |schema| attach(schema, apply.clone())
}
