//! The options that a guest's attributes stand for, and the request that gets from one set to another.
//!
//! To Proxmox `ssd=0` and no `ssd` differ, and the difference waits for a reboot. So an update sends
//! a field only if the plan changed it and Proxmox does not mean the same already.

use std::collections::BTreeMap;

use ironbridge_core::prelude::*;

use crate::client::{Entry, Form};
use crate::properties::{Properties, Property};

/// The fields of a property string that are ours. `None` is a field that must be absent.
#[derive(Clone, Default, PartialEq)]
pub struct Fields {
    default_key: &'static str,
    values: BTreeMap<&'static str, Option<String>>,
    /// One field says how to read the others, so a change writes them all.
    are_inseparable: bool,
}

impl Fields {
    pub fn new(default_key: &'static str) -> Self {
        Self { default_key, ..Self::default() }
    }

    pub fn inseparable(self) -> Self {
        Self { are_inseparable: true, ..self }
    }

    /// Empty text and an empty list make the field absent.
    pub fn with(mut self, key: &'static str, value: &impl Property) -> Self {
        self.values.insert(key, Some(value.encode()).filter(|text| !text.is_empty()));
        self
    }

    /// `0` and `false` make the field absent.
    pub fn nonzero<T: Property + Default + PartialEq>(self, key: &'static str, value: &T) -> Self {
        if *value == T::default() { self.with(key, &String::new()) } else { self.with(key, value) }
    }

    /// `None` leaves the field to Proxmox.
    pub fn with_some(self, key: &'static str, value: Option<&impl Property>) -> Self {
        value.into_iter().fold(self, |fields, value| fields.with(key, value))
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.values.get(key)?.as_deref()
    }

    /// Writes the fields into `target`, but for those that one of `settled` has alike.
    pub fn write(&self, target: &mut Properties, settled: &[&Self]) {
        let is_due =
            |key: &str| settled.iter().all(|other| other.values.get(key) != self.values.get(key));
        let are_all_due = self.are_inseparable && self.values.keys().any(|key| is_due(key));
        for (key, value) in self.values.iter().filter(|(key, _)| are_all_due || is_due(key)) {
            target.set(key, &value.clone().unwrap_or_default());
        }
    }
}

#[derive(Clone, PartialEq)]
enum Setting {
    /// Empty for an option that must be absent.
    Text(String),
    Fields(Fields),
}

/// Options by name. One that is not here is left alone.
pub struct Options<'a> {
    /// What Proxmox holds, which says what there is to remove.
    pub current: &'a Entry,
    /// A clone keeps what its source had wherever the configuration has the default.
    inherits: bool,
    settings: BTreeMap<String, Setting>,
}

impl<'a> Options<'a> {
    pub fn new(current: &'a Entry, inherits: bool) -> Self {
        Self { current, inherits, settings: BTreeMap::new() }
    }

    /// Whether the configuration decides something that it may have left at its default.
    pub fn decides(&self, is_default: bool) -> bool {
        !(self.inherits && is_default)
    }

    /// Empty text makes the option absent.
    pub fn set(&mut self, key: &str, value: &impl Property) {
        self.settings.insert(key.to_owned(), Setting::Text(value.encode()));
    }

    pub fn clear(&mut self, key: &str) {
        self.set(key, &String::new());
    }

    /// `0` and `false` make the option absent.
    pub fn set_nonzero<T: Property + Default + PartialEq>(&mut self, key: &str, value: &T) {
        if *value == T::default() { self.clear(key) } else { self.set(key, value) }
    }

    /// Sets an option that a clone inherits while it is at `default`.
    pub fn set_own<T: Property + PartialEq>(&mut self, key: &str, value: &T, default: &T) {
        if self.decides(value == default) {
            self.set(key, value);
        }
    }

    /// `None`, or fields that are all absent, make the option absent.
    pub fn set_fields(&mut self, key: &str, fields: impl Into<Option<Fields>>) {
        match fields.into() {
            Some(fields) => drop(self.settings.insert(key.to_owned(), Setting::Fields(fields))),
            None => self.clear(key),
        }
    }

    /// Makes absent every option such as `usb0` that is not set afterwards.
    pub fn clear_family(&mut self, family: &str) {
        for number in numbers(self.current, family) {
            self.clear(&format!("{family}{number}"));
        }
    }

    /// Sets a list of devices, in the slots that the guest uses and then in those after them.
    pub fn set_devices(&mut self, family: &str, devices: impl Iterator<Item = Fields>) {
        self.clear_family(family);
        let used = numbers(self.current, family);
        let free = used.last().map_or(0, |last| last + 1)..;
        for (number, device) in used.into_iter().chain(free).zip(devices) {
            self.set_fields(&format!("{family}{number}"), device);
        }
    }

    /// The options that are here and that `other` lacks or has otherwise, and the reverse.
    pub fn differing(&self, other: &Self) -> Vec<String> {
        let only_there = other.settings.keys().filter(|key| !self.settings.contains_key(*key));
        let keys = self.settings.keys().chain(only_there);
        keys.filter(|key| self.settings.get(*key) != other.settings.get(*key)).cloned().collect()
    }

    pub fn keys(&self) -> Vec<String> {
        self.settings.keys().cloned().collect()
    }

    /// Adds `keys` to the request that completes a new guest, whose options are `actual`. Root-only
    /// options that mean the same already are not respelled.
    pub fn write_initial(
        &self,
        keys: &[String],
        actual: &Self,
        changes: &mut Changes,
    ) -> Result<()> {
        let is_root_only = |key: &String| {
            ["amd-sev", "args", "dev", "features", "hostpci", "ivshmem"].contains(&family(key))
        };
        let (root_only, others): (Vec<_>, Vec<_>) = keys.iter().cloned().partition(is_root_only);
        self.write(&root_only, &[actual], changes)?;
        self.write(&others, &[], changes)
    }

    /// Adds `keys` to a request, but for whatever one of `settled` has alike.
    pub fn write(&self, keys: &[String], settled: &[&Self], changes: &mut Changes) -> Result<()> {
        for (key, setting) in keys.iter().filter_map(|key| self.settings.get_key_value(key)) {
            let others = Vec::from_iter(settled.iter().filter_map(|it| it.settings.get(key)));
            let current = self.current.text(key);
            let text = match setting {
                _ if others.contains(&setting) => continue,
                Setting::Text(text) => text.clone(),
                Setting::Fields(fields) => {
                    let held = parse(key, fields.default_key, current.as_deref());
                    let mut merged = held.clone();
                    // An option that is not there yet needs all its fields.
                    let others = others.iter().filter(|_| current.is_some());
                    fields.write(&mut merged, &Vec::from_iter(others.filter_map(|it| it.fields())));
                    if merged == held {
                        continue;
                    }
                    encode(key, merged)?
                }
            };
            match current {
                current if current.as_deref().unwrap_or_default() == text => {}
                _ if text.is_empty() => changes.delete(key),
                _ => changes.set(key, text),
            }
        }
        Ok(())
    }
}

impl Setting {
    fn fields(&self) -> Option<&Fields> {
        if let Self::Fields(fields) = self { Some(fields) } else { None }
    }
}

fn parse(key: &str, default_key: &'static str, text: Option<&str>) -> Properties {
    match family(key) {
        "net" if default_key == "model" => parse_vm_card(text.unwrap_or_default()),
        _ => Properties::parse(default_key, text.unwrap_or_default()),
    }
}

/// Proxmox stores most of these as they are sent. Upstream names every key but a lone CPU type.
fn encode(key: &str, properties: Properties) -> Result<String> {
    match key {
        "cpu" if properties.keys().count() == 1 => properties.encode(),
        _ => properties.spelled_out().encode(),
    }
}

/// A request to change options, and which it touches.
#[derive(Default)]
pub struct Changes {
    pub form: Form,
    pub keys: Vec<String>,
}

impl Changes {
    pub fn set(&mut self, key: &str, text: String) {
        self.form.set(key, text);
        self.keys.push(key.to_owned());
    }

    pub fn delete(&mut self, key: &str) {
        self.form.delete(key);
        self.keys.push(key.to_owned());
    }
}

/// `scsi` for `scsi0`.
pub fn family(key: &str) -> &str {
    key.trim_end_matches(|letter: char| letter.is_ascii_digit())
}

/// The numbers of the options such as `usb0` that a guest has, in order.
pub fn numbers(config: &Entry, family: &str) -> Vec<u32> {
    let number = |key: &str| key.strip_prefix(family)?.parse().ok();
    let mut numbers = Vec::from_iter(config.keys().filter_map(number));
    numbers.sort_unstable();
    numbers
}

/// Reads each option of a family, in order. `read` is given its name and its fields.
pub fn read_each<T>(
    config: &Entry,
    (family, default_key): (&str, &'static str),
    read: impl Fn(String, Properties) -> Result<T>,
) -> Result<Vec<T>> {
    let keys = numbers(config, family).into_iter().map(|number| format!("{family}{number}"));
    let with_fields = keys.filter_map(|key| Some((config.properties(&key, default_key)?, key)));
    with_fields.map(|(fields, key)| read(key, fields)).collect()
}

/// An option that holds one value.
pub fn value<T: Property>(config: &Entry, key: &str) -> Result<Option<T>> {
    let unreadable = |text| Error::new(format!("Proxmox reports {text:?} as the guest's `{key}`."));
    config.text(key).map(|text| T::decode(&text).ok_or_else(|| unreadable(text))).transpose()
}

/// For a block whose other attributes have their defaults from `#[serde(default)]` on the struct.
pub fn requiring(names: &'static [&'static str]) -> impl FnMut(&mut schemars::Schema) {
    move |schema| drop(schema.insert("required".to_owned(), names.into()))
}

/// Checks the name of a slot such as `scsi0`, given each family and how many slots it has.
pub fn check_slot(name: &str, families: &[(&str, u32)]) -> Result<(), String> {
    let has = |(family, count): &(&str, u32)| (0..*count).any(|at| name == format!("{family}{at}"));
    if families.iter().any(has) {
        return Ok(());
    }
    let ranges =
        families.iter().map(|(family, count)| format!("{family}0 to {family}{}", count - 1));
    Err(format!("must be one of {}, not {name:?}", Vec::from_iter(ranges).join(", ")))
}

/// Checks the id of a file or volume. Empty text means none.
pub fn check_file_id(id: &str) -> Result<(), String> {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_.".contains(letter);
    let is_id = id.split_once(':').is_some_and(|(datastore, name)| {
        !datastore.is_empty() && datastore.chars().all(is_plain) && !name.is_empty()
    });
    match is_id || id.is_empty() {
        true => Ok(()),
        false => Err(format!("must be a file id such as \"local:iso/debian.iso\", not {id:?}")),
    }
}

/// Proxmox writes a card's model and address as one field, such as `virtio=BC:24:11:00:00:01`.
pub fn parse_vm_card(text: &str) -> Properties {
    let mut card = Properties::parse("model", text);
    let is_model = |key: &&str| {
        *key != "macaddr" && card.text(key).is_some_and(|value| value.matches(':').count() == 5)
    };
    let model = card.keys().find(is_model).map(str::to_owned);
    if let Some(model) = model {
        let address = card.text(&model).unwrap_or_default().to_owned();
        card.remove(&model).set("model", &model).set("macaddr", &address);
    }
    card
}

pub fn check_mac(address: &str) -> Result<(), String> {
    let is_octet = |part: &str| part.len() == 2 && part.chars().all(|c| c.is_ascii_hexdigit());
    match address.is_empty()
        || (address.split(':').count() == 6 && address.split(':').all(is_octet))
    {
        true => Ok(()),
        false => {
            Err(format!("must be a MAC address such as \"BC:24:11:00:00:01\", not {address:?}"))
        }
    }
}

pub fn same_mac(ours: &Value, theirs: &Value) -> bool {
    ours.as_str()
        .zip(theirs.as_str())
        .is_some_and(|(ours, theirs)| ours.eq_ignore_ascii_case(theirs))
}

/// Leaves out a block that holds only defaults, unless `prior` has it.
pub fn hide_default<T: Default + PartialEq>(block: &mut Option<T>, prior: &Option<T>) {
    block.take_if(|block| prior.is_none() && *block == T::default());
}

pub fn check_guest_id(id: &Value) -> Result<(), String> {
    match id.as_i64() {
        // Old configurations say -1 for "any".
        Some(-1 | 100..=999_999_999) => Ok(()),
        _ => Err("must be from 100 to 999999999".to_owned()),
    }
}
