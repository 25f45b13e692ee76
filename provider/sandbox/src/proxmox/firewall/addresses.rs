//! The ways to write addresses in a firewall.

use std::net::IpAddr;

use ipnet::IpNet;

use crate::proxmox::format::{Format, is_made_of};

pub const IP_OR_CIDR: Format = Format::new(
    "IPorCIDR",
    |text| network(text).is_some(),
    "value does not look like a valid IP address or CIDR network",
);
pub const IP_OR_CIDR_OR_ALIAS: Format = Format::new(
    "IPorCIDRorAlias",
    |text| network(text).is_some() || alias_name(text).is_some(),
    "value does not look like a valid IP address or CIDR network",
);
pub const ADDRESS_SPEC: Format = Format::with_validator("pve-fw-addr-spec", validate_address_spec);

pub fn network(text: &str) -> Option<IpNet> {
    text.parse().ok().or_else(|| text.parse::<IpAddr>().ok().map(IpNet::from))
}

/// The name in a reference such as `dc/office`, if the text is one.
pub fn alias_name(text: &str) -> Option<&str> {
    let name = text.strip_prefix("dc/").or(text.strip_prefix("guest/")).unwrap_or(text);
    let starts_well = name.starts_with(|first: char| first.is_ascii_alphabetic());
    (starts_well && name.len() > 1 && is_made_of(name, "-_")).then_some(name)
}

/// A single address loses its prefix length.
pub fn as_stored(text: &str) -> &str {
    let single = if text.contains(':') { "/128" } else { "/32" };
    text.strip_suffix(single).unwrap_or(text)
}

/// 4 or 6 for a list or range of addresses, `None` for a reference to an alias or IP set.
pub fn get_ip_version(text: &str) -> Option<i64> {
    let first = network(text.split([',', '-']).next()?)?;
    Some(if first.addr().is_ipv4() { 4 } else { 6 })
}

fn validate_address_spec(text: &str) -> Result<(), String> {
    if !is_address_spec(text) {
        return Err(format!("invalid IP address: {text}"));
    }
    let version = get_ip_version(text);
    if version.is_some() && text.split([',', '-']).any(|part| get_ip_version(part) != version) {
        return Err(format!("detected mixed ipv4/ipv6 addresses in address list '{text}'"));
    }
    Ok(())
}

fn is_address_spec(text: &str) -> bool {
    let is_address = |text: &str| text.parse::<IpAddr>().is_ok();
    let is_range = text.split_once('-').is_some_and(|(a, b)| is_address(a) && is_address(b));
    // Unlike in an IP set, a network's host bits must be clear here.
    let is_network = |text| network(text).is_some_and(|it| it == it.trunc());
    text.is_empty()
        || text.starts_with('+')
        || alias_name(text).is_some()
        || is_range
        || text.split(',').all(is_network)
}
