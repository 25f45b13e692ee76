//! `POST /servers/ID/action`: power, resizing, rebuilding and security groups.

use serde_json::json;

use super::{
    boot::{known_flavor, known_image},
    delete, find, find_mut,
};
use crate::openstack::{
    fixtures::{GROUP, GROUP_ID},
    state::{State, new_id},
    wire::{Answer, Error, Request, Result, as_text, refuse, required},
};

/// An action, the statuses in which Nova takes it, and the status that it leads to.
const POWER: [(&str, &[&str], &str); 10] = [
    ("os-stop", &["ACTIVE", "ERROR"], "SHUTOFF"),
    ("os-start", &["SHUTOFF"], "ACTIVE"),
    ("pause", &["ACTIVE"], "PAUSED"),
    ("unpause", &["PAUSED"], "ACTIVE"),
    ("suspend", &["ACTIVE"], "SUSPENDED"),
    ("resume", &["SUSPENDED"], "ACTIVE"),
    ("shelve", &["ACTIVE", "SHUTOFF", "PAUSED", "SUSPENDED"], "SHELVED_OFFLOADED"),
    ("unshelve", &["SHELVED_OFFLOADED"], "ACTIVE"),
    ("rescue", &["ACTIVE", "SHUTOFF"], "RESCUE"),
    ("unrescue", &["RESCUE"], "ACTIVE"),
];

pub fn run(state: &mut State, request: &Request, id: &str) -> Result<Answer> {
    let (action, arguments) = request.action()?;
    let server = find_mut(state, id)?;
    let status = server.status.now().to_owned();
    if let Some((_, from, to)) = POWER.iter().find(|(name, ..)| *name == action) {
        server.require(action, from)?;
        server.status = request.task(&status, to);
        return Ok(if action == "rescue" { Answer::ok(json!({})) } else { Answer::empty(202) });
    }
    match action {
        "forceDelete" => delete(state, request, id)?,
        "changePassword" => server.require(action, &["ACTIVE"])?,
        "resize" => {
            let flavor_id = known_flavor(required(arguments, "flavorRef")?)?;
            server.require(action, &["ACTIVE", "SHUTOFF"])?;
            if flavor_id == server.flavor_id {
                refuse!(400, "When resizing, instances must change flavor!");
            }
            (server.flavor_id, server.before_resize) = (flavor_id, status);
            server.status = request.task("RESIZE", "VERIFY_RESIZE");
        }
        "confirmResize" => {
            server.require(action, &["VERIFY_RESIZE"])?;
            server.status = request.task(&status, &server.before_resize);
            return Ok(Answer::empty(204));
        }
        "rebuild" => {
            let image_id = known_image(as_text(required(arguments, "imageRef")?))?;
            server.require(action, &["ACTIVE", "SHUTOFF"])?;
            server.image_id = server.image_id.is_some().then_some(image_id);
            server.status = request.task("REBUILD", &status);
            server.rebuilds.push(format!("req-{}", new_id()));
            let view = find(state, id)?.view(state, request.version);
            return Ok(Answer::new(202, json!({ "server": view })));
        }
        "addSecurityGroup" | "removeSecurityGroup" => {
            let name = as_text(required(arguments, "name")?);
            let is_added = action == "addSecurityGroup";
            if ![GROUP, GROUP_ID].contains(&&*name) || !(is_added || server.is_in_default_group) {
                refuse!(404, "Security group {name} is not found.");
            }
            server.is_in_default_group = is_added;
        }
        _ => return Err(Error::not_simulated(&format!("The server action '{action}'"))),
    }
    Ok(Answer::empty(202))
}
