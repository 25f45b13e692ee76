//! `POST /volumes/ID/action`: growing, retyping, and the steps of an export to a host.

use serde_json::{Value, json};

use super::{
    Attachment, Volume,
    create::{TYPES, suits},
};
use crate::openstack::{
    state::{Status, new_id},
    wire::{
        Answer, Error, Request, Result, as_text, invalid, none_of, optional_text, refuse, required,
    },
};

pub fn run(volume: &mut Volume, request: &Request) -> Result<Answer> {
    let (action, arguments) = request.action()?;
    let status = volume.status.now().to_owned();
    match (action, status.as_str()) {
        ("os-extend", _) => extend(volume, request, arguments)?,
        ("os-retype", _) => retype(volume, request, arguments)?,
        ("os-reserve", "available") => volume.status = Status::at_rest("attaching"),
        ("os-reserve", "in-use") if volume.is_multiattach() => {
            volume.status = Status::at_rest("attaching");
        }
        ("os-reserve", _) => {
            refuse!(400, "Invalid volume: Volume status must be available to reserve.")
        }
        ("os-unreserve", "attaching") => volume.status = Status::at_rest(volume.resting_status()),
        ("os-unreserve", _) => {}
        ("os-initialize_connection", _) => {
            required(arguments, "connector")?;
            return Ok(Answer::ok(json!({ "connection_info": connection(&volume.id) })));
        }
        ("os-terminate_connection", _) => drop(required(arguments, "connector")?),
        ("os-attach", _) => attach(volume, arguments)?,
        ("os-detach", _) => {
            let id = optional_text(&arguments["attachment_id"]);
            let picks = |each: &Attachment| id.as_ref().is_none_or(|id| *id == each.id);
            if !volume.attachments.iter().any(picks) {
                refuse!(409, "Detected user call to delete in-use attachment.");
            }
            volume.detach(picks);
        }
        _ => return Err(Error::not_simulated(&format!("The volume action '{action}'"))),
    }
    Ok(Answer::empty(202))
}

fn extend(volume: &mut Volume, request: &Request, arguments: &Value) -> Result<()> {
    let size: u64 = as_text(required(arguments, "new_size")?).parse().unwrap_or_default();
    match volume.status.now() {
        "available" => {}
        "in-use" if request.version >= 42 => {}
        status => refuse!(400, "Invalid volume: status must be available, but is {status}."),
    }
    if size <= volume.size {
        refuse!(
            400,
            "Invalid input received: New size for extend must be greater than current size. \
             (current: {}, extended: {size}).",
            volume.size
        );
    }
    (volume.size, volume.status) = (size, request.task("extending", volume.resting_status()));
    Ok(())
}

fn retype(volume: &mut Volume, request: &Request, arguments: &Value) -> Result<()> {
    let new_type = as_text(required(arguments, "new_type")?);
    if !TYPES.contains(&new_type.as_str()) {
        refuse!(404, "Volume type with name {new_type} could not be found.");
    }
    if new_type == volume.volume_type {
        refuse!(
            400,
            "Invalid input received: New volume_type must be different from the original."
        );
    }
    if volume.status.now() != volume.resting_status() {
        refuse!(400, "Invalid volume: Retype needs volume to be in available or in-use state.");
    }
    let stays = suits(&new_type, volume.back_end.as_deref().unwrap_or_default());
    if stays || arguments["migration_policy"] == "on-demand" {
        volume.back_end = if stays { volume.back_end.take() } else { Some(new_type.clone()) };
        volume.volume_type = new_type;
    } else {
        // Cinder accepts the request, and then leaves the volume as it was.
        volume.messages.push("retype volume:The volume would have to migrate.".to_owned());
    }
    volume.status = request.task("retyping", volume.resting_status());
    Ok(())
}

fn attach(volume: &mut Volume, arguments: &Value) -> Result<()> {
    none_of(arguments, &["instance_uuid"])?;
    let device = as_text(required(arguments, "mountpoint")?);
    required(arguments, "host_name")?;
    let mode = arguments["mode"].as_str().unwrap_or("rw");
    if !["rw", "ro"].contains(&mode) {
        return Err(invalid("mode", &format!("'{mode}' is not one of ['rw', 'ro']")));
    }
    let attachment =
        Attachment { id: new_id(), server_id: None, device, delete_on_termination: false };
    volume.attach(attachment)?;
    volume.metadata.entry("readonly".to_owned()).or_insert("False".to_owned());
    volume.metadata.insert("attached_mode".to_owned(), mode.to_owned());
    Ok(())
}

/// Nothing listens at this portal.
fn connection(id: &str) -> Value {
    json!({
        "driver_volume_type": "iscsi",
        "data": {
            "volume_id": id, "target_discovered": false, "target_portal": "127.0.0.1:3260",
            "target_iqn": format!("iqn.2010-10.org.openstack:volume-{id}"), "target_lun": 0,
            "auth_method": "CHAP", "auth_username": format!("user-{}", &id[..8]),
            "auth_password": format!("chap-{}", &id[24..]),
            "qos_specs": null, "access_mode": "rw", "encrypted": false, "cacheable": false,
        },
    })
}
