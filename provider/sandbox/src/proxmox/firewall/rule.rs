//! What a rule may say.

use super::{
    File, Scope,
    addresses::{ADDRESS_SPEC, alias_name, get_ip_version},
    name_param,
    names::{ICMP_TYPES, ICMPV6_TYPES, MACROS, contains_name},
    options::LOG_LEVELS,
    ports::{DESTINATION_PORTS, ICMP_TYPE, PROTOCOL, SOURCE_PORTS},
    settle_comment,
};
use crate::proxmox::{
    error::{Error, Result},
    network::INTERFACE,
    schema::{Param, Params, Scalar},
};

const PROTOCOLS_WITH_PORTS: [&str; 10] =
    ["tcp", "6", "udp", "17", "udplite", "136", "dccp", "33", "sctp", "132"];

/// `required` marks the two that a new rule needs.
pub fn params(required: fn(Param) -> Param) -> Vec<Param> {
    vec![
        required(Param::choice("type", &["in", "out", "forward", "group"])),
        required(name_param("action", 20)),
        Param::formatted("source", ADDRESS_SPEC).max_length(512),
        Param::formatted("dest", ADDRESS_SPEC).max_length(512),
        Param::formatted("proto", PROTOCOL),
        Param::formatted("sport", SOURCE_PORTS),
        Param::formatted("dport", DESTINATION_PORTS),
        Param::formatted("icmp-type", ICMP_TYPE),
        Param::string("macro").max_length(128),
        Param::formatted("iface", INTERFACE).min_length(2).max_length(20),
        Param::choice("log", LOG_LEVELS),
        Param::string("comment"),
        Param::integer("enable").minimum(0),
    ]
}

/// The list that a rule is in, and the files in which its references are looked up.
pub struct Surroundings<'a> {
    pub scope: &'a Scope,
    pub is_in_group: bool,
    pub files: [&'a File; 2],
}

/// Checks a rule, and returns it as it reads once the file has been written.
pub fn settled(mut rule: Params, around: &Surroundings) -> Result<Params> {
    rule.0
        .retain(|_, value| !matches!(value, Scalar::Text(text) if text.is_empty() || text == "-"));
    if let Some((name, complaint)) = complaint(&rule, around) {
        return Err(Error::parameter(name, complaint));
    }
    settle_comment(&mut rule)?;
    if let Some(name) = rule.text("macro").and_then(find_macro) {
        rule.set("macro", name);
    }
    let enabled = rule.flag("enable").unwrap_or_default();
    rule.0.insert("enable".to_owned(), Scalar::Number(enabled.into()));
    if rule.text("type") == Some("group") {
        rule.0.retain(|key, _| ["type", "action", "iface", "comment", "enable"].contains(&&**key));
    }
    Ok(rule)
}

fn find_macro(name: &str) -> Option<&'static str> {
    MACROS.split(' ').find(|known| known.eq_ignore_ascii_case(name))
}

/// The IP version that each of the rule's options implies, in the order of Proxmox's checks.
pub fn get_ip_versions(rule: &Params, around: &Surroundings) -> Vec<(&'static str, i64)> {
    let of_protocol = match rule.text("proto") {
        Some("icmp") => Some(("proto", 4)),
        Some("icmpv6" | "ipv6-icmp") => Some(("proto", 6)),
        _ => None,
    };
    let of_alias = |reference: &str| {
        let name = alias_name(reference)?.to_lowercase();
        let mut files = around.files.iter().skip(usize::from(reference.starts_with("dc/")));
        files.find_map(|file| file.aliases.get(&name))?.number("ipversion")
    };
    let of_addresses = ["source", "dest"].into_iter().filter_map(|key| {
        let addresses = rule.text(key)?;
        Some((key, get_ip_version(addresses).or_else(|| of_alias(addresses))?))
    });
    of_protocol.into_iter().chain(of_addresses).collect()
}

fn check_icmp_type(rule: &Params) -> Option<(&'static str, String)> {
    let icmp_type = rule.text("icmp-type")?;
    let protocol = rule.text("proto").unwrap_or_default();
    let valid_types = match protocol {
        "icmp" => ICMP_TYPES,
        "icmpv6" | "ipv6-icmp" => ICMPV6_TYPES,
        _ => {
            return Some(("proto", "missing property - 'icmp-type' requires this property".into()));
        }
    };
    if rule.text("dport").is_some() {
        return Some(("icmp-type", "'icmp-type' cannot be specified together with 'dport'".into()));
    }
    let message = format!("invalid icmp-type '{icmp_type}' for proto '{protocol}'");
    (!contains_name(valid_types, icmp_type)).then_some(("icmp-type", message))
}

/// The first invalid option of `rule`, with its error message.
pub fn complaint(rule: &Params, around: &Surroundings) -> Option<(&'static str, String)> {
    let [kind, action] = ["type", "action"].map(|key| rule.text(key).unwrap_or_default());
    let is_of_guest = matches!(around.scope, Scope::Guest(_));
    if (kind == "forward" && is_of_guest) || (kind == "group" && around.is_in_group) {
        let list = if is_of_guest { "vm" } else { "group" };
        return Some(("type", format!("invalid rule type '{kind}' for rule_env '{list}'")));
    }
    if (kind, action) == ("forward", "REJECT") {
        return Some(("action", "cannot define REJECT rules on forward chain".to_owned()));
    }
    if kind != "group" && !["ACCEPT", "DROP", "REJECT"].contains(&action) {
        return Some(("action", format!("unknown action '{action}'")));
    }
    if let Some(interface) = rule.text("iface") {
        if around.is_in_group {
            return Some(("type", "parameter -i not allowed for this rule type".to_owned()));
        }
        if is_of_guest && interface.strip_prefix("net").is_none_or(|n| n.parse::<u32>().is_err()) {
            return Some(("iface", r"value does not match the regex pattern 'net\d+'".to_owned()));
        }
    }
    if let Some(name) = rule.text("macro").filter(|name| find_macro(name).is_none()) {
        return Some(("macro", format!("unknown macro '{name}'")));
    }
    if let Some(error) = check_icmp_type(rule) {
        return Some(error);
    }
    for ports in ["dport", "sport"].into_iter().filter(|key| rule.text(key).is_some()) {
        let Some(protocol) = rule.text("proto") else {
            return Some(("proto", format!("missing property - '{ports}' requires this property")));
        };
        let is_icmp_type = ports == "dport" && protocol.contains("icmp");
        if !PROTOCOLS_WITH_PORTS.contains(&protocol) && !is_icmp_type {
            return Some((ports, format!("protocol '{protocol}' does not support ports")));
        }
    }
    let versions = get_ip_versions(rule, around);
    if let Some((key, _)) = versions.iter().find(|(_, version)| *version != versions[0].1) {
        return Some((key, "detected mixed ipv4/ipv6 addresses in rule".to_owned()));
    }
    ["source", "dest"].into_iter().find_map(|key| Some((key, dangling(rule.text(key)?, around)?)))
}

fn dangling(addresses: &str, around: &Surroundings) -> Option<String> {
    if let Some(reference) = addresses.strip_prefix('+') {
        let name = alias_name(reference).unwrap_or(reference);
        let exists = around.files.iter().any(|file| file.ipsets.contains_key(name));
        return (!exists).then(|| format!("no such ipset '{name}'"));
    }
    let name = alias_name(addresses)?.to_lowercase();
    let exists = around.files.iter().any(|file| file.aliases.contains_key(&name));
    (!exists).then(|| format!("no such alias '{addresses}'"))
}
