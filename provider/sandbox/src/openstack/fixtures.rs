//! What the project starts with and cannot change: Glance's one image, and Neutron's one network
//! with its subnet and security group.

use std::net::Ipv4Addr;

use serde_json::{Value, json};

use super::{
    keystone::PROJECT_ID,
    state::State,
    wire::{Answer, Error, Request, Result, refuse},
};

pub const IMAGE_ID: &str = "5a9d0b0c-0000-4000-8000-000000000001";
pub const NETWORK_ID: &str = "5a9d0b0c-0000-4000-8000-000000000002";
pub const SUBNET_ID: &str = "5a9d0b0c-0000-4000-8000-000000000003";
pub const GROUP_ID: &str = "5a9d0b0c-0000-4000-8000-000000000004";
pub const IMAGE: &str = "blank";
pub const NETWORK: &str = "private";
pub const GROUP: &str = "default";
pub const ZONE: &str = "nova";
const MADE: &str = "2026-01-01T00:00:00Z";

pub fn read(request: &Request) -> Result<Answer> {
    let (plural, id) = match request.path[..] {
        [plural] => (plural, None),
        [plural, id] => (plural, Some(id)),
        _ => return Err(request.not_simulated()),
    };
    let (singular, object) = match (request.service, plural) {
        ("image", "images") => ("image", image()),
        ("network", "networks") => ("network", network()),
        ("network", "subnets") => ("subnet", subnet()),
        ("network", "security-groups") => ("security_group", security_group()),
        _ => return Err(request.not_simulated()),
    };
    match id {
        Some(id) if object["id"] != id => refuse!(404, "No {singular} found with ID {id}"),
        Some(_) if singular == "image" => Ok(Answer::ok(object)),
        Some(_) => Ok(Answer::ok(json!({ singular: object }))),
        None => {
            let fields = object.as_object().into_iter().flat_map(|fields| fields.keys());
            let filters: Vec<_> = fields.map(String::as_str).collect();
            let found = request.filtered(vec![object.clone()], &filters, &["sort", "fields"])?;
            Ok(Answer::ok(json!({ format!("{singular}s"): found })))
        }
    }
}

/// Gives `owner` the address that it asks for, or the first free one.
pub fn allocate_address(state: &mut State, owner: &str, asked: Option<&str>) -> Result<String> {
    let last_byte = match asked {
        None => (3..255).find(|byte| !state.addresses.contains_key(byte)),
        Some(text) => match text.parse::<Ipv4Addr>().map(|address| address.octets()) {
            Ok([10, 0, 0, byte @ 2..=254]) if !state.addresses.contains_key(&byte) => Some(byte),
            Ok([10, 0, 0, _]) => refuse!(400, "Fixed IP address {text} is already in use."),
            _ => {
                refuse!(400, "Fixed IP {text} is not a valid ip address for network {NETWORK_ID}.")
            }
        },
    };
    let exhausted = || Error::new(400, format!("No more IP addresses on network {NETWORK_ID}."));
    let last_byte = last_byte.ok_or_else(exhausted)?;
    state.addresses.insert(last_byte, owner.to_owned());
    Ok(format!("10.0.0.{last_byte}"))
}

pub fn release_addresses(state: &mut State, owner: &str) {
    state.addresses.retain(|_, holder| holder != owner);
}

fn image() -> Value {
    json!({
        "id": IMAGE_ID, "name": IMAGE, "status": "active", "visibility": "public",
        "container_format": "bare", "disk_format": "raw", "min_disk": 0, "min_ram": 0,
        "protected": false, "os_hidden": false, "owner": PROJECT_ID, "tags": [],
        "size": 1_048_576, "virtual_size": 1_048_576,
        "checksum": "b6d81b360a5672d80c27430f39153e2c",
        "created_at": MADE, "updated_at": MADE,
        "self": format!("/v2/images/{IMAGE_ID}"),
        "file": format!("/v2/images/{IMAGE_ID}/file"),
        "schema": "/v2/schemas/image",
    })
}

fn in_project(mut object: Value) -> Value {
    let shared = json!({
        "project_id": PROJECT_ID, "tenant_id": PROJECT_ID, "description": "", "tags": [],
        "created_at": MADE, "updated_at": MADE, "revision_number": 1,
    });
    for (name, value) in shared.as_object().into_iter().flatten() {
        object[name] = value.clone();
    }
    object
}

fn network() -> Value {
    in_project(json!({
        "id": NETWORK_ID, "name": NETWORK, "status": "ACTIVE", "admin_state_up": true,
        "shared": false, "router:external": false, "mtu": 1500, "subnets": [SUBNET_ID],
        "port_security_enabled": true, "availability_zone_hints": [],
    }))
}

fn subnet() -> Value {
    in_project(json!({
        "id": SUBNET_ID, "name": NETWORK, "network_id": NETWORK_ID, "ip_version": 4,
        "cidr": "10.0.0.0/24", "gateway_ip": "10.0.0.1", "enable_dhcp": true,
        "allocation_pools": [{ "start": "10.0.0.2", "end": "10.0.0.254" }],
        "dns_nameservers": [], "host_routes": [], "service_types": [],
    }))
}

fn security_group() -> Value {
    in_project(json!({
        "id": GROUP_ID, "name": GROUP, "stateful": true, "security_group_rules": [],
    }))
}
