//! Proxmox's named formats for strings.

use std::net::{Ipv4Addr, Ipv6Addr};

use ipnet::{Ipv4Net, Ipv6Net};
use serde::{Serialize, Serializer};

#[derive(Clone, Copy)]
pub struct Format {
    name: &'static str,
    validator: Validator,
    pub is_list: bool,
}

#[derive(Clone, Copy)]
enum Validator {
    /// A predicate, and the error message in which `{}` stands for the value.
    Predicate(fn(&str) -> bool, &'static str),
    Function(fn(&str) -> Result<(), String>),
}

pub const CONFIG_ID: Format =
    Format::new("pve-configid", is_config_id, "invalid configuration ID '{}'");
pub const HA_NODE: Format =
    Format::new("pve-ha-node", is_ha_node, "value does not look like a valid ha node");
pub const HA_RESOURCE_ID: Format = Format::new(
    "pve-ha-resource-id",
    is_ha_resource_id,
    "value does not look like a valid ha resource id",
);
pub const HA_RESOURCE_OR_VM_ID: Format = Format::new(
    "pve-ha-resource-or-vm-id",
    |text| is_digits(text) || is_ha_resource_id(text),
    "value does not look like a valid ha resource id",
);
pub const NODE: Format = Format::new(
    "pve-node",
    |text| is_ha_node(text) && !text.contains(':'),
    "value does not look like a valid node name",
);
pub const VM_ID: Format = Format::new(
    "pve-vmid",
    |text| is_digits(text) && (3..=9).contains(&text.len()) && !text.starts_with('0'),
    "value does not look like a valid VM ID",
);
pub const STORAGE_ID: Format = Format::new(
    "pve-storage-id",
    |text| is_name(text, "-_."),
    "storage ID '{}' contains illegal characters",
);
pub const POOL_ID: Format = Format::new(
    "pve-poolid",
    |text| text.split('/').all(|level| is_made_of(level, ".-_")),
    "pool name '{}' contains invalid characters",
);
pub const DNS_NAME: Format = Format::new(
    "dns-name",
    |text| text.split('.').all(|label| is_made_of(label, "-") && label.trim_matches('-') == label),
    "value does not look like a valid DNS name",
);
pub const TAG: Format = Format::new(
    "pve-tag",
    |text| is_made_of(text, "_-+.") && !text.starts_with(['-', '+', '.']),
    "invalid characters in tag",
);
pub const MAC_ADDRESS: Format = Format::new(
    "mac-addr",
    |text| {
        let is_octet = |part: &str| part.len() == 2 && u8::from_str_radix(part, 16).is_ok();
        let is_unicast = text.get(1..2).is_some_and(|digit| "02468aceACE".contains(digit));
        is_unicast && text.split(':').count() == 6 && text.split(':').all(is_octet)
    },
    "value does not look like a valid unicast MAC address",
);
pub const VOLUME: Format = Format::new(
    "pve-volume-id",
    |text| text.split_once(':').is_some_and(|(_, name)| !name.is_empty()),
    "unable to parse volume ID '{}'",
);
pub const DISK_SIZE: Format = Format::new(
    "disk-size",
    |text| super::properties::parse_size(text).is_some(),
    "value does not look like a valid disk size",
);
pub const REALM: Format =
    Format::new("pve-realm", |text| is_name(text, ".-_"), "value does not look like a valid realm");
/// Checks the shape of a privilege's name only: which ones exist depends on the release.
pub const PRIVILEGE: Format =
    Format::new("pve-priv", |text| is_name(text, "."), "invalid privilege '{}'");
pub const GATEWAY_4: Format = Format::new(
    "ipv4",
    |text| text.parse::<Ipv4Addr>().is_ok(),
    "value does not look like a valid IPv4 address",
);
pub const GATEWAY_6: Format = Format::new(
    "ipv6",
    |text| text.parse::<Ipv6Addr>().is_ok(),
    "value does not look like a valid IPv6 address",
);
pub const ADDRESS_4: Format = Format::new(
    "pve-ipv4-config",
    |text| matches!(text, "dhcp" | "manual") || text.parse::<Ipv4Net>().is_ok(),
    "value does not look like a valid ipv4 network configuration",
);
pub const ADDRESS_6: Format = Format::new(
    "pve-ipv6-config",
    |text| matches!(text, "auto" | "dhcp" | "manual") || text.parse::<Ipv6Net>().is_ok(),
    "value does not look like a valid ipv6 network configuration",
);

impl Format {
    pub const fn new(
        name: &'static str,
        accepts: fn(&str) -> bool,
        complaint: &'static str,
    ) -> Format {
        Format { name, validator: Validator::Predicate(accepts, complaint), is_list: false }
    }

    /// A format whose error message is returned by `validate`.
    pub const fn with_validator(
        name: &'static str,
        validate: fn(&str) -> Result<(), String>,
    ) -> Format {
        Format { name, validator: Validator::Function(validate), is_list: false }
    }

    /// A format that the sandbox knows only by name.
    pub const fn unchecked(name: &'static str) -> Format {
        Format::new(name, |_| true, "")
    }

    /// A list of values of this format.
    pub const fn list(self) -> Format {
        Format { is_list: true, ..self }
    }

    pub fn complaint(&self, text: &str) -> Option<String> {
        let items = if self.is_list { split_list(text).collect() } else { vec![text] };
        items.into_iter().find_map(|item| match self.validator {
            Validator::Predicate(accepts, message) => {
                (!accepts(item)).then(|| message.replace("{}", item))
            }
            Validator::Function(validate) => validate(item).err(),
        })
    }
}

impl Serialize for Format {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let suffix = if self.is_list { "-list" } else { "" };
        serializer.serialize_str(&format!("{}{suffix}", self.name))
    }
}

pub fn split_list(list: &str) -> impl Iterator<Item = &str> {
    list.split(|c: char| matches!(c, ',' | ';' | '\0') || c.is_whitespace())
        .filter(|item| !item.is_empty())
}

pub fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// One or more letters, digits or `punctuation`.
pub fn is_made_of(text: &str, punctuation: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
}

/// A letter, then one or more letters, digits or `punctuation`.
fn is_name(text: &str, punctuation: &str) -> bool {
    text.len() > 1
        && text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
}

fn is_config_id(text: &str) -> bool {
    is_name(text, "_-")
}

/// `TYPE:NAME`. Whether there is such a type is checked later, with another message.
fn is_ha_resource_id(text: &str) -> bool {
    text.split_once(':').is_some_and(|(kind, name)| {
        !kind.is_empty()
            && kind.bytes().all(|byte| byte.is_ascii_lowercase())
            && !name.is_empty()
            && !name.contains(char::is_whitespace)
    })
}

/// `NODE` or `NODE:PRIORITY`.
fn is_ha_node(text: &str) -> bool {
    let (node, priority) = text.split_once(':').unwrap_or((text, "0"));
    is_digits(priority)
        && !node.is_empty()
        && node.trim_matches('-') == node
        && node.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
}
