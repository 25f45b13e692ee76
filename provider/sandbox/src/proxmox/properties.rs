//! Property strings, such as `local-lvm:vm-100-disk-0,size=8G,ssd=1`.

use std::{collections::BTreeMap, fmt};

#[derive(Clone, PartialEq)]
pub struct Properties {
    /// The key that may be left out. Empty if there is none.
    default_key: &'static str,
    pub fields: BTreeMap<String, String>,
}

impl Properties {
    /// For text that has been validated. [`super::schema::Param::holding`] does that.
    pub fn parse(default_key: &'static str, text: &str) -> Properties {
        let fields = parts(text).map(|part| part.split_once('=').unwrap_or((default_key, part)));
        let fields = fields.map(|(key, value)| (key.to_owned(), value.to_owned())).collect();
        Properties { default_key, fields }
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.fields.get(key).map(String::as_str)
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        self.get(key).and_then(parse_boolean)
    }

    pub fn set(&mut self, key: &str, value: impl ToString) {
        self.fields.insert(key.to_owned(), value.to_string());
    }

    pub fn remove(&mut self, key: &str) -> Option<String> {
        self.fields.remove(key)
    }
}

/// The default key's value first, then the others by name.
impl fmt::Display for Properties {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bare = self.get(self.default_key).map(str::to_owned);
        let others = self.fields.iter().filter(|(key, _)| *key != self.default_key);
        let parts = bare.into_iter().chain(others.map(|(key, value)| format!("{key}={value}")));
        f.write_str(&Vec::from_iter(parts).join(","))
    }
}

pub fn parts(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').filter(|part| !part.trim().is_empty())
}

/// Unlike a parameter, a field takes words for a boolean.
pub fn parse_boolean(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().as_str() {
        "1" | "on" | "yes" | "true" => Some(true),
        "0" | "off" | "no" | "false" => Some(false),
        _ => None,
    }
}

const UNITS: [&str; 5] = ["", "K", "M", "G", "T"];

/// The bytes in a size such as `8G` or `1.5T`.
pub fn parse_size(text: &str) -> Option<u64> {
    let number = text.trim_end_matches(char::is_alphabetic);
    let power = UNITS.iter().position(|unit| *unit == &text[number.len()..])?;
    let is_plain = number.chars().all(|c| c.is_ascii_digit() || c == '.');
    let number: f64 = number.parse().ok().filter(|_| is_plain)?;
    Some((number * 1024f64.powi(power as i32)) as u64)
}

/// In the largest unit that leaves a whole number.
pub fn format_size(bytes: u64) -> String {
    let power = (bytes.trailing_zeros() as usize / 10).min(UNITS.len() - 1);
    format!("{}{}", bytes >> (10 * power), UNITS[power])
}
