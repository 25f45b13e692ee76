//! Changes to an instance that exists.

use serde_json::{Value, json};

use super::instances::{self, INSTANCE, RUNNING, STOPPED};
use crate::volcengine::{
    error::{Result, require},
    listing,
    region::{Kind, Region, UNREPORTED, copy_fields, text},
    request::Request,
};

pub const DEPLOYMENT_SET: Kind =
    Kind { prefix: "dps", id: "DeploymentSetId", noun: "DeploymentSet" };

/// The instance, about to be changed, if it has one of these statuses.
pub fn in_status<'a>(
    region: &'a mut Region,
    request: &Request,
    id: &str,
    statuses: &[&str],
) -> Result<&'a mut Value> {
    let instance = region.get_mut(INSTANCE, id)?;
    let status = text(&instance["Status"]);
    require(
        statuses.contains(&status),
        "InvalidInstanceStatus",
        format_args!("{id} is {status}."),
    )?;
    instance["UpdatedAt"] = json!(request.timestamp());
    Ok(instance)
}

pub fn stop(region: &mut Region, request: &Request) -> Result<Value> {
    let id = request.required("InstanceId")?;
    in_status(region, request, id, &[RUNNING])?["StoppedMode"] = json!("KeepCharging");
    region.start_task(request, id, "STOPPING", Some(STOPPED));
    Ok(json!({}))
}

pub fn start(region: &mut Region, request: &Request) -> Result<Value> {
    boot(region, request, "STARTING")
}

fn boot(region: &mut Region, request: &Request, meanwhile: &str) -> Result<Value> {
    let id = request.required("InstanceId")?;
    let instance = in_status(region, request, id, &[STOPPED])?;
    instance["StoppedMode"] = json!("");
    let boots = &mut instance[UNREPORTED]["Boots"];
    *boots = json!(boots.as_u64().unwrap_or_default() + 1);
    region.start_task(request, id, meanwhile, Some(RUNNING));
    Ok(json!({}))
}

pub fn modify_attributes(region: &mut Region, request: &Request) -> Result<Value> {
    let instance =
        in_status(region, request, request.required("InstanceId")?, &[RUNNING, STOPPED])?;
    copy_fields(instance, request, &["InstanceName", "Description"]);
    instances::set_secrets(request, instance).map(|()| json!({}))
}

pub fn modify_type(region: &mut Region, request: &Request) -> Result<Value> {
    let id = request.required("InstanceId")?;
    instances::set_type(request, in_status(region, request, id, &[STOPPED])?)?;
    region.start_task(request, id, "RESIZING", Some(STOPPED));
    Ok(json!({ "InstanceId": id }))
}

pub fn replace_system(region: &mut Region, request: &Request) -> Result<Value> {
    request.pass_over(&["SystemVolumeSize"]);
    let id = request.required("InstanceId")?;
    let mut instance = in_status(region, request, id, &[STOPPED])?.clone();
    instances::install(region, request, &mut instance)?;
    instances::check_hardware(&instance)?;
    *region.get_mut(INSTANCE, id)? = instance;
    boot(region, request, "REBUILDING")
}

pub fn modify_deployment(region: &mut Region, request: &Request) -> Result<Value> {
    let (id, set) = (request.required("InstanceId")?, deployment_set(region, request)?);
    in_status(region, request, id, &[STOPPED])?["DeploymentSetId"] = json!(set);
    Ok(json!({}))
}

/// The set that the request names, or empty text for none.
pub fn deployment_set<'a>(region: &Region, request: &'a Request) -> Result<&'a str> {
    let Some(id) = request.given("DeploymentSetId") else { return Ok("") };
    region.get(DEPLOYMENT_SET, id).map(|_| id)
}

pub fn describe_deployment_sets(region: &Region, request: &Request) -> Result<Value> {
    let all = region.all(DEPLOYMENT_SET);
    let page = listing::describe(request, DEPLOYMENT_SET, "DeploymentSets", &[], all)?;
    Ok(listing::amend(page, "DeploymentSets", |set| {
        let members = region.ids_having(INSTANCE, "DeploymentSetId", text(&set["DeploymentSetId"]));
        set["InstanceIds"] = json!(members);
    }))
}
