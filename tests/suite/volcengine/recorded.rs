//! Upstream's recorded life cycle of an HPC cluster, step by step.

use std::fs;
use std::path::{Path, PathBuf};

use ironbridge_tests::{
    Cli, Terraform, Tier, items, name_of, read_file, with_reference, write_file,
};
use libtest_mimic::Trial;
use serde_json::{Value as Json, json};

use super::{Api, objects, timeless, world};

const CASE: &str = "cases/volcengine-hpc-cluster";

pub fn trials() -> Vec<Trial> {
    let name = name_of!(each_step_leaves_the_cloud_and_the_state_as_upstream_did);
    Tier::Engines.assign_all([with_reference(
        name,
        each_step_leaves_the_cloud_and_the_state_as_upstream_did,
    )])
}

fn json_in(path: &Path) -> Json {
    serde_json::from_str(&read_file(path)).unwrap()
}

/// One cloud gets our requests and the other the recorded ones.
fn each_step_leaves_the_cloud_and_the_state_as_upstream_did(reference: PathBuf) {
    let (ours, theirs) = (world(), world());
    let project = Terraform::new(&ours, Cli::Terraform);
    let steps = json_in(&reference.join(CASE).join("steps.json"));
    assert_eq!(items(&steps).len(), 10);
    for step in items(&steps) {
        let name = step["step"].as_str().unwrap();
        let folder = reference.join(CASE).join(name);
        // Upstream never clears the description, so it lasts until the cluster is replaced.
        let shows_fault = ("05".."08").contains(&name);
        let put_right = |json: Json| match shows_fault {
            true => timeless(&json).to_string().replace("训练 a*b~c+d/e", "").parse().unwrap(),
            false => timeless(&json),
        };

        replay(&Api::of(&theirs), &folder);
        project.copy_from(&folder);
        if step["before"] == "state emptied" {
            fs::remove_file(project.state_file()).unwrap();
        }
        let command = Vec::from_iter(step["command"].as_str().unwrap().split(' ').skip(1));
        project.run(&command).succeeded();
        let [left, expected] = [&ours, &theirs].map(|world| json!(objects(world, "hpc")));
        assert_eq!(timeless(&left), put_right(expected), "the cloud after {name}");

        if folder.join("state.json").exists() {
            let written = timeless(&json!(project.state()));
            write_file(&project.state_file(), read_file(&folder.join("state.json")));
            let recorded = put_right(json!(project.state()));
            assert_eq!(
                without_blanks(&written),
                without_blanks(&recorded),
                "the state after {name}"
            );
            if command[0] != "destroy" {
                project.expect_no_changes();
            }
        }
    }
}

/// Sends the recorded requests, and requires the recorded replies.
fn replay(api: &Api, step: &Path) {
    for request in items(&json_in(&step.join("requests.json"))) {
        let params = serde_json::from_value(request["query"].clone()).unwrap();
        let result = api.send(request["service"].as_str().unwrap(), &params).unwrap();
        let [ours, recorded] = [&result, &request["response"]["Result"]].map(without_blanks);
        assert_eq!(timeless(&ours), timeless(&recorded), "the reply to {params:?}");
    }
}

/// SDKv2 takes null, an empty value and an absent one for the same, and sets have no order.
pub fn without_blanks(json: &Json) -> Json {
    let is_blank = |it: &Json| [json!(null), json!(""), json!([]), json!({})].contains(it);
    match json {
        Json::Array(all) => {
            let mut all = Vec::from_iter(all.iter().map(without_blanks));
            if all.iter().all(|it| it.get("Key").is_some()) {
                all.sort_by_key(|tag| tag["Key"].to_string());
            }
            all.into()
        }
        Json::Object(all) => {
            let all = all.iter().map(|(name, it)| (name.clone(), without_blanks(it)));
            all.filter(|(_, it)| !is_blank(it)).collect()
        }
        other => other.clone(),
    }
}
