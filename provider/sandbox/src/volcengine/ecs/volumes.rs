use serde_json::{Value, json};

use super::catalogue::VOLUME_TYPES;
use crate::volcengine::{
    error::{Result, require},
    listing,
    region::{Kind, Region, text},
    request::Request,
};

pub const VOLUME: Kind = Kind { prefix: "vol", id: "VolumeId", noun: "Volume" };

/// Makes an instance's volumes. The first is the system volume.
pub fn create_all(region: &mut Region, request: &Request, instance: &Value) -> Result<()> {
    request.required("Volumes.1.Size")?;
    for (position, member) in request.members("Volumes").into_iter().enumerate() {
        let (kind, least) = if position == 0 { ("system", 20) } else { ("data", 10) };
        let size: u32 = request.required_as(&format!("{member}.Size"))?;
        let is_fit = (least..=32_768).contains(&size) && position < 16;
        require(is_fit, "InvalidVolumeSize.Malformed", format_args!("{member} does not fit."))?;
        let goes_along = request.parsed(&format!("{member}.DeleteWithInstance"))?;
        let volume = json!({
            "VolumeName": format!("{}-{position:02}", text(&instance["InstanceId"])),
            "Kind": kind, "Status": "attached", "Size": size.to_string(),
            "VolumeType": request.choice(&format!("{member}.VolumeType"), &VOLUME_TYPES)?,
            "DeleteWithInstance": goes_along.unwrap_or(true),
            "InstanceId": instance["InstanceId"], "ZoneId": instance["ZoneId"],
            "ProjectName": instance["ProjectName"], "PayType": pay_type(instance),
        });
        region.insert(VOLUME, volume);
    }
    Ok(())
}

pub fn pay_type(instance: &Value) -> &'static str {
    if instance["InstanceChargeType"] == "PrePaid" { "pre" } else { "post" }
}

pub fn describe(region: &Region, request: &Request) -> Result<Value> {
    let filters = ["InstanceId", "Kind", "ProjectName"];
    listing::describe(request, VOLUME, "Volumes", &filters, region.all(VOLUME))
}

pub fn extend(region: &mut Region, request: &Request) -> Result<Value> {
    let (id, size): (_, u32) = (request.required("VolumeId")?, request.required_as("NewSize")?);
    let volume = region.get_mut(VOLUME, id)?;
    let grows = text(&volume["Size"]).parse().is_ok_and(|now: u32| now < size && size <= 32_768);
    require(grows, "InvalidVolumeSize.Malformed", "A volume can only grow.")?;
    volume["Size"] = json!(size.to_string());
    let status = text(&volume["Status"]).to_owned();
    require(status != "extending", "InvalidVolumeStatus", "It is growing already.")?;
    region.start_task(request, id, "extending", Some(&status));
    Ok(json!({}))
}
