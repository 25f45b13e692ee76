//! Finds a server a host, with the group, same-host, different-host and JSON filters.

use serde_json::{Value, json};

use super::{Server, flavor, groups};
use crate::openstack::{
    json_filter,
    state::{State, is_uuid},
    wire::{Error, Result, invalid, optional_text, texts},
};

const HOSTS: [&str; 3] = ["node-1", "node-2", "node-3"];
const MEMORY_MB: i64 = 800_000;
const DISK_GB: i64 = 600_000;
const VCPUS: i64 = 1_000;

/// The emptiest host that passes. As in Nova, hints that no filter knows are ignored.
pub fn choose_host(state: &State, hints: &Value) -> Result<Option<&'static str>> {
    let (same, different) = (texts(&hints["same_host"]), texts(&hints["different_host"]));
    let group_id = optional_text(&hints["group"]);
    if !same.iter().chain(&different).chain(&group_id).all(|id| is_uuid(id)) {
        return Err(invalid("os:scheduler_hints", "An id must be a uuid"));
    }
    let group = group_id.as_ref().map(|id| groups::find(state, id)).transpose();
    let group = group.map_err(|error| Error::new(400, error.message))?.unwrap_or(&Value::Null);
    let is_member = |server: &&Server| group_id.is_some() && server.group_id == group_id;
    let on = |host| state.servers.iter().filter(move |it| it.host.as_deref() == Some(host));
    let passes = |host: &&'static str| {
        let holds_any = |ids: &[String]| on(host).any(|server| ids.contains(&server.id));
        let members = on(host).filter(is_member).count() as u64;
        let suits_group = match group["policy"].as_str() {
            Some("affinity") => {
                members > 0 || HOSTS.into_iter().flat_map(on).filter(is_member).count() == 0
            }
            Some("anti-affinity") => {
                members < group["rules"]["max_server_per_host"].as_u64().unwrap_or(1)
            }
            _ => true,
        };
        let query = optional_text(&hints["query"]);
        let facts = facts(host, on(host));
        suits_group
            && (same.is_empty() || holds_any(&same))
            && !holds_any(&different)
            && query.is_none_or(|query| json_filter::passes(&query, &facts) == Some(true))
    };
    Ok(HOSTS.into_iter().filter(passes).min_by_key(|host| on(host).count()))
}

/// The variables of a query.
fn facts<'a>(host: &str, servers: impl Iterator<Item = &'a Server>) -> Value {
    let flavors: Vec<_> = servers.filter_map(|server| flavor(&server.flavor_id)).collect();
    let used = |field: &str| flavors.iter().filter_map(|it| it[field].as_i64()).sum::<i64>();
    json!({
        "host": host, "hypervisor_hostname": host, "nodename": host,
        "total_usable_ram_mb": MEMORY_MB, "free_ram_mb": MEMORY_MB - used("ram"),
        "total_usable_disk_gb": DISK_GB, "free_disk_mb": (DISK_GB - used("disk")) * 1024,
        "vcpus_total": VCPUS, "vcpus_used": used("vcpus"), "num_instances": flavors.len(),
    })
}
