//! A new server, with its ports and volumes.

use std::time::SystemTime;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use super::{Interface, Server, attachments, flavor, scheduler};
use crate::openstack::{
    cinder,
    fixtures::{GROUP, GROUP_ID, IMAGE_ID, NETWORK_ID, ZONE, allocate_address},
    state::{State, Status, new_id},
    wire::{
        Answer, Error, Request, Result, as_text, invalid, items, none_of, only_fields,
        optional_text, refuse, required, text_map, texts,
    },
};

/// Each with the microversion that brought it.
const FIELDS: [(&str, u32); 18] = [
    ("name", 0),
    ("imageRef", 0),
    ("flavorRef", 0),
    ("adminPass", 0),
    ("metadata", 0),
    ("networks", 0),
    ("personality", 0),
    ("availability_zone", 0),
    ("block_device_mapping_v2", 0),
    ("config_drive", 0),
    ("key_name", 0),
    ("security_groups", 0),
    ("user_data", 0),
    ("min_count", 0),
    ("max_count", 0),
    ("description", 19),
    ("tags", 52),
    ("hypervisor_hostname", 74),
];

pub fn create(state: &mut State, request: &Request) -> Result<Answer> {
    let fields = required(&request.body, "server")?;
    check(fields, request.version)?;
    let hints = request.body.get("os:scheduler_hints");
    let hints = hints.unwrap_or(&request.body["OS-SCH-HNT:scheduler_hints"]);
    let host = scheduler::choose_host(state, hints)?;
    let id = new_id();
    let mut server = Server {
        status: request.task("BUILD", if host.is_some() { "ACTIVE" } else { "ERROR" }),
        name: as_text(required(fields, "name")?),
        flavor_id: known_flavor(required(fields, "flavorRef")?)?,
        image_id: optional_text(&fields["imageRef"]).map(known_image).transpose()?,
        host: host.map(str::to_owned),
        group_id: optional_text(&hints["group"]),
        interfaces: Vec::new(),
        is_in_default_group: true,
        metadata: text_map(&fields["metadata"])?,
        tags: texts(&fields["tags"]).into_iter().collect(),
        config_drive: fields["config_drive"] == true,
        before_resize: String::new(),
        rebuilds: Vec::new(),
        created: SystemTime::now(),
        id: id.clone(),
    };
    let devices = items(&fields["block_device_mapping_v2"]);
    if server.image_id.is_none() && !devices.iter().any(|it| as_text(&it["boot_index"]) == "0") {
        refuse!(400, "Missing imageRef attribute");
    }
    let addresses = wanted_addresses(&fields["networks"], request.version)?;
    if host.is_some() {
        for address in addresses {
            server.interfaces.push(interface(state, &id, address)?);
        }
        for device in devices.iter().filter(|device| device["destination_type"] == "volume") {
            attach_device(state, request, &server, device)?;
        }
    }
    state.servers.push(server);
    let password = optional_text(&fields["adminPass"]).unwrap_or_else(|| new_id()[24..].to_owned());
    Ok(Answer::new(202, json!({ "server": { "id": id, "links": [], "adminPass": password } })))
}

fn check(fields: &Value, version: u32) -> Result<()> {
    only_fields(fields, &FIELDS, version)?;
    none_of(fields, &["min_count", "max_count", "description"])?;
    if version >= 57 && fields.get("personality").is_some() {
        return Err(invalid("server", "Additional properties are not allowed ('personality')"));
    }
    if fields["user_data"].as_str().is_some_and(|text| BASE64_STANDARD.decode(text).is_err()) {
        return Err(invalid("user_data", "It is not a 'base64'"));
    }
    if optional_text(&fields["key_name"]).is_some() {
        return Err(Error::not_simulated("A key pair"));
    }
    let zone = as_text(&fields["availability_zone"]);
    if zone.contains(':') || fields["hypervisor_hostname"].is_string() {
        refuse!(403, "Policy doesn't allow a plain user to choose the host.");
    }
    if !zone.is_empty() && zone != ZONE {
        refuse!(400, "The requested availability zone is not available");
    }
    let mut groups = items(&fields["security_groups"]).iter().map(|group| as_text(&group["name"]));
    match groups.find(|name| name != GROUP && name != GROUP_ID) {
        Some(name) => refuse!(400, "Security group {name} not found."),
        None => Ok(()),
    }
}

pub fn known_flavor(reference: &Value) -> Result<String> {
    let id = as_text(reference);
    match flavor(&id) {
        Some(_) => Ok(id),
        None => refuse!(400, "Flavor {id} could not be found."),
    }
}

pub fn known_image(id: String) -> Result<String> {
    if id != IMAGE_ID {
        refuse!(400, "Can not find requested image");
    }
    Ok(id)
}

/// For each port to make, the address that it asks for.
fn wanted_addresses(networks: &Value, version: u32) -> Result<Vec<Option<&str>>> {
    match (networks, version) {
        (Value::Null, 37..) => Err(invalid("server", "'networks' is a required property")),
        (Value::String(mode), 37..) if mode == "none" => Ok(Vec::new()),
        (Value::String(mode), 37..) if mode == "auto" => Ok(vec![None]),
        (Value::String(_), _) => Err(invalid("networks", "It is not of type 'array'")),
        _ if items(networks).is_empty() => Ok(vec![None]),
        _ => items(networks).iter().map(wanted_address).collect(),
    }
}

fn wanted_address(network: &Value) -> Result<Option<&str>> {
    only_fields(network, &[("uuid", 0), ("port", 0), ("fixed_ip", 0)], 0)?;
    if let Some(port) = optional_text(&network["port"]) {
        refuse!(400, "Port id {port} could not be found.");
    }
    if network["uuid"] != NETWORK_ID {
        refuse!(400, "Network {} could not be found.", as_text(&network["uuid"]));
    }
    Ok(network["fixed_ip"].as_str())
}

fn interface(state: &mut State, server_id: &str, address: Option<&str>) -> Result<Interface> {
    let port_id = new_id();
    let mac = format!("fa:16:3e:{}:{}:{}", &port_id[..2], &port_id[2..4], &port_id[4..6]);
    Ok(Interface { address: allocate_address(state, server_id, address)?, port_id, mac })
}

fn attach_device(
    state: &mut State,
    request: &Request,
    server: &Server,
    device: &Value,
) -> Result<()> {
    if request.version < 67 && device.get("volume_type").is_some() {
        return Err(invalid("0", "Additional properties are not allowed ('volume_type')"));
    }
    let volume_id = match as_text(&device["source_type"]).as_str() {
        "volume" => as_text(&device["uuid"]),
        "image" | "blank" => {
            let order = json!({ "volume": {
                "name": "", "size": required(device, "volume_size")?,
                "imageRef": device["uuid"], "volume_type": device["volume_type"],
            } });
            let volume = cinder::create(state, request, &order);
            let volume = volume.map_err(|error| Error::new(400, error.message))?;
            volume.status = Status::at_rest("available");
            volume.id.clone()
        }
        other => return Err(Error::not_simulated(&format!("A block device from '{other}'"))),
    };
    let is_deleted_with_server = device["delete_on_termination"] == true;
    attachments::attach(state, server, &volume_id, is_deleted_with_server).map_err(|error| {
        Error::new(400, format!("Block Device Mapping is Invalid: {}", error.message))
    })
}
