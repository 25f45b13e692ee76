//! Runs one stack under the real provider and under Ironbridge, each in a sandbox of its own.

use std::thread;

use ironbridge_tests::{Cli, Terraform, World, name_of, with_peer};
use libtest_mimic::Trial;
use serde_json::{Value as Json, json};

use super::recorded::without_blanks;
use super::{cloud, objects, timeless, world};

pub fn trials() -> Vec<Trial> {
    let name = name_of!(both_leave_the_same_cloud_and_accept_each_others_state);
    vec![with_peer(name, cloud(), both_leave_the_same_cloud_and_accept_each_others_state)]
}

type Switch = fn(&Terraform);

fn both_leave_the_same_cloud_and_accept_each_others_state() {
    let (ours, theirs): (Switch, Switch) = (|it| it.switch_to_ours(), |it| it.switch_to_peer());
    // Upstream mostly sleeps, so the two run side by side.
    let runs = [(ours, theirs), (theirs, ours)]
        .map(|(writer, reader)| thread::spawn(move || life_cycle(&world(), writer, reader)));
    let [ours, theirs] = runs.map(|run| run.join().expect("the life cycle passes"));
    let steps = ours.iter().zip(&theirs);
    let found = steps.flat_map(|((what, ours), (_, theirs))| differences(what, ours, theirs));
    assert_eq!(Vec::from_iter(found), [""; 0], "ours, then upstream's");
}

/// Gives what the cloud and the look-ups hold after each step.
fn life_cycle(world: &World, writer: Switch, reader: Switch) -> Vec<(String, Json)> {
    let project = Terraform::new(world, Cli::Terraform);
    project.write(include_str!("stack.tf"));
    let mut seen = Vec::new();
    for variable in ["-var=changed=false", "-var=changed=true"] {
        writer(&project);
        project.run(&["apply", "-auto-approve", variable]).succeeded();
        seen.push((format!("the cloud after {variable}"), json!(objects(world, ""))));
        reader(&project);
        project.plan_with(&[variable]).expect(&[]);
        writer(&project);
        project.run(&["apply", "-auto-approve", "-refresh-only", variable]).succeeded();
        seen.push((format!("the state after {variable}"), comparable(json!(project.state()))));
    }
    project.run(&["destroy", "-auto-approve", "-var=changed=true"]).succeeded();
    seen.push(("the cloud after the destroy".to_owned(), json!(objects(world, ""))));
    seen
}

/// Without what the list of differences names, and the defaults that upstream stores as null.
fn comparable(mut state: Json) -> Json {
    for name in
        ["auto_renew", "auto_renew_period", "period", "user_data", "ipv6_addresses", "eip_address"]
    {
        state["volcengine_ecs_instance.gpu"][name].take();
    }
    state
}

fn differences(path: &str, ours: &Json, theirs: &Json) -> Vec<String> {
    let [ours, theirs] = [ours, theirs].map(|json| without_blanks(&timeless(json)));
    let is_zero = |json: &Json| json.is_null() || *json == false || *json == 0;
    match (&ours, &theirs) {
        (Json::Object(one), Json::Object(other)) => {
            let names = one.keys().chain(other.keys().filter(|name| !one.contains_key(*name)));
            names
                .flat_map(|it| differences(&format!("{path}/{it}"), &ours[it], &theirs[it]))
                .collect()
        }
        (Json::Array(one), Json::Array(other)) if one.len() == other.len() => one
            .iter()
            .zip(other)
            .flat_map(|(ours, theirs)| differences(path, ours, theirs))
            .collect(),
        _ if ours == theirs || (is_zero(&ours) && is_zero(&theirs)) => Vec::new(),
        _ => vec![format!("{path}: {ours}, {theirs}")],
    }
}
