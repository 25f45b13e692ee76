//! Cinder: volumes on two back ends, `fast` and `bulk`, and their export to a host.

mod actions;
mod create;

use std::{collections::BTreeMap, time::SystemTime};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    fixtures::{IMAGE, ZONE},
    keystone::USER_ID,
    state::{State, Status, new_id},
    wire::{Answer, Error, Request, Result, refuse, required, text_map},
};
pub use create::create;

#[derive(Clone, Serialize, Deserialize)]
pub struct Volume {
    pub id: String,
    pub status: Status,
    pub attachments: Vec<Attachment>,
    name: Option<String>,
    description: Option<String>,
    size: u64,
    volume_type: String,
    metadata: BTreeMap<String, String>,
    image_id: Option<String>,
    source_volid: Option<String>,
    /// `None` if the scheduler found none.
    back_end: Option<String>,
    /// What Cinder tells the user about operations that failed after they were accepted.
    messages: Vec<String>,
    created: SystemTime,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Attachment {
    pub id: String,
    pub server_id: Option<String>,
    pub device: String,
    pub delete_on_termination: bool,
}

pub fn read(state: &State, request: &Request) -> Result<Answer> {
    match request.path[..] {
        ["volumes", "detail"] => {
            let volumes = state.volumes.iter().rev().filter(|volume| volume.status.exists());
            let volumes = volumes.map(Volume::view).collect();
            request.page("volumes", request.filtered(volumes, &["name", "status"], &[])?)
        }
        ["volumes", id] => Ok(Answer::ok(json!({ "volume": find(state, id)?.view() }))),
        ["types"] => {
            // Cinder ignores `is_public` unless an administrator asks.
            request.page("volume_types", request.filtered(volume_types(), &[], &["is_public"])?)
        }
        ["messages"] if request.version < 3 => refuse!(404, "The resource could not be found."),
        ["messages"] => {
            let volumes = state.volumes.iter().filter(|volume| !volume.status.is_busy());
            let messages = volumes.flat_map(|volume| {
                volume.messages.iter().rev().map(|text| {
                    json!({
                        "id": new_id(), "resource_type": "VOLUME", "resource_uuid": volume.id,
                        "message_level": "ERROR", "user_message": text,
                        "created_at": timestamp(volume.created),
                    })
                })
            });
            let found = request.filtered(messages.collect(), &["resource_uuid"], &["sort"])?;
            Ok(Answer::ok(json!({ "messages": found })))
        }
        _ => Err(request.not_simulated()),
    }
}

fn volume_types() -> Vec<Value> {
    let view = |(number, name)| {
        json!({
            "id": format!("5a9d0b0c-0000-4000-8000-00000000010{number}"), "name": name,
            "description": null, "is_public": true, "os-volume-type-access:is_public": true,
        })
    };
    create::TYPES.into_iter().enumerate().map(view).collect()
}

pub fn write(state: &mut State, request: &Request) -> Result<Answer> {
    match request.route() {
        ("POST", ["volumes"]) => {
            let mut view = create(state, request, &request.body)?.view();
            view["status"] = "creating".into();
            Ok(Answer::new(202, json!({ "volume": view })))
        }
        ("PUT", ["volumes", id]) => {
            let (volume, fields) = (find_mut(state, id)?, required(&request.body, "volume")?);
            if let Some(name) = fields.get("name") {
                volume.name = name.as_str().map(str::to_owned);
            }
            if let Some(description) = fields.get("description") {
                volume.description = description.as_str().map(str::to_owned);
            }
            if let Some(metadata) = fields.get("metadata") {
                volume.metadata = text_map(metadata)?;
            }
            Ok(Answer::ok(json!({ "volume": volume.view() })))
        }
        ("DELETE", ["volumes", id]) => {
            let volume = find_mut(state, id)?;
            if !["available", "error"].contains(&volume.status.now()) {
                refuse!(400, "Invalid volume: Volume status must be available or error.");
            }
            volume.status = request.task("deleting", "").then_gone();
            Ok(Answer::empty(202))
        }
        ("POST", ["volumes", id, "action"]) => actions::run(find_mut(state, id)?, request),
        _ => Err(request.not_simulated()),
    }
}

fn not_found(id: &str) -> Error {
    Error::new(404, format!("Volume {id} could not be found."))
}

fn find<'a>(state: &'a State, id: &str) -> Result<&'a Volume> {
    let found = state.volumes.iter().find(|volume| volume.id == id && volume.status.exists());
    found.ok_or_else(|| not_found(id))
}

pub fn find_mut<'a>(state: &'a mut State, id: &str) -> Result<&'a mut Volume> {
    state.volumes.iter_mut().find(|volume| volume.id == id).ok_or_else(|| not_found(id))
}

/// Cinder's times have microseconds and no zone.
fn timestamp(time: SystemTime) -> String {
    humantime::format_rfc3339_micros(time).to_string().replace('Z', "")
}

impl Volume {
    fn is_multiattach(&self) -> bool {
        self.volume_type == "multiattach"
    }

    pub fn attach(&mut self, attachment: Attachment) -> Result<()> {
        match self.status.now() {
            "available" | "attaching" => {}
            "in-use" if self.is_multiattach() => {}
            status => refuse!(400, "Invalid volume: status must be available, but is {status}."),
        }
        self.attachments.push(attachment);
        self.status = Status::at_rest("in-use");
        Ok(())
    }

    /// Removes the attachments that `picks` chooses.
    pub fn detach(&mut self, picks: impl Fn(&Attachment) -> bool) {
        self.attachments.retain(|attachment| !picks(attachment));
        self.status = Status::at_rest(self.resting_status());
        if self.attachments.is_empty() {
            self.metadata.remove("attached_mode");
        }
    }

    fn resting_status(&self) -> &'static str {
        if self.attachments.is_empty() { "available" } else { "in-use" }
    }

    fn view(&self) -> Value {
        // Only an administrator is told an attachment's host.
        let attachment = |attachment: &Attachment| {
            json!({
                "id": self.id, "volume_id": self.id, "attachment_id": attachment.id,
                "server_id": attachment.server_id, "host_name": null, "device": attachment.device,
                "attached_at": timestamp(self.created),
            })
        };
        let mut view = json!({
            "id": self.id, "status": self.status.now(), "size": self.size,
            "availability_zone": ZONE, "name": self.name, "description": self.description,
            "volume_type": self.volume_type, "snapshot_id": null, "source_volid": self.source_volid,
            "metadata": self.metadata, "links": [], "user_id": USER_ID,
            "bootable": self.image_id.is_some().to_string(), "encrypted": false,
            "replication_status": null, "consistencygroup_id": null,
            "multiattach": self.is_multiattach(),
            "attachments": self.attachments.iter().map(attachment).collect::<Value>(),
            "created_at": timestamp(self.created), "updated_at": timestamp(self.created),
        });
        if let Some(image_id) = &self.image_id {
            view["volume_image_metadata"] = json!({ "image_id": image_id, "image_name": IMAGE });
        }
        view
    }
}
