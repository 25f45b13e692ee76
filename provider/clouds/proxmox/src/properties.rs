//! Property strings, such as `local-lvm:vm-100-disk-0,size=8G,ssd=1`.
//!
//! Proxmox replaces one whole and reorders it. So parse what it holds, [`Properties::set`] the
//! fields that are ours, and send the result if it differs: the other fields then stay.

use std::collections::BTreeMap;
use std::fmt;

use ironbridge_core::prelude::*;

#[derive(Clone, Debug, PartialEq)]
pub struct Properties {
    /// The key that may be left out, such as `file`. Empty if there is none.
    default_key: &'static str,
    fields: BTreeMap<String, String>,
}

/// What a field can hold.
pub trait Property: Sized {
    fn decode(text: &str) -> Option<Self>;
    fn encode(&self) -> String;
}

impl Properties {
    pub fn new(default_key: &'static str) -> Self {
        Self { default_key, fields: BTreeMap::new() }
    }

    pub fn parse(default_key: &'static str, text: &str) -> Self {
        let field = |part: &str| {
            let (key, value) = part.split_once('=').unwrap_or((default_key, part));
            (key.trim().to_owned(), value.trim().to_owned())
        };
        let parts = text.split(',').filter(|part| !part.trim().is_empty());
        Self { default_key, fields: parts.map(field).collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.fields.is_empty()
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.fields.keys().map(String::as_str)
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.fields.get(key).map(String::as_str)
    }

    pub fn get<T: Property>(&self, key: &str) -> Result<Option<T>> {
        let unreadable = |text| Error::new(format!("Proxmox reports {text:?} as a `{key}`."));
        self.text(key).map(|text| T::decode(text).ok_or_else(|| unreadable(text))).transpose()
    }

    /// The field, or the zero value if it is absent.
    pub fn or_zero<T: Property + Default>(&self, key: &str) -> Result<T> {
        self.get(key).map(Option::unwrap_or_default)
    }

    /// Sets a field. Proxmox has no empty fields, so empty text or an empty list removes it.
    pub fn set(&mut self, key: &str, value: &impl Property) -> &mut Self {
        match value.encode() {
            text if text.is_empty() => self.fields.remove(key),
            text => self.fields.insert(key.to_owned(), text),
        };
        self
    }

    /// Sets a field, or removes it if `value` is what Proxmox takes its absence to mean.
    pub fn set_unless<T: Property + PartialEq>(
        &mut self,
        key: &str,
        value: &T,
        absent: &T,
    ) -> &mut Self {
        if value == absent { self.remove(key) } else { self.set(key, value) }
    }

    pub fn remove(&mut self, key: &str) -> &mut Self {
        self.fields.remove(key);
        self
    }

    /// Has [`Properties::encode`] write the default key too.
    pub fn spelled_out(self) -> Self {
        Self { default_key: "", ..self }
    }

    /// The text to send. The format has no escapes, so a comma would start a field of its own.
    pub fn encode(&self) -> Result<String> {
        if let Some((key, value)) = self.fields.iter().find(|(_, value)| value.contains(',')) {
            let reason = format!("Proxmox cannot take the comma in {value:?}, its `{key}`.");
            return Err(Error::new(reason));
        }
        let is_bare =
            |(key, value): &(&String, &String)| *key == self.default_key && !value.contains('=');
        let (bare, keyed): (Vec<_>, Vec<_>) = self.fields.iter().partition(is_bare);
        let bare = bare.into_iter().map(|(_, value)| value.clone());
        let keyed = keyed.into_iter().map(|(key, value)| format!("{key}={value}"));
        Ok(Vec::from_iter(bare.chain(keyed)).join(","))
    }
}

impl Property for String {
    fn decode(text: &str) -> Option<Self> {
        Some(text.to_owned())
    }

    fn encode(&self) -> String {
        self.clone()
    }
}

impl Property for bool {
    fn decode(text: &str) -> Option<Self> {
        match text.to_ascii_lowercase().as_str() {
            "1" | "on" | "yes" | "true" => Some(true),
            "0" | "off" | "no" | "false" => Some(false),
            _ => None,
        }
    }

    fn encode(&self) -> String {
        u8::from(*self).to_string()
    }
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Property for $number {
            fn decode(text: &str) -> Option<Self> {
                text.parse().ok()
            }

            fn encode(&self) -> String {
                self.to_string()
            }
        }
    )*};
}
numbers!(u32, u64, i64, f64);

/// A list inside a field has `;` between its items.
impl<T: Property> Property for Vec<T> {
    fn decode(text: &str) -> Option<Self> {
        text.split(';').filter(|item| !item.is_empty()).map(T::decode).collect()
    }

    fn encode(&self) -> String {
        Vec::from_iter(self.iter().map(T::encode)).join(";")
    }
}

/// The size of a volume in bytes, written as `8G` or `2252M`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size(pub u64);

impl Size {
    const UNITS: [(char, u32); 4] = [('T', 40), ('G', 30), ('M', 20), ('K', 10)];

    pub fn from_gib(gib: u64) -> Self {
        Self(gib.saturating_mul(1 << 30))
    }

    /// Whole gibibytes, rounded down.
    pub fn gib(self) -> u64 {
        self.0 >> 30
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let divides = |(_, bits): &(char, u32)| self.0 != 0 && self.0.trailing_zeros() >= *bits;
        match Self::UNITS.into_iter().find(divides) {
            Some((unit, bits)) => write!(f, "{}{unit}", self.0 >> bits),
            None => write!(f, "{}", self.0),
        }
    }
}

impl Property for Size {
    fn decode(text: &str) -> Option<Self> {
        let split = |(unit, bits)| Some((text.strip_suffix(unit)?, bits));
        let (number, bits) = Self::UNITS.into_iter().find_map(split).unwrap_or((text, 0));
        let number = number.parse().ok().filter(|number: &f64| *number >= 0.0)?;
        Some(Self((number * (1u64 << bits) as f64) as u64))
    }

    fn encode(&self) -> String {
        self.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_keeps_the_fields_of_others() {
        let mut disk = Properties::parse("file", "local:1/a.raw,wwn=0x1,ssd=on,size=2252M");
        assert_eq!(disk.get("ssd").unwrap(), Some(true));
        assert_eq!(disk.or_zero::<Size>("size").unwrap().gib(), 2);
        disk.set_unless("ssd", &false, &false).set("size", &Size::from_gib(1024));
        assert_eq!(disk.encode().unwrap(), "local:1/a.raw,size=1T,wwn=0x1");
    }

    #[test]
    fn order_and_a_spelled_out_default_key_mean_nothing() {
        let parse = |text| Properties::parse("cputype", text);
        assert_eq!(parse("host,flags=+aes;-pcid"), parse("flags=+aes;-pcid,cputype=host"));
        assert_eq!(parse("flags=+aes;-pcid").or_zero::<Vec<String>>("flags").unwrap().len(), 2);
    }

    #[test]
    fn text_cannot_add_a_field() {
        let mut disk = Properties::new("file");
        assert_eq!(disk.set("file", &"a=b".to_owned()).encode().unwrap(), "file=a=b");
        assert!(disk.set("serial", &"x,backup=0".to_owned()).encode().is_err());
    }
}
