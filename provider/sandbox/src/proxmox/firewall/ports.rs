//! The formats of a rule's protocol, ports and ICMP type.

use super::names::{ICMP_TYPES, ICMPV6_TYPES, PROTOCOLS, SERVICES, contains_name};
use crate::proxmox::format::{Format, is_digits};

pub const PROTOCOL: Format = Format::new(
    "pve-fw-protocol-spec",
    |text| text.is_empty() || contains_name(PROTOCOLS, text),
    "unknown protocol '{}'",
);
pub const SOURCE_PORTS: Format =
    Format::with_validator("pve-fw-sport-spec", |text| validate_ports(text, false));
pub const DESTINATION_PORTS: Format =
    Format::with_validator("pve-fw-dport-spec", |text| validate_ports(text, true));
pub const ICMP_TYPE: Format = Format::new(
    "pve-fw-icmp-type-spec",
    |text| text.is_empty() || is_icmp_type(text),
    "invalid icmp-type value '{}'",
);

/// The limit of iptables' `multiport` match, in which a range counts as two.
const MAX_PORT_NUMBERS: usize = 15;

fn is_icmp_type(name: &str) -> bool {
    contains_name(ICMP_TYPES, name) || contains_name(ICMPV6_TYPES, name)
}

fn validate_ports(text: &str, allows_icmp_types: bool) -> Result<(), String> {
    let parse_port = |port: &str| port.parse::<u16>().map_err(|_| format!("invalid port '{port}'"));
    let mut number_count = 0;
    for item in text.split(',').filter(|_| !text.is_empty()) {
        match item.split_once(':') {
            Some((first, last)) if is_digits(first) && is_digits(last) => {
                number_count += 2;
                if parse_port(first)? > parse_port(last)? {
                    return Err(format!(
                        "backwards range '{item}' not allowed, did you mean '{last}:{first}'?"
                    ));
                }
            }
            _ if is_digits(item) => number_count += parse_port(item).map(|_| 1)?,
            _ if contains_name(SERVICES, item) || (allows_icmp_types && is_icmp_type(item)) => {}
            _ => return Err(format!("invalid port '{item}'")),
        }
    }
    if number_count > MAX_PORT_NUMBERS {
        return Err(format!("too many entries in port list (> {MAX_PORT_NUMBERS} numbers)"));
    }
    Ok(())
}
