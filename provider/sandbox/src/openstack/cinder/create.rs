//! A new volume, and the scheduler that finds it a back end.

use std::time::SystemTime;

use serde_json::{Value, json};

use super::{Volume, find};
use crate::openstack::{
    fixtures::{IMAGE, IMAGE_ID, ZONE},
    json_filter,
    state::{State, is_uuid, new_id},
    wire::{
        Request, Result, as_text, invalid, none_of, optional_text, refuse, required, text_map,
        texts,
    },
};

/// Each with its capacity in gigabytes.
const BACK_ENDS: [(&str, u64); 2] = [("bulk", 100_000), ("fast", 1_000)];
const DEFAULT_TYPE: &str = "__DEFAULT__";
pub const TYPES: [&str; 4] = [DEFAULT_TYPE, "fast", "bulk", "multiattach"];

pub fn create<'a>(state: &'a mut State, request: &Request, body: &Value) -> Result<&'a mut Volume> {
    let fields = required(body, "volume")?;
    none_of(fields, &["snapshot_id", "backup_id", "consistencygroup_id", "group_id"])?;
    let size = as_text(required(fields, "size")?).parse().ok().filter(|size| *size > 0);
    let size = size.ok_or_else(|| invalid("size", "It must be a whole number of at least 1"))?;
    if let Some(zone) = optional_text(&fields["availability_zone"]).filter(|zone| zone != ZONE) {
        refuse!(400, "Availability zone '{zone}' is invalid.");
    }
    let source = optional_text(&fields["source_volid"]).map(|id| find(state, &id)).transpose()?;
    if source.is_some_and(|source| source.size > size) {
        refuse!(400, "Invalid input received: The volume cannot be smaller than its source.");
    }
    let image_id = match optional_text(&fields["imageRef"]).as_deref() {
        None => source.and_then(|source| source.image_id.clone()),
        Some(IMAGE | IMAGE_ID) => Some(IMAGE_ID.to_owned()),
        Some(_) => refuse!(400, "Invalid image identifier or unable to access requested image."),
    };
    let volume_type = optional_text(&fields["volume_type"])
        .or_else(|| source.map(|source| source.volume_type.clone()))
        .unwrap_or(DEFAULT_TYPE.to_owned());
    if !TYPES.contains(&volume_type.as_str()) {
        refuse!(404, "Volume type with name {volume_type} could not be found.");
    }
    let back_end = schedule(state, size, &volume_type, &body["OS-SCH-HNT:scheduler_hints"])?;
    let volume = Volume {
        id: new_id(),
        status: request.task("creating", if back_end.is_some() { "available" } else { "error" }),
        attachments: Vec::new(),
        name: fields["name"].as_str().map(str::to_owned),
        description: fields["description"].as_str().map(str::to_owned),
        size,
        volume_type,
        metadata: text_map(&fields["metadata"])?,
        image_id,
        source_volid: source.map(|source| source.id.clone()),
        messages: Vec::from_iter(back_end.is_none().then(|| NO_BACK_END.to_owned())),
        back_end: back_end.map(str::to_owned),
        created: SystemTime::now(),
    };
    state.volumes.push(volume);
    Ok(state.volumes.last_mut().expect("it was just added"))
}

const NO_BACK_END: &str = "schedule allocate volume:Could not find any available weighted backend.";

/// Whether volumes of this type may live on that back end.
pub fn suits(volume_type: &str, back_end: &str) -> bool {
    volume_type == back_end || BACK_ENDS.iter().all(|(name, _)| *name != volume_type)
}

fn schedule(
    state: &State,
    size: u64,
    volume_type: &str,
    hints: &Value,
) -> Result<Option<&'static str>> {
    let (same, different) = (texts(&hints["same_host"]), texts(&hints["different_host"]));
    if !same.iter().chain(&different).all(|id| is_uuid(id)) {
        return Err(invalid("OS-SCH-HNT:scheduler_hints", "A volume's id must be a uuid"));
    }
    let fits = |(name, capacity): &(&str, u64)| {
        let here = || state.volumes.iter().filter(|it| it.back_end.as_deref() == Some(name));
        let holds_any = |ids: &[String]| here().any(|volume| ids.contains(&volume.id));
        let allocated: u64 = here().map(|volume| volume.size).sum();
        let free = capacity.saturating_sub(allocated);
        let host = json!({
            "host": format!("sandbox@{name}#{name}"), "volume_backend_name": name,
            "total_capacity_gb": capacity, "free_capacity_gb": free,
            "allocated_capacity_gb": allocated,
        });
        let query = optional_text(&hints["query"]);
        suits(volume_type, name)
            && size <= free
            && (same.is_empty() || holds_any(&same))
            && !holds_any(&different)
            && query.is_none_or(|query| json_filter::passes(&query, &host) == Some(true))
    };
    Ok(BACK_ENDS.into_iter().find(fits).map(|(name, _)| name))
}
