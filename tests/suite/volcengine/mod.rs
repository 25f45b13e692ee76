//! What is particular to Volcengine.

mod api;
mod instances;
mod logins;
mod lost_replies;
mod recorded;
mod scale;
mod sdks;
mod signing;
mod upstream;
mod upstream_faults;

use std::collections::BTreeMap;

pub use api::Api;
use ironbridge_core::{Cloud, Instance, ResourceType};
use ironbridge_sandbox::{Answer, Effect, Fault, Request};
use ironbridge_tests::{Declaration, Direct, Served, World};
use libtest_mimic::Trial;
use serde_json::{Value as Json, json};

pub const PASSWORD: &str = "Open-Sesame-7";
pub const PUBLIC_KEY: &str = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5 tester";
const CLUSTER: &str = "volcengine_ecs_hpc_cluster";
const FIRST_CLUSTER: &str = "hpcCluster-000001";

pub fn trials() -> Vec<Trial> {
    let modules = [
        instances::trials,
        logins::trials,
        lost_replies::trials,
        recorded::trials,
        scale::trials,
        sdks::trials,
        signing::trials,
        upstream::trials,
        upstream_faults::trials,
    ];
    modules.into_iter().flat_map(|trials| trials()).collect()
}

pub fn cloud() -> &'static Cloud {
    &ironbridge_volcengine::CLOUD
}

pub fn world() -> World {
    World::new(cloud())
}

fn resource(type_name: &str) -> &'static ResourceType {
    cloud().resource(type_name).expect("the type is served")
}

pub fn declare(name: &str, type_name: &str, config: Json) -> Declaration {
    Declaration::new(name, Served::resource(cloud(), type_name), &config.into())
}

pub fn cluster() -> Declaration {
    declare("training", CLUSTER, json!({ "zone_id": "cn-beijing-a", "name": "training" }))
}

/// Brings an object to its declaration in process. An error holds the diagnostics.
fn apply(direct: &Direct, prior: Option<&Instance>, it: &Declaration) -> Result<Instance, String> {
    let applied = direct.apply(it.resource(), prior, &it.config);
    applied.map(|(_, state)| state).map_err(|error| error.to_string())
}

/// A VPC, a subnet and a security group, and the least that an instance in them needs.
pub fn network(direct: &Direct) -> Declaration {
    let create = |type_name, config| {
        apply(direct, None, &declare("it", type_name, config)).unwrap().id().to_owned()
    };
    let vpc = create("volcengine_vpc", json!({ "cidr_block": "10.0.0.0/16" }));
    let subnet = json!({ "vpc_id": vpc, "zone_id": "cn-beijing-a", "cidr_block": "10.0.0.0/24" });
    let config = json!({
        "instance_type": "ecs.g3i.large", "image_id": "image-ubuntu", "password": PASSWORD,
        "subnet_id": create("volcengine_subnet", subnet),
        "security_group_ids": [create("volcengine_security_group", json!({ "vpc_id": vpc }))],
        "system_volume_type": "ESSD_PL0", "system_volume_size": 40,
    });
    declare("node", "volcengine_ecs_instance", config)
}

/// The objects whose ids start with `prefix`.
fn objects(world: &World, prefix: &str) -> BTreeMap<String, Json> {
    let mut all = world.sandbox().volcengine().objects("cn-beijing");
    all.retain(|id, _| id.starts_with(prefix));
    all
}

/// The JSON without the times in it, which differ from run to run.
fn timeless(json: &Json) -> Json {
    match json {
        Json::String(text) if text.ends_with("+08:00") && !text.contains("23:59:59") => {
            json!("TIME")
        }
        Json::Array(all) => all.iter().map(timeless).collect(),
        Json::Object(all) => all.iter().map(|(name, it)| (name.clone(), timeless(it))).collect(),
        other => other.clone(),
    }
}

pub fn sent(world: &World, action: &str) -> Vec<Request> {
    let mut requests = world.sandbox().requests();
    requests.retain(|request| request.params.get("Action").is_some_and(|it| it == action));
    requests
}

pub fn on(action: &str, effect: Effect) -> Fault {
    Fault::new(effect).matching(&format!("Action={action}&"))
}

pub fn refusal(status: u16, code: &str, message: &str) -> Effect {
    let error = json!({ "Code": code, "Message": message });
    let body = json!({ "ResponseMetadata": { "RequestId": "request-7", "Error": error } });
    Effect::AnswerBefore(Answer::status(status).body(&body.to_string()))
}

fn result(result: Json) -> Effect {
    let body = json!({ "ResponseMetadata": { "RequestId": "request-7" }, "Result": result });
    Effect::AnswerBefore(Answer::status(200).body(&body.to_string()))
}

#[track_caller]
fn expect_error<T>(outcome: Result<T, impl ToString>, words: &str) -> String {
    let error = outcome.err().expect("it succeeded").to_string();
    assert!(error.contains(words), "{error:?} lacks {words:?}");
    error
}
