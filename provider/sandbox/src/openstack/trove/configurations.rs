//! Configuration groups. Unlike Trove, the sandbox takes any parameter with any value.

use std::time::SystemTime;

use serde_json::{Value, json};

use super::{datastore, local_time, not_found};
use crate::openstack::{
    state::{State, new_id},
    wire::{Answer, Request, Result, invalid, refuse, required},
};

pub fn find<'a>(state: &'a State, id: &str) -> Result<&'a Value> {
    state.database_configurations.iter().find(|it| it["id"] == id).ok_or_else(|| not_found(id))
}

pub fn require_fit(state: &State, id: &str, datastore: &Value) -> Result<()> {
    let group = find(state, id)?;
    if group["datastore_name"] != datastore["type"]
        || group["datastore_version_name"] != datastore["version"]
    {
        refuse!(400, "Datastore Version on Configuration does not match that on the instance.");
    }
    Ok(())
}

pub fn read(state: &State, request: &Request) -> Result<Answer> {
    match request.path[1..] {
        [] => Ok(Answer::ok(json!({ "configurations": state.database_configurations }))),
        [id] => Ok(Answer::ok(json!({ "configuration": find(state, id)? }))),
        _ => Err(request.not_simulated()),
    }
}

pub fn write(state: &mut State, request: &Request) -> Result<Answer> {
    match request.route() {
        ("POST", [_]) => {
            let fields = required(&request.body, "configuration")?;
            if fields["description"] == "" {
                return Err(invalid("description", "'' is too short"));
            }
            let (datastore, time) =
                (datastore(&fields["datastore"])?, local_time(SystemTime::now()));
            let group = json!({
                "id": new_id(), "name": required(fields, "name")?,
                "description": fields["description"], "values": required(fields, "values")?,
                "datastore_name": datastore["type"], "datastore_version_name": datastore["version"],
                "created": time, "updated": time,
            });
            state.database_configurations.push(group.clone());
            Ok(Answer::ok(json!({ "configuration": group })))
        }
        ("DELETE", [_, id]) => {
            find(state, id)?;
            if state.database_instances.iter().any(|it| it.configuration_id.as_deref() == Some(id))
            {
                refuse!(400, "A configuration group cannot be deleted while instances use it.");
            }
            state.database_configurations.retain(|group| group["id"] != *id);
            Ok(Answer::empty(202))
        }
        _ => Err(request.not_simulated()),
    }
}
