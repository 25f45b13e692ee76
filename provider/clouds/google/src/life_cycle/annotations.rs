//! Others annotate clusters too. `annotations` holds the keys that the configuration manages, and
//! `effective_annotations` all that the API holds.

use ironbridge_core::Value;

/// What the API should hold when the managed keys go from `before` to `after`.
pub fn merged(effective: &Value, before: &Value, after: &Value) -> Value {
    let foreign = effective.entries().iter().filter(|(key, _)| before[key.as_str()].is_null());
    let managed = after.entries().iter().filter(|(_, value)| !value.is_null());
    foreign.chain(managed).map(|(key, value)| (key.clone(), value.clone())).collect()
}
