//! Where a server may run: its scheduler hints and its zone.

use std::collections::BTreeMap;
use std::net::IpAddr;

use crate::hints::{Hints, is_query, is_uuid};
use crate::prelude::*;

/// The facts about a host that are numbers. Nova's JsonFilter fails on comparing one to a string.
const NUMERIC_VARIABLES: [&str; 14] = [
    "$free_ram_mb",
    "$free_disk_mb",
    "$total_usable_ram_mb",
    "$total_usable_disk_gb",
    "$disk_mb_used",
    "$vcpus_total",
    "$vcpus_used",
    "$num_instances",
    "$num_io_ops",
    "$failed_builds",
    "$hypervisor_version",
    "$ram_allocation_ratio",
    "$cpu_allocation_ratio",
    "$disk_allocation_ratio",
];

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct SchedulerHint {
    /// Id of the server group to join.
    #[schemars(transform = replaces, transform = check(is_uuid))]
    group: Option<String>,
    /// Ids of servers whose hosts it must avoid.
    #[serde(default)]
    #[schemars(transform = replaces, transform = each(check(is_uuid)))]
    different_host: Vec<String>,
    /// Ids of servers whose host it must share.
    #[serde(default)]
    #[schemars(transform = replaces, transform = each(check(is_uuid)))]
    same_host: Vec<String>,
    /// A JsonFilter query that the host must pass: its parts, as in `[">=", "$free_ram_mb",
    /// "1024"]`, or one element that holds it all as JSON.
    #[serde(default)]
    #[schemars(transform = replaces, transform = check_value(is_fit_query))]
    query: Vec<String>,
    /// Cell to place it in.
    #[schemars(transform = replaces)]
    target_cell: Option<String>,
    /// Cells to avoid.
    #[serde(default)]
    #[schemars(transform = replaces)]
    different_cell: Vec<String>,
    /// Subnet that the host's address must be in, as in `10.0.0.5/24`.
    #[schemars(transform = replaces, transform = check(is_host_subnet))]
    build_near_host_ip: Option<String>,
    /// Hints for other filters, sent as they are.
    #[serde(default)]
    #[schemars(transform = replaces)]
    additional_properties: BTreeMap<String, String>,
}

pub fn add_hints(request: &mut Json, blocks: &[SchedulerHint]) -> Result<()> {
    let mut hints = Hints::default();
    for block in blocks {
        hints.set("group", block.group.as_deref())?;
        hints.extend("different_host", &block.different_host);
        hints.extend("same_host", &block.same_host);
        hints.require(query_text(&block.query));
        hints.set("target_cell", block.target_cell.as_deref())?;
        hints.extend("different_cell", &block.different_cell);
        if let Some(subnet) = &block.build_near_host_ip {
            let (address, prefix) = subnet.split_at(subnet.find('/').unwrap_or(subnet.len()));
            hints.set("build_near_host_ip", Some(address))?;
            hints.set("cidr", Some(prefix).filter(|prefix| !prefix.is_empty()))?;
        }
    }
    let additional = blocks.iter().map(|block| &block.additional_properties);
    hints.add_to(request, "os:scheduler_hints", additional);
    Ok(())
}

fn query_text(parts: &[String]) -> Option<String> {
    if let [] | [_] = parts {
        return parts.first().cloned();
    }
    let is_numeric = parts.iter().any(|part| NUMERIC_VARIABLES.contains(&part.as_str()));
    let typed = |part: &String| match serde_json::from_str(part) {
        Ok(inner @ Json::Array(_)) => inner,
        Ok(number @ Json::Number(_)) if is_numeric => number,
        _ => json!(part),
    };
    Some(parts.iter().map(typed).collect::<Json>().to_string())
}

fn is_fit_query(query: &Value) -> Result<(), String> {
    match query.items() {
        [whole] => whole.as_str().map_or(Ok(()), is_query),
        [operator, _] if operator.as_str().is_some_and(|operator| operator != "not") => {
            Err("must have an operator and at least two operands".to_owned())
        }
        _ => Ok(()),
    }
}

fn is_host_subnet(text: &str) -> Result<(), String> {
    match text.parse::<ipnet::IpNet>().is_ok() || text.parse::<IpAddr>().is_ok() {
        true => Ok(()),
        false => Err("must be an address with a prefix length, as in \"10.0.0.5/24\"".to_owned()),
    }
}

/// Nova takes `zone:host:node`, in which the zone may be empty, and reports only the zone.
pub fn same_zone(ours: &Value, theirs: &Value) -> bool {
    let [ours, theirs] = [ours, theirs].map(|it| it.as_str().and_then(|it| it.split(':').next()));
    ours.is_some() && (ours == theirs || ours == Some(""))
}

#[cfg(test)]
mod tests {
    use super::query_text;

    #[test]
    fn only_what_is_compared_to_a_number_is_sent_as_one() {
        let sent = |parts: &[&str]| {
            query_text(&parts.iter().map(|part| part.to_string()).collect::<Vec<_>>()).unwrap()
        };
        assert_eq!(sent(&[">=", "$free_ram_mb", "1024"]), r#"[">=","$free_ram_mb",1024]"#);
        assert_eq!(sent(&["=", "$host", "1024"]), r#"["=","$host","1024"]"#);
        assert_eq!(sent(&["not", r#"["=", "$host", "a"]"#]), r#"["not",["=","$host","a"]]"#);
        assert_eq!(sent(&[r#"["=", "$host", "a"]"#]), r#"["=", "$host", "a"]"#);
    }
}
