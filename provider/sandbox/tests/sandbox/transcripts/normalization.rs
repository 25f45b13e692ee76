//! Removes from a response what varies between two runs of Proxmox.

use std::sync::LazyLock;

use regex_lite::Regex;
use serde_json::Value;

/// Patterns in text, each with its replacement.
static MASKS: LazyLock<[(Regex, &str); 4]> = LazyLock::new(|| {
    [
        ("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "UUID"),
        ("BC:24:11(:[0-9A-F]{2}){3}", "MAC"),
        (r"(pc-q35|pc-i440fx)-[\d.]+(\+pve\d+)?", "$1-VERSION"),
        (r" at /usr/share/perl5/\S+ line 0\.", ""),
    ]
    .map(|(pattern, replacement)| (Regex::new(pattern).unwrap(), replacement))
});

/// Drops `meta`, blanks `digest`, masks generated values, sorts lists and turns numbers into text.
pub fn normalize(value: &mut Value) {
    match value {
        Value::Number(number) => *value = number.to_string().into(),
        Value::String(text) => {
            for (pattern, replacement) in &*MASKS {
                *text = pattern.replace_all(text, *replacement).into_owned();
            }
        }
        Value::Array(items) => {
            // A guest's `/pending` lists its options as entries with a `key`.
            items.retain(|item| item["key"] != "meta");
            for item in items.iter_mut() {
                if item["key"] == "digest" {
                    item["value"].take();
                }
                normalize(item);
            }
            items.sort_by_cached_key(Value::to_string);
        }
        Value::Object(fields) => {
            fields.remove("meta");
            fields.get_mut("digest").map(Value::take);
            fields.values_mut().for_each(normalize);
            fields.sort_keys();
        }
        Value::Null | Value::Bool(_) => {}
    }
}
