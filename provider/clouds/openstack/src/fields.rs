//! Small helpers for reading replies and writing requests.

use ironbridge_core::Value;
use serde_json::{Value as Json, json};

/// A string field, or nothing.
pub fn text(value: &Json) -> &str {
    value.as_str().unwrap_or_default()
}

/// A string as it is, and any other value as JSON.
pub fn as_text(value: &Json) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// A list field, or nothing.
pub fn items(value: &Json) -> &[Json] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// An object of the fields that are neither null nor an empty collection.
pub fn only_set<const N: usize>(fields: [(&str, Json); N]) -> Json {
    let is_set = |value: &Json| !value.is_null() && *value != json!([]) && *value != json!({});
    fields.into_iter().filter(|(_, value)| is_set(value)).collect()
}

/// Whether two maps are equal, but for entries that the cloud has added to `theirs`.
pub fn same_but_for_keys(ours: &Value, theirs: &Value, is_clouds: fn(&str) -> bool) -> bool {
    let (ours, theirs) = (ours.entries(), theirs.entries());
    let compared = theirs.iter().filter(|(key, _)| ours.contains_key(*key) || !is_clouds(key));
    ours.iter().eq(compared)
}
