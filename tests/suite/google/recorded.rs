//! Runs each step that was recorded with the upstream provider. In a second sandbox the recorded
//! requests are sent again, and both must end with the same objects.

use std::path::Path;

use ironbridge_tests::{Cli, Terraform, Tier, World, items, read_file, with_reference, write_file};
use libtest_mimic::Trial;
use serde_json::{Value as Json, json};

use super::{Api, world};

const CASES: [&str; 7] = [
    "google-admin-cluster/basic",
    "google-admin-cluster/full",
    "google-other-resources/bare-metal-cluster",
    "google-other-resources/bare-metal-node-pool",
    "google-other-resources/vmware-admin-cluster",
    "google-other-resources/vmware-cluster",
    "google-other-resources/vmware-node-pool",
];
const LOCATION: &str = "projects/my-project/locations/us-west1";
/// What a server makes up, by its name in the API and in state.
const MADE_UP: [&str; 8] = [
    "uid",
    "etag",
    "createTime",
    "updateTime",
    "lastTransitionTime",
    "create_time",
    "update_time",
    "last_transition_time",
];

pub fn trials() -> Vec<Trial> {
    let of_case = |case: &'static str| {
        let name = format!("google::recorded::{}", case.rsplit('/').next().unwrap_or(case));
        with_reference(name, move |reference| run(&reference.join("cases").join(case)))
    };
    Tier::Engines.assign_all(CASES.map(of_case))
}

fn run(case: &Path) {
    let worlds @ [ours, upstreams] = &[world(), world()];
    if case.to_string_lossy().ends_with("node-pool") {
        worlds.iter().for_each(|world| create_parents(world, case));
    }
    let project = Terraform::new(ours, Cli::Terraform);
    project.copy_from(&case.join("01-create"));

    for step in items(&json_file(&case.join("steps.json"))) {
        let folder = case.join(step["step"].as_str().expect("a step has a name"));
        project.write(&read_file(&folder.join("main.tf")));
        match step["before"].as_str() {
            None => {}
            Some("state emptied") => write_file(&project.state_file(), ""),
            Some("annotation outside=kept added at the API") => {
                let name = format!("{LOCATION}/bareMetalAdminClusters/my-cluster");
                worlds.iter().for_each(|world| Api::of(world).annotate(&name, "outside", "kept"));
            }
            Some(other) => panic!("{other:?} is not understood"),
        }

        let command: Vec<_> = step["command"].as_str().unwrap_or_default().split(' ').collect();
        let run = project.run(&command[1..]);
        assert_eq!(run.is_success(), step["exit_code"] == 0, "{step}: {run}");
        assert!(step["exit_code"] != 2 || run.mentions("1 to change"), "{step}: {run}");
        replay(upstreams, &folder);
        assert_eq!(objects(ours), objects(upstreams), "{step}");
        if folder.join("state.json").exists() {
            compare_states(&project, &folder.join("state.json"), command[1] == "apply");
        }
    }
}

fn replay(world: &World, step: &Path) {
    let api = Api::of(world);
    for request in items(&json_file(&step.join("requests.json"))) {
        let text = |json: &Json| json.as_str().unwrap_or_default().to_owned();
        if request["method"] != "GET" {
            let query = request["query"].as_object().into_iter().flatten();
            let query: Vec<_> =
                query.map(|(key, value)| format!("{key}={}", text(value))).collect();
            let path = format!("{}?{}", &text(&request["path"])["/v1/".len()..], query.join("&"));
            let (status, reply) = api.send(&text(&request["method"]), &path, &request["body"]);
            assert_eq!(status, request["status"], "{path}: {reply}");
        }
    }
}

/// Our state must hold what upstream's does, and upstream's must plan no change here.
fn compare_states(project: &Terraform, recorded: &Path, is_applied: bool) {
    let [ours, theirs] = [&*project.state_file(), recorded].map(json_file);
    let [mut our_object, their_object] =
        [&ours, &theirs].map(|state| state["resources"][0]["instances"][0].clone());
    if their_object.is_null() {
        return assert_eq!(our_object, Json::Null);
    }
    assert_eq!(our_object["identity"], their_object["identity"]);
    // The sandbox reports these, and the mock behind the recordings did not.
    let attributes = &mut our_object["attributes"];
    for output in ["/vcenter/0/address", "/platform_config/0/platform_version"] {
        if their_object["attributes"].pointer(output) == Some(&json!("")) {
            attributes.pointer_mut(output).map(Json::take);
        }
    }
    assert_eq!(essence(attributes), essence(&their_object["attributes"]), "{recorded:?}");

    if is_applied {
        write_file(&project.state_file(), theirs.to_string());
        project.expect_no_changes();
        write_file(&project.state_file(), ours.to_string());
    }
}

/// The recordings' node pools have no cluster, which the sandbox would refuse.
fn create_parents(world: &World, case: &Path) {
    for (collection, sibling) in
        [("bareMetalClusters", "bare-metal-cluster"), ("vmwareClusters", "vmware-cluster")]
    {
        let requests = json_file(&case.with_file_name(sibling).join("01-create/requests.json"));
        Api::of(world).create(&format!("{LOCATION}/{collection}/parent"), &requests[0]["body"]);
    }
}

fn objects(world: &World) -> Json {
    essence(&json!(world.sandbox().google().objects()))
}

/// Without what is made up, null, empty text or an empty map.
fn essence(json: &Json) -> Json {
    match json {
        Json::Object(fields) => {
            let fields = fields.iter().filter(|(name, _)| !MADE_UP.contains(&name.as_str()));
            let fields = fields.map(|(name, value)| (name.clone(), essence(value)));
            fields
                .filter(|(_, value)| ![json!(null), json!({}), json!("")].contains(value))
                .collect()
        }
        Json::Array(all) => all.iter().map(essence).collect(),
        other => other.clone(),
    }
}

fn json_file(path: &Path) -> Json {
    serde_json::from_str(&read_file(path)).expect("it is JSON")
}
