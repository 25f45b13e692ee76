//! The account's services: projects, which all exist, and subscriptions.

use serde_json::{Value, json};

use super::{
    ACCOUNT, Handler, ecs,
    error::{Refusal, Result, require},
    region::{Kind, Region},
    request::Request,
    vpc,
};

pub fn iam_handler(action: &str) -> Option<Handler> {
    Some(match action {
        "GetProject" => Handler::Read(|_, request| {
            Ok(json!({ "AccountID": ACCOUNT, "ProjectName": request.required("ProjectName")? }))
        }),
        "MoveProjectResource" => Handler::Write(move_to_project),
        _ => return None,
    })
}

pub fn billing_handler(action: &str) -> Option<Handler> {
    (action == "UnsubscribeInstance").then_some(Handler::Write(ecs::unsubscribe))
}

/// The kind that tag calls and TRNs know by this name.
pub fn kind_named(service: &str, name: &str) -> Result<Kind> {
    Ok(match (service, name) {
        ("ecs", "hpccluster") => ecs::HPC_CLUSTER,
        ("ecs", "instance") => ecs::INSTANCE,
        ("ecs", "keypair") => ecs::KEY_PAIR,
        ("vpc", "securitygroup") => vpc::SECURITY_GROUP,
        ("vpc", "subnet") => vpc::SUBNET,
        ("vpc", "vpc") => vpc::VPC,
        _ => return Err(Refusal::malformed("ResourceType")),
    })
}

fn move_to_project(region: &mut Region, request: &Request) -> Result<Value> {
    let project = request.required("TargetProjectName")?;
    request.required("ResourceTrn.1")?;
    for trn in request.list("ResourceTrn") {
        let ["trn", service, place, account, name, id] = Vec::from_iter(trn.split([':', '/']))[..]
        else {
            return Err(Refusal::malformed("ResourceTrn"));
        };
        let is_ours = place == request.region && account == ACCOUNT.to_string();
        require(is_ours, "InvalidResourceTrn.Malformed", "It is of another region or account.")?;
        region.get_mut(kind_named(service, name)?, id)?["ProjectName"] = json!(project);
        for volume in region.ids_having(ecs::VOLUME, "InstanceId", id) {
            region.get_mut(ecs::VOLUME, &volume)?["ProjectName"] = json!(project);
        }
    }
    Ok(json!({}))
}
