//! Holds the sandbox to the lab, and to the upstream provider.

use std::collections::BTreeMap;

use ironbridge_openstack::CLOUD;
use ironbridge_tests::{
    Cli, Terraform, World, block_on, lab, name_of, trials, wait_for, with_peer,
};
use libtest_mimic::Trial;
use serde_json::{Value as Json, json};

use super::project::{Project, assert_says};

pub fn trials() -> Vec<Trial> {
    let mut all =
        trials![the_lab_and_the_sandbox_answer_alike as OpenStack, the_rest_is_not_simulated];
    let name = name_of!(upstream_and_we_take_over_each_others_stack);
    all.push(with_peer(name, &CLOUD, upstream_and_we_take_over_each_others_stack));
    all
}

/// One line of `conversation.jsonl`.
#[derive(serde::Deserialize)]
struct Step {
    /// `SERVICE METHOD PATH`, and perhaps a microversion. `{name}` is something kept earlier.
    send: String,
    #[serde(default)]
    body: Json,
    /// Names for parts of the reply, by JSON pointer.
    #[serde(default)]
    keep: BTreeMap<String, String>,
    /// Repeats the request until the reply holds this text.
    until: Option<String>,
    /// The parts whose values must be equal. Of all others only the shape must be.
    #[serde(default)]
    same: Vec<String>,
}

fn converse(api: &lab::Api, steps: &[Step]) -> Vec<(u16, Json)> {
    let client = reqwest::Client::builder().no_proxy().pool_max_idle_per_host(0).build().unwrap();
    let mut kept = BTreeMap::<String, String>::new();
    let take_step = |step: &Step| {
        let filled = |text: String| {
            kept.iter().fold(text, |it, (name, id)| it.replace(&format!("{{{name}}}"), id))
        };
        let line = filled(step.send.clone());
        let words: Vec<_> = line.split(' ').collect();
        let send = || {
            let url = format!("{}/{}", api.endpoint(words[0]), words[2]);
            let mut request =
                client.request(words[1].parse().unwrap(), url).header("X-Auth-Token", &api.token);
            if let Some(version) = words.get(3) {
                let service = words[0].trim_end_matches("v3");
                request = request.header("OpenStack-API-Version", format!("{service} {version}"));
            }
            if !step.body.is_null() {
                request = request
                    .header("Content-Type", "application/json")
                    .body(filled(step.body.to_string()));
            }
            block_on(async {
                let reply = request.send().await.unwrap();
                (reply.status().as_u16(), reply.json::<Json>().await.unwrap_or_default())
            })
        };
        let is_awaited = |(_, reply): &(u16, Json)| {
            step.until.as_ref().is_none_or(|it| reply.to_string().contains(it))
        };
        let (status, reply) = wait_for(|| Some(send()).filter(is_awaited)).expect(&step.send);
        for (name, pointer) in &step.keep {
            let found = reply.pointer(pointer).and_then(Json::as_str);
            kept.insert(
                name.clone(),
                found.unwrap_or_else(|| panic!("{line}: {reply}")).to_owned(),
            );
        }
        (status, reply)
    };
    steps.iter().map(take_step).collect()
}

/// Where the sandbox has a field that the lab lacks, or has with another type.
fn inventions(simulated: &Json, real: &Json, path: &str) -> Vec<String> {
    match (simulated, real) {
        (Json::Object(fields), Json::Object(others)) => {
            let compare = |(name, value): (&String, &Json)| match others.get(name) {
                Some(other) => inventions(value, other, &format!("{path}/{name}")),
                None => vec![format!("{path}/{name}")],
            };
            fields.iter().flat_map(compare).collect()
        }
        (Json::Array(ours), Json::Array(theirs)) => ours
            .iter()
            .zip(theirs)
            .flat_map(|(ours, theirs)| inventions(ours, theirs, path))
            .collect(),
        (Json::Null, _) | (_, Json::Null) => Vec::new(),
        _ if std::mem::discriminant(simulated) == std::mem::discriminant(real) => Vec::new(),
        _ => vec![path.to_owned()],
    }
}

fn the_lab_and_the_sandbox_answer_alike() {
    let lines = include_str!("conversation.jsonl").lines();
    let steps: Vec<Step> = lines.map(|line| serde_json::from_str(line).expect(line)).collect();
    let (mut real, simulated) = (Project::on_lab(), Project::in_sandbox());
    let network = real.create("networking_network_v2", json!({ "name": "private" }));
    real.create(
        "networking_subnet_v2",
        json!({ "network_id": network.id(), "cidr": "10.0.0.0/24" }),
    );

    let mut differences = inventions(&simulated.api.login, &real.api.login, "token");
    let replies = converse(&simulated.api, &steps).into_iter().zip(converse(&real.api, &steps));
    for (step, ((status, reply), (real_status, real_reply))) in steps.iter().zip(replies) {
        let mut places = inventions(&reply, &real_reply, "");
        let differs = |it: &&String| {
            reply.pointer(it).is_none() || reply.pointer(it) != real_reply.pointer(it)
        };
        places.extend(step.same.iter().filter(differs).cloned());
        if status != real_status || !places.is_empty() {
            let Step { send, body, .. } = step;
            differences.push(format!("{send} {body}: {places:?}\n sandbox {status} {reply}\n lab {real_status} {real_reply}"));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

fn the_rest_is_not_simulated() {
    let mut project = Project::in_sandbox();
    for (name, config) in [
        ("networking_router_v2", json!({})),
        ("compute_keypair_v2", json!({ "name": "a" })),
        ("identity_project_v3", json!({ "name": "a" })),
        ("blockstorage_volume_v3", json!({ "size": 1, "snapshot_id": "a" })),
    ] {
        assert_says(&project.try_create(name, config).1, "not simulated");
    }
}

fn upstream_and_we_take_over_each_others_stack() {
    let world = World::new(&CLOUD);
    let project = Terraform::new(&world, Cli::Terraform);
    project.write(include_str!("simulated_stack.tf"));
    project.switch_to_peer();
    project.apply();
    project.expect_no_changes();
    project.switch_to_ours();
    project.expect_no_changes();
    project.destroy();

    project.apply();
    project.switch_to_peer();
    project.expect_no_changes();
    project.destroy();
}
