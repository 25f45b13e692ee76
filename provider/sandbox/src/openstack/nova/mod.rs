//! Nova: servers on three hosts, with the flavors, groups and volume attachments that they need.

mod actions;
mod attachments;
mod boot;
mod flavors;
mod groups;
mod scheduler;

use std::{
    collections::{BTreeMap, BTreeSet},
    time::SystemTime,
};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    fixtures::{GROUP, NETWORK, NETWORK_ID, SUBNET_ID, ZONE, release_addresses},
    keystone::{PROJECT_ID, USER_ID},
    state::{State, Status},
    wire::{Answer, Error, Request, Result, as_text, refuse, required, text_map, texts, timestamp},
};
pub use flavors::flavor;

#[derive(Clone, Serialize, Deserialize)]
pub struct Server {
    pub status: Status,
    id: String,
    name: String,
    flavor_id: String,
    image_id: Option<String>,
    /// `None` if the scheduler found none.
    host: Option<String>,
    group_id: Option<String>,
    interfaces: Vec<Interface>,
    is_in_default_group: bool,
    metadata: BTreeMap<String, String>,
    tags: BTreeSet<String>,
    config_drive: bool,
    /// The status to return to when a resize is confirmed.
    before_resize: String,
    /// The request id of each rebuild.
    #[serde(default)]
    rebuilds: Vec<String>,
    created: SystemTime,
}

#[derive(Clone, Serialize, Deserialize)]
struct Interface {
    port_id: String,
    address: String,
    mac: String,
}

pub fn read(state: &State, request: &Request) -> Result<Answer> {
    let body = match request.path[..] {
        ["servers"] | ["servers", "detail"] => {
            // The real filter is a regular expression, of which callers use only the anchors.
            let name = request.param("name").unwrap_or_default().replace(['^', '$', '\\'], "");
            let servers = state.servers.iter().rev();
            let servers = servers.filter(|it| it.status.exists() && it.name.contains(&name));
            let servers = servers.map(|server| server.view(state, request.version)).collect();
            let mut servers = request.filtered(servers, &["status"], &["name"])?;
            if request.path.len() == 1 {
                servers
                    .iter_mut()
                    .for_each(|it| *it = json!({ "id": it["id"], "name": it["name"] }));
            }
            return request.page("servers", servers);
        }
        ["servers", id] => json!({ "server": find(state, id)?.view(state, request.version) }),
        ["servers", id, "metadata"] => json!({ "metadata": find(state, id)?.metadata }),
        ["servers", id, "tags"] if request.version >= 26 => {
            json!({ "tags": find(state, id)?.tags })
        }
        // Of a server's history, only the rebuilds are simulated.
        ["servers", id, "os-instance-actions"] => {
            let view = |request_id| json!({ "action": "rebuild", "instance_uuid": id, "request_id": request_id });
            let rebuilds = find(state, id)?.rebuilds.iter().rev().map(view);
            json!({ "instanceActions": rebuilds.collect::<Value>() })
        }
        ["servers", id, "os-interface"] => {
            let interfaces = find(state, id)?.interfaces.iter().map(Interface::view);
            json!({ "interfaceAttachments": interfaces.collect::<Value>() })
        }
        ["servers", id, "os-interface", port_id] => {
            let server = find(state, id)?;
            json!({ "interfaceAttachment": server.interfaces[server.position_of(port_id)?].view() })
        }
        ["servers", id, "os-volume_attachments", volume_id] => {
            attachments::show(state, find(state, id)?, volume_id)?
        }
        ["flavors", ..] => return flavors::read(request),
        ["os-server-groups", ..] => return groups::read(state, request),
        ["os-availability-zone"] => json!({ "availabilityZoneInfo": [
            { "zoneName": ZONE, "zoneState": { "available": true }, "hosts": null },
        ] }),
        _ => return Err(request.not_simulated()),
    };
    Ok(Answer::ok(body))
}

pub fn write(state: &mut State, request: &Request) -> Result<Answer> {
    match request.route() {
        ("POST", ["servers"]) => boot::create(state, request),
        ("PUT", ["servers", id]) => {
            let name = required(required(&request.body, "server")?, "name")?;
            find_mut(state, id)?.name = as_text(name);
            Ok(Answer::ok(json!({ "server": find(state, id)?.view(state, request.version) })))
        }
        ("DELETE", ["servers", id]) => delete(state, request, id).map(|()| Answer::empty(204)),
        ("POST", ["servers", id, "action"]) => actions::run(state, request, id),
        ("POST", ["servers", id, "metadata"]) => {
            let server = settled(state, id)?;
            server.metadata.extend(text_map(required(&request.body, "metadata")?)?);
            Ok(Answer::ok(json!({ "metadata": server.metadata })))
        }
        ("DELETE", ["servers", id, "metadata", key]) => {
            match settled(state, id)?.metadata.remove(*key) {
                Some(_) => Ok(Answer::empty(204)),
                None => refuse!(404, "Metadata item was not found"),
            }
        }
        ("PUT", ["servers", id, "tags"]) if request.version >= 26 => {
            let server = settled(state, id)?;
            server.tags = texts(required(&request.body, "tags")?).into_iter().collect();
            Ok(Answer::ok(json!({ "tags": server.tags })))
        }
        ("POST", ["servers", id, "os-volume_attachments"]) => {
            attachments::create(state, request, id)
        }
        ("DELETE", ["servers", id, "os-volume_attachments", volume_id]) => {
            attachments::delete(state, id, volume_id)
        }
        ("DELETE", ["servers", id, "os-interface", port_id]) => {
            let server = find_mut(state, id)?;
            server.interfaces.remove(server.position_of(port_id)?);
            Ok(Answer::empty(202))
        }
        (_, ["os-server-groups", ..]) => groups::write(state, request),
        _ => Err(request.not_simulated()),
    }
}

/// The old status shows until the server is gone.
fn delete(state: &mut State, request: &Request, id: &str) -> Result<()> {
    let server = find_mut(state, id)?;
    server.status = request.task(server.status.now(), "").then_gone();
    release_addresses(state, id);
    attachments::release(state, id);
    Ok(())
}

fn not_found(id: &str) -> Error {
    Error::new(404, format!("Instance {id} could not be found."))
}

fn find<'a>(state: &'a State, id: &str) -> Result<&'a Server> {
    let found = state.servers.iter().find(|server| server.id == id && server.status.exists());
    found.ok_or_else(|| not_found(id))
}

fn find_mut<'a>(state: &'a mut State, id: &str) -> Result<&'a mut Server> {
    state.servers.iter_mut().find(|server| server.id == id).ok_or_else(|| not_found(id))
}

/// A server whose metadata and tags may change.
fn settled<'a>(state: &'a mut State, id: &str) -> Result<&'a mut Server> {
    let server = find_mut(state, id)?;
    server.require("update", &["ACTIVE", "SHUTOFF", "PAUSED", "SUSPENDED"]).map(|()| server)
}

impl Server {
    fn require(&self, action: &str, statuses: &[&str]) -> Result<()> {
        let status = self.status.now();
        if self.status.is_busy() || !statuses.contains(&status) {
            refuse!(409, "Cannot '{action}' instance {} while it is in state {status}", self.id);
        }
        Ok(())
    }

    fn position_of(&self, port_id: &str) -> Result<usize> {
        let found = self.interfaces.iter().position(|interface| interface.port_id == port_id);
        found.ok_or_else(|| Error::new(404, format!("Port {port_id} is not attached")))
    }

    fn view(&self, state: &State, version: u32) -> Value {
        let (status, time) = (self.status.now(), timestamp(self.created));
        let flavor = flavor(&self.flavor_id).unwrap_or_default();
        let mut view = json!({
            "id": self.id, "name": self.name, "status": status,
            "tenant_id": PROJECT_ID, "user_id": USER_ID, "metadata": self.metadata,
            "hostId": self.host.as_deref().unwrap_or_default(),
            "image": self.image_id.as_ref().map_or(json!(""), |id| json!({
                "id": id, "links": [],
            })),
            "flavor": match version {
                ..47 => json!({ "id": self.flavor_id, "links": [] }),
                _ => json!({
                    "original_name": flavor["name"], "vcpus": flavor["vcpus"],
                    "ram": flavor["ram"], "disk": flavor["disk"], "ephemeral": 0, "swap": 0,
                }),
            },
            "created": time, "updated": time, "addresses": {}, "links": [],
            "accessIPv4": "", "accessIPv6": "", "key_name": null,
            "config_drive": if self.config_drive { "True" } else { "" },
            "OS-EXT-AZ:availability_zone": if self.host.is_some() { ZONE } else { "" },
            "OS-EXT-STS:task_state": self.status.is_busy().then_some("working"),
            "os-extended-volumes:volumes_attached": attachments::summary(state, self, version),
        });
        if !self.interfaces.is_empty() && status != "BUILD" {
            let address = |interface: &Interface| {
                json!({
                    "version": 4, "addr": interface.address,
                    "OS-EXT-IPS:type": "fixed", "OS-EXT-IPS-MAC:mac_addr": interface.mac,
                })
            };
            view["addresses"][NETWORK] = self.interfaces.iter().map(address).collect();
            if self.is_in_default_group {
                let of_port = |_| json!({ "name": GROUP });
                view["security_groups"] = self.interfaces.iter().map(of_port).collect();
            }
        }
        if status == "ERROR" {
            let message = "No valid host was found. There are not enough hosts available.";
            view["fault"] = json!({ "code": 500, "created": time, "message": message });
        }
        if version >= 26 {
            view["tags"] = json!(self.tags);
        }
        view
    }
}

impl Interface {
    fn view(&self) -> Value {
        json!({
            "port_id": self.port_id, "net_id": NETWORK_ID, "mac_addr": self.mac,
            "port_state": "ACTIVE",
            "fixed_ips": [{ "subnet_id": SUBNET_ID, "ip_address": self.address }],
        })
    }
}
