//! Server groups, for the `group` scheduler hint.

use serde_json::{Value, json};

use crate::openstack::{
    state::{State, new_id},
    wire::{Answer, Error, Request, Result, as_text, invalid, only_fields, required},
};

pub fn find<'a>(state: &'a State, id: &str) -> Result<&'a Value> {
    let found = state.server_groups.iter().find(|group| group["id"] == id);
    found.ok_or_else(|| Error::new(404, format!("Instance group {id} could not be found.")))
}

pub fn read(state: &State, request: &Request) -> Result<Answer> {
    let view = |group| view(state, group, request.version);
    match request.path[1..] {
        [] => {
            let groups: Value = state.server_groups.iter().map(view).collect();
            Ok(Answer::ok(json!({ "server_groups": groups })))
        }
        [id] => Ok(Answer::ok(json!({ "server_group": view(find(state, id)?) }))),
        _ => Err(request.not_simulated()),
    }
}

pub fn write(state: &mut State, request: &Request) -> Result<Answer> {
    match request.route() {
        ("POST", [_]) => {
            let group = new_group(required(&request.body, "server_group")?, request.version)?;
            state.server_groups.push(group.clone());
            Ok(Answer::ok(json!({ "server_group": view(state, &group, request.version) })))
        }
        ("DELETE", [_, id]) => {
            find(state, id)?;
            state.server_groups.retain(|group| group["id"] != *id);
            Ok(Answer::empty(204))
        }
        _ => Err(request.not_simulated()),
    }
}

fn new_group(fields: &Value, version: u32) -> Result<Value> {
    let policy = if version < 64 {
        only_fields(fields, &[("name", 0), ("policies", 0)], version)?;
        as_text(&required(fields, "policies")?[0])
    } else {
        only_fields(fields, &[("name", 0), ("policy", 0), ("rules", 0)], version)?;
        as_text(required(fields, "policy")?)
    };
    let firm = policy.strip_prefix("soft-").filter(|_| version >= 15).unwrap_or(&policy);
    if !["affinity", "anti-affinity"].contains(&firm) {
        return Err(invalid("policy", &format!("'{policy}' is not a known policy")));
    }
    let rules = fields.get("rules").cloned().unwrap_or(json!({}));
    if rules != json!({}) && policy != "anti-affinity" {
        return Err(Error::new(400, "Only anti-affinity policy supports rules."));
    }
    let name = required(fields, "name")?;
    Ok(json!({ "id": new_id(), "name": name, "policy": policy, "rules": rules }))
}

fn view(state: &State, group: &Value, version: u32) -> Value {
    let servers = state.servers.iter().filter(|server| server.status.exists());
    let members = servers.filter(|server| server.group_id.as_deref() == group["id"].as_str());
    let mut view = match version {
        ..64 => json!({
            "id": group["id"], "name": group["name"], "policies": [group["policy"]], "metadata": {},
        }),
        _ => group.clone(),
    };
    view["members"] = members.map(|server| server.id.clone()).collect();
    view
}
