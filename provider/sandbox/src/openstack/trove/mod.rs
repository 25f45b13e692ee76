//! Trove: database instances, with their users and databases, and configuration groups.

mod accounts;
mod configurations;

use std::{collections::BTreeSet, time::SystemTime};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    fixtures::{NETWORK_ID, SUBNET_ID, allocate_address, release_addresses},
    keystone::REGION,
    nova::flavor,
    state::{State, Status, new_id},
    wire::{
        Answer, Error, Request, Result, as_text, invalid, items, none_of, only_fields,
        optional_text, refuse, required, timestamp,
    },
};
use accounts::User;

const DATASTORES: [(&str, &str); 4] =
    [("mysql", "8.0"), ("mysql", "8.4"), ("mariadb", "11.4"), ("postgresql", "17")];
/// A larger volume fits on none of Cinder's back ends, so the build fails.
const LARGEST_VOLUME: u64 = 100_000;

#[derive(Clone, Serialize, Deserialize)]
pub struct Instance {
    pub status: Status,
    id: String,
    name: String,
    flavor_id: String,
    size: u64,
    datastore: Value,
    address: String,
    configuration_id: Option<String>,
    databases: BTreeSet<String>,
    users: Vec<User>,
    created: SystemTime,
}

pub fn read(state: &State, request: &Request) -> Result<Answer> {
    match request.path[..] {
        ["instances"] | ["instances", "detail"] => {
            let instances = state.database_instances.iter().rev().filter(|it| it.status.exists());
            let instances: Value = instances.map(|instance| instance.view(state)).collect();
            Ok(Answer::ok(json!({ "instances": instances })))
        }
        ["instances", id] => Ok(Answer::ok(json!({ "instance": find(state, id)?.view(state) }))),
        ["instances", id, "users" | "databases", ..] => {
            accounts::read(find(state, id)?.ready()?, request)
        }
        ["configurations", ..] => configurations::read(state, request),
        _ => Err(request.not_simulated()),
    }
}

pub fn write(state: &mut State, request: &Request) -> Result<Answer> {
    match request.route() {
        ("POST", ["instances"]) => create(state, request),
        ("PUT" | "PATCH", ["instances", id]) => {
            let fields = required(&request.body, "instance")?;
            none_of(fields, &["name", "access", "datastore_version"])?;
            configure(state, id, optional_text(&fields["configuration"]))?;
            Ok(Answer::empty(202))
        }
        ("DELETE", ["instances", id]) => {
            let instance = find_mut(state, id)?;
            if instance.status.now() == "BUILD" {
                refuse!(422, "Instance {id} is not ready. (Status is BUILD).");
            }
            instance.status = request.task("SHUTDOWN", "").then_gone();
            instance.configuration_id = None;
            release_addresses(state, id);
            Ok(Answer::empty(202))
        }
        (_, ["instances", id, "users" | "databases", ..]) => {
            find(state, id)?.ready()?;
            accounts::write(find_mut(state, id)?, request).map(|()| Answer::empty(202))
        }
        (_, ["configurations", ..]) => configurations::write(state, request),
        _ => Err(request.not_simulated()),
    }
}

fn create(state: &mut State, request: &Request) -> Result<Answer> {
    let fields = required(&request.body, "instance")?;
    none_of(fields, &["restorePoint", "replica_of", "modules", "locality"])?;
    let flavor_id = as_text(required(fields, "flavorRef")?);
    if flavor(&flavor_id).is_none() {
        refuse!(400, "Flavor {flavor_id} cannot be found.");
    }
    let size = as_text(required(required(fields, "volume")?, "size")?).parse().ok();
    let size = size.filter(|size| *size > 0).ok_or_else(|| invalid("size", "It is too small"))?;
    let id = new_id();
    let mut instance = Instance {
        status: request.task("BUILD", if size > LARGEST_VOLUME { "ERROR" } else { "ACTIVE" }),
        name: as_text(required(fields, "name")?),
        flavor_id,
        size,
        datastore: datastore(&fields["datastore"])?,
        address: allocate_address(state, &id, wanted_address(items(&fields["nics"]))?)?,
        configuration_id: optional_text(&fields["configuration"]),
        databases: BTreeSet::new(),
        users: Vec::new(),
        created: SystemTime::now(),
        id,
    };
    if let Some(configuration_id) = &instance.configuration_id {
        configurations::require_fit(state, configuration_id, &instance.datastore)?;
    }
    accounts::add_databases(&mut instance, &fields["databases"])?;
    accounts::add_users(&mut instance, &fields["users"])?;
    let mut granted = instance.users.iter().flat_map(|user| &user.databases);
    if let Some(name) = granted.find(|name| !instance.databases.contains(*name)) {
        refuse!(400, "Database {name} is not included in the initial databases list.");
    }
    let mut view = instance.view(state);
    view["status"] = "BUILD".into();
    state.database_instances.push(instance);
    Ok(Answer::ok(json!({ "instance": view })))
}

fn wanted_address(nics: &[Value]) -> Result<Option<&str>> {
    let nic = match nics {
        [] => return Ok(None),
        [nic] => nic,
        _ => return Err(invalid("nics", "It is too long")),
    };
    only_fields(nic, &[("net-id", 0), ("network_id", 0), ("subnet_id", 0), ("ip_address", 0)], 0)?;
    let network = nic.get("network_id").unwrap_or(&nic["net-id"]);
    match (network.as_str(), nic["subnet_id"].as_str(), nic["ip_address"].as_str()) {
        (None, None, _) => refuse!(400, "Instance network or subnet needs to be specified."),
        (_, None, Some(_)) => refuse!(400, "Instance subnet needs to be specified."),
        (None | Some(NETWORK_ID), None | Some(SUBNET_ID), address) => Ok(address),
        _ => refuse!(400, "The network or subnet cannot be found."),
    }
}

fn datastore(asked: &Value) -> Result<Value> {
    let (kind, version) = (as_text(&asked["type"]), as_text(&asked["version"]));
    if !DATASTORES.contains(&(&kind, &version)) {
        let known = DATASTORES.map(|(kind, version)| format!("{kind} {version}")).join(", ");
        refuse!(400, "Datastore '{kind}' version '{version}' cannot be found. There are {known}.");
    }
    Ok(json!({ "type": kind, "version": version }))
}

fn configure(state: &mut State, id: &str, configuration_id: Option<String>) -> Result<()> {
    let instance = find(state, id)?.ready()?;
    if let Some(new) = &configuration_id {
        if let Some(old) = &instance.configuration_id {
            refuse!(400, "Instance {id} already has a Configuration Group attached: {old}.");
        }
        configurations::require_fit(state, new, &instance.datastore)?;
    }
    find_mut(state, id)?.configuration_id = configuration_id;
    Ok(())
}

fn not_found(id: &str) -> Error {
    Error::new(404, format!("Resource {id} cannot be found."))
}

fn find<'a>(state: &'a State, id: &str) -> Result<&'a Instance> {
    let found = state.database_instances.iter().find(|it| it.id == id && it.status.exists());
    found.ok_or_else(|| not_found(id))
}

fn find_mut<'a>(state: &'a mut State, id: &str) -> Result<&'a mut Instance> {
    state.database_instances.iter_mut().find(|it| it.id == id).ok_or_else(|| not_found(id))
}

/// Trove's times have no zone.
fn local_time(time: SystemTime) -> String {
    timestamp(time).replace('Z', "")
}

impl Instance {
    fn ready(&self) -> Result<&Instance> {
        match self.status.now() {
            "ACTIVE" => Ok(self),
            status => refuse!(422, "Instance {} is not ready, status: {status}.", self.id),
        }
    }

    fn view(&self, state: &State) -> Value {
        let (status, time) = (self.status.now(), local_time(self.created));
        let mut view = json!({
            "id": self.id, "name": self.name, "status": status, "links": [], "region": REGION,
            "operating_status": if status == "ACTIVE" { "HEALTHY" } else { "" },
            "flavor": { "id": self.flavor_id, "links": [] }, "datastore": self.datastore,
            "volume": { "size": self.size }, "access": { "is_public": false },
            "created": time, "updated": time,
        });
        if status == "ACTIVE" {
            view["ip"] = json!([self.address]);
            view["addresses"] =
                json!([{ "address": self.address, "type": "private", "network": NETWORK_ID }]);
        }
        if status == "ERROR" {
            let message = "Failed to create a volume in Nova.";
            view["fault"] = json!({ "message": message, "details": "", "created": time });
        }
        let group = self.configuration_id.as_ref().map(|id| configurations::find(state, id));
        if let Some(Ok(group)) = group {
            view["configuration"] =
                json!({ "id": group["id"], "name": group["name"], "links": [] });
        }
        view
    }
}
