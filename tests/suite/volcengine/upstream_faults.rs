//! The right behaviour where upstream has a fault. `lost_replies` has the first, and `logins` the
//! seventh to the ninth.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use ironbridge_core::Action;
use ironbridge_sandbox::Options;
use ironbridge_tests::{block_on, read_file, trials, write_file};

use super::*;

pub fn trials() -> Vec<Trial> {
    trials![
        fault_02_a_cluster_deleted_elsewhere_leaves_the_state,
        fault_03_no_refusal_is_taken_for_gone,
        fault_04_an_unset_project_is_whatever_the_cloud_says,
        fault_05_the_platforms_tags_are_hidden,
        fault_06_a_reply_without_a_next_token_is_the_last_page,
        fault_10_a_private_key_is_saved_for_its_owner_and_overwrites_nothing,
        fault_10_a_key_file_that_cannot_be_written_stops_the_create,
        fault_10_a_private_key_with_nowhere_to_go_draws_a_warning,
        fault_10_a_pair_whose_private_key_never_came_is_removed,
        fault_11_a_wait_starts_with_a_read,
        fault_12_a_removed_description_is_cleared,
    ]
}

fn fault_02_a_cluster_deleted_elsewhere_leaves_the_state() {
    let world = world();
    let direct = Direct::new(&world);
    let state = apply(&direct, None, &cluster()).unwrap();
    Api::of(&world).ecs("DeleteHpcCluster", &[("HpcClusterId", state.id())]);
    assert_eq!(direct.refresh(resource(CLUSTER), &state).unwrap(), None);
}

fn fault_03_no_refusal_is_taken_for_gone() {
    let world = world();
    let direct = Direct::new(&world);
    let state = apply(&direct, None, &cluster()).unwrap();
    let misleading = [
        (refusal(401, "InvalidAccessKey", "The key is invalid."), "InvalidAccessKey"),
        (refusal(404, "InvalidActionOrVersion", "Not found."), "request-7"),
        (refusal(404, "InvalidProject.NotFound", "It does not exist."), "InvalidProject"),
        (refusal(200, "AccessDenied", "Under status 200."), "AccessDenied"),
        (Effect::AnswerBefore(Answer::status(404).body("{}")), "not the API's"),
    ];
    for (effect, words) in misleading {
        world.sandbox().inject(Fault::new(effect).times(usize::MAX));
        expect_error(direct.refresh(resource(CLUSTER), &state), words);
        let outcome = block_on(direct.provider.delete(resource(CLUSTER), &state, None));
        assert!(outcome.instance.is_some() && outcome.diagnostics.has_errors(), "after {words}");
        world.sandbox().clear_faults();
    }
}

fn fault_04_an_unset_project_is_whatever_the_cloud_says() {
    let world = world();
    let direct = Direct::new(&world);
    let state = apply(&direct, None, &cluster()).unwrap();
    assert_eq!(state.value["project_name"].as_str(), Some("default"));
    let plan = direct.plan(resource(CLUSTER), Some(&state), &cluster().config).unwrap();
    assert_eq!(plan.action, Action::NoChange);
}

/// The cluster of [`cluster`] as the API describes it, on a page with no `NextToken`.
fn described(tags: Json) -> Effect {
    result(json!({ "HpcClusters": [{
        "HpcClusterId": FIRST_CLUSTER, "Name": "training", "ZoneId": "cn-beijing-a", "Tags": tags,
    }]}))
}

fn fault_05_the_platforms_tags_are_hidden() {
    let world = world();
    let direct = Direct::new(&world);
    let tags = ["sys:tag:createdBy", "volc:ecs:linked", "team"];
    let tags = tags.map(|key| json!({ "Key": key, "Value": "x" }));
    world.sandbox().inject(on("DescribeHpcClusters", described(json!(tags))));
    let mut state = direct.import(resource(CLUSTER), FIRST_CLUSTER).unwrap();
    let own = json!([{ "key": "team", "value": "x" }]);
    assert_eq!(Json::from(&state.value["tags"]), own);

    // Upstream has stored them.
    state.value.insert("tags", json!([own[0], { "key": "sys:tag:createdBy", "value": "x" }]));
    let config = cluster().with(json!({ "tags": own })).config;
    let plan = direct.plan(resource(CLUSTER), Some(&state), &config).unwrap();
    assert_eq!(plan.action, Action::NoChange);
}

fn fault_06_a_reply_without_a_next_token_is_the_last_page() {
    let world = world();
    world.sandbox().inject(on("DescribeHpcClusters", described(Json::Null)));
    let state = Direct::new(&world).import(resource(CLUSTER), FIRST_CLUSTER).unwrap();
    assert_eq!(state.value["name"].as_str(), Some("training"));
    assert_eq!(sent(&world, "DescribeHpcClusters").len(), 1);
}

fn key_pair(file: Option<&std::path::Path>) -> Declaration {
    declare("key", "volcengine_ecs_key_pair", json!({ "key_pair_name": "made", "key_file": file }))
}

fn fault_10_a_private_key_is_saved_for_its_owner_and_overwrites_nothing() {
    let world = world();
    let file = world.home().join("key.pem");
    write_file(&file, "an older key");
    let state = apply(&Direct::new(&world), None, &key_pair(Some(&file))).unwrap();

    assert_eq!(read_file(&file), format!("Simulated private key of {}\n", state.id()));
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o400);
    assert_eq!(read_file(&world.home().join("key.pem.1.old")), "an older key");
    assert!(!Json::from(&state.value).to_string().contains("private key"));
}

fn fault_10_a_key_file_that_cannot_be_written_stops_the_create() {
    let world = world();
    for file in [world.home().join("missing/key.pem"), world.home()] {
        let outcome = apply(&Direct::new(&world), None, &key_pair(Some(&file)));
        expect_error(outcome, "Cannot write the private key");
    }
    assert_eq!(world.sandbox().requests(), []);
}

fn fault_10_a_private_key_with_nowhere_to_go_draws_a_warning() {
    let (world, key) = (world(), key_pair(None));
    let plan = Direct::new(&world).plan(key.resource(), None, &key.config).unwrap();
    assert!(plan.warnings.to_string().contains("Set key_file"), "{}", plan.warnings);
}

fn fault_10_a_pair_whose_private_key_never_came_is_removed() {
    let world = world();
    let body = json!({ "ResponseMetadata": {}, "Result": { "KeyPairId": "kp-000001" } });
    let answer = Answer::status(200).body(&body.to_string());
    world.sandbox().inject(on("CreateKeyPair", Effect::AnswerAfter(answer)));
    let key = key_pair(Some(&world.home().join("key.pem")));
    expect_error(apply(&Direct::new(&world), None, &key), "gave no private key");
    assert_eq!(objects(&world, "kp-").len(), 0);
    assert_eq!(fs::read_dir(world.home()).unwrap().count(), 0);
}

/// Upstream's first read comes after a second, by when this task is over.
fn fault_11_a_wait_starts_with_a_read() {
    let options = Options { task_time: Duration::from_millis(990), ..Options::default() };
    let world = World::with_sandbox(cloud(), options);
    let vpc = declare("it", "volcengine_vpc", json!({ "cidr_block": "10.0.0.0/16" }));
    let state = apply(&Direct::new(&world), None, &vpc).unwrap();
    assert_eq!(state.value["status"].as_str(), Some("Available"));
    assert!(sent(&world, "DescribeVpcs").len() > 1, "no read found the VPC still pending");
}

fn fault_12_a_removed_description_is_cleared() {
    let world = world();
    let direct = Direct::new(&world);
    let state = apply(&direct, None, &cluster().with(json!({ "description": "old" }))).unwrap();
    assert_eq!(objects(&world, "hpc")[FIRST_CLUSTER]["Description"], "old");
    apply(&direct, Some(&state), &cluster()).unwrap();
    assert_eq!(objects(&world, "hpc")[FIRST_CLUSTER]["Description"], "");
}
