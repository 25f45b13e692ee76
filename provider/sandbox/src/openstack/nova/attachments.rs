//! The volumes of a server. Cinder's record of an attachment is the only one.

use serde_json::{Value, json};

use super::{Server, find};
use crate::openstack::{
    cinder::{self, Attachment},
    state::{State, Status, new_id},
    wire::{Answer, Error, Request, Result, as_text, only_fields, refuse, required},
};

/// Each with the id of its volume.
fn of<'a>(state: &'a State, server: &'a Server) -> impl Iterator<Item = (&'a str, &'a Attachment)> {
    let all = state.volumes.iter().flat_map(|volume| {
        volume.attachments.iter().map(|attachment| (volume.id.as_str(), attachment))
    });
    all.filter(|(_, attachment)| attachment.server_id.as_ref() == Some(&server.id))
}

pub fn summary(state: &State, server: &Server, version: u32) -> Value {
    let entry = |(id, attachment): (&str, &Attachment)| match version {
        ..3 => json!({ "id": id }),
        _ => json!({ "id": id, "delete_on_termination": attachment.delete_on_termination }),
    };
    of(state, server).map(entry).collect()
}

pub fn show(state: &State, server: &Server, volume_id: &str) -> Result<Value> {
    let Some((_, attachment)) = of(state, server).find(|(id, _)| *id == volume_id) else {
        refuse!(404, "Instance {} is not attached to volume {volume_id}", server.id);
    };
    Ok(json!({ "volumeAttachment": {
        "id": volume_id, "volumeId": volume_id, "serverId": server.id, "device": attachment.device,
    } }))
}

/// Like libvirt, the sandbox names the device itself.
pub fn attach(
    state: &mut State,
    server: &Server,
    volume_id: &str,
    delete_on_termination: bool,
) -> Result<()> {
    let first = if server.image_id.is_some() { 'b' } else { 'a' };
    let mut names = (first..='z').map(|letter| format!("/dev/sd{letter}"));
    let device = names.find(|name| of(state, server).all(|(_, each)| each.device != *name));
    let device = device.ok_or_else(|| Error::new(403, "The server has too many disk devices."))?;
    if of(state, server).any(|(id, _)| id == volume_id) {
        refuse!(400, "Invalid volume: volume {volume_id} is already attached to this instance");
    }
    let server_id = Some(server.id.clone());
    let attachment = Attachment { id: new_id(), server_id, device, delete_on_termination };
    cinder::find_mut(state, volume_id)?.attach(attachment)
}

pub fn create(state: &mut State, request: &Request, server_id: &str) -> Result<Answer> {
    let fields = required(&request.body, "volumeAttachment")?;
    only_fields(fields, &[("volumeId", 0), ("device", 0), ("tag", 49)], request.version)?;
    let (server, volume_id) = (find(state, server_id)?.clone(), required(fields, "volumeId")?);
    server.require("attach_volume", &["ACTIVE", "SHUTOFF", "PAUSED", "SHELVED_OFFLOADED"])?;
    attach(state, &server, &as_text(volume_id), false)?;
    Ok(Answer::ok(show(state, &server, &as_text(volume_id))?))
}

pub fn delete(state: &mut State, server_id: &str, volume_id: &str) -> Result<Answer> {
    if show(state, find(state, server_id)?, volume_id)?["volumeAttachment"]["device"] == "/dev/sda"
    {
        refuse!(400, "Cannot detach a root device volume");
    }
    cinder::find_mut(state, volume_id)?.detach(|it| it.server_id.as_deref() == Some(server_id));
    Ok(Answer::empty(202))
}

/// Frees or deletes the volumes of a server that is being deleted.
pub fn release(state: &mut State, server_id: &str) {
    let is_its = |attachment: &Attachment| attachment.server_id.as_deref() == Some(server_id);
    for volume in &mut state.volumes {
        if let Some(attachment) = volume.attachments.iter().find(|it| is_its(it)).cloned() {
            volume.detach(is_its);
            if attachment.delete_on_termination {
                volume.status = Status::at_rest("").then_gone();
            }
        }
    }
}
