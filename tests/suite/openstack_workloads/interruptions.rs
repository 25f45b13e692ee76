//! A create that is interrupted, or whose reply is lost, leaves nothing unaccounted for.

use std::collections::BTreeSet;

use ironbridge_openstack::CLOUD;
use ironbridge_sandbox::{Effect, Fault, Gate, Options};
use ironbridge_tests::{
    Declaration, EngineKind, Run, Running, Served, Tier, World, engine_trials, items, lab, trials,
};
use libtest_mimic::Trial;
use serde_json::{Value as Json, json};

use super::project::{Project, SERVER, VOLUME, assert_says, server};

pub fn trials() -> Vec<Trial> {
    let mut all = trials![a_lost_reply_names_the_object_and_adopts_nothing];
    all.extend(engine_trials![EngineKind::MAIN; ctrl_c_during_nine_creates_orphans_none]);
    let on_lab = engine_trials![EngineKind::MAIN; ctrl_c_on_the_lab_orphans_none];
    all.extend(Tier::OpenStack.assign_all(on_lab));
    all
}

fn database() -> Json {
    json!({
        "name": "web", "flavor_id": "1", "size": 1,
        "datastore": { "type": "mysql", "version": "8.0" },
    })
}

fn nine_of(kinds: &[(&str, Json)]) -> Vec<Declaration> {
    let declare = |(number, (name, config)): (usize, &(&str, Json))| {
        let served = Served::resource(&CLOUD, &format!("openstack_{name}"));
        Declaration::new(format!("object{number}"), served, &config.clone().into())
    };
    kinds.iter().cycle().take(9).enumerate().map(declare).collect()
}

fn existing(api: &lab::Api, lists: &[(&str, &str, &str)]) -> BTreeSet<String> {
    let ids = |(service, path, plural): &(&str, &str, &str)| {
        let list = api.get(service, path);
        items(&list[plural])
            .iter()
            // A busy Nova lists a server for a moment after its end.
            .filter(|it| it["status"] != "DELETED")
            .map(|it| it["id"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    lists.iter().flat_map(ids).collect()
}

const LISTS: [(&str, &str, &str); 3] = [
    ("volumev3", "volumes/detail", "volumes"),
    ("compute", "servers/detail", "servers"),
    ("database", "instances", "instances"),
];

fn stop(apply: &mut Running) {
    apply.interrupt();
    let is_stopping = |run: &Run| run.mentions("Stopping operation") || run.mentions("^C received");
    apply.wait_until("the engine to stop", is_stopping);
}

/// All nine requests have been carried out and none answered, and the objects never become ready.
fn ctrl_c_during_nine_creates_orphans_none(kind: EngineKind) {
    let options = Options { task_time: std::time::Duration::from_hours(1), ..Options::default() };
    let (world, gate) = (World::with_sandbox(&CLOUD, options), Gate::new());
    let api = lab::Api::of(&world);
    for path in ["/volumes", "/servers", "/instances"] {
        let stall = Fault::new(Effect::StallAfter(gate.clone()));
        world.sandbox().inject(stall.method("POST").matching(path).times(9));
    }
    let project = kind.project(&world);
    // This makes two volumes, which is as many as are sent at a time.
    let kinds = [
        (SERVER, server(json!({}))),
        ("db_instance_v1", database()),
        (VOLUME, json!({ "size": 1 })),
        (SERVER, server(json!({}))),
    ];
    project.declare(&nine_of(&kinds));

    let mut command = project.apply_command();
    command.env("PULUMI_PARALLEL", "9");
    let mut apply = Running::start(command);
    apply.wait_until("nine objects to exist", |_| existing(&api, &LISTS).len() == 9);
    stop(&mut apply);
    gate.release();
    let run = apply.finish();
    assert_eq!(BTreeSet::from_iter(project.ids()), existing(&api, &LISTS), "after {run}");
}

/// Here the creates are caught wherever they happen to be.
fn ctrl_c_on_the_lab_orphans_none(kind: EngineKind) {
    let world = lab::member_world();
    let (api, project) = (lab::Api::of(&world), kind.project(&world));
    project.declare(&nine_of(&[(VOLUME, json!({ "size": 1 })), (SERVER, server(json!({})))]));

    let mut apply = Running::start(project.apply_command());
    apply.wait_until("the first object", |_| !existing(&api, &LISTS[..1]).is_empty());
    stop(&mut apply);
    let run = apply.finish();
    assert_eq!(BTreeSet::from_iter(project.ids()), existing(&api, &LISTS[..2]), "after {run}");
    project.destroy_all();
    assert_eq!(existing(&api, &LISTS[..2]), BTreeSet::new());
}

fn a_lost_reply_names_the_object_and_adopts_nothing() {
    let volume = json!({ "name": "web", "size": 1 });
    let kinds = [(VOLUME, volume), (SERVER, server(json!({}))), ("db_instance_v1", database())];
    for ((name, config), list) in kinds.into_iter().zip(LISTS) {
        let mut project = Project::in_sandbox();
        let lose = Fault::new(Effect::LoseReply).method("POST").matching(list.2);
        let unrelated = super::project::with(&config, json!({ "name": "web-2" }));
        let unrelated = project.create(name, unrelated).id().to_owned();
        for made_so_far in [1, 2] {
            project.world.sandbox().inject(lose.clone());
            let (state, problems) = project.try_create(name, config.clone());
            assert_eq!(state, None);
            assert!(!problems.contains(&unrelated), "{problems}");
            let mut namesakes = existing(&project.api, &[list]);
            namesakes.remove(&unrelated);
            assert_eq!(namesakes.len(), made_so_far, "the request is never sent twice");
            namesakes.iter().for_each(|id| assert_says(&problems, id));
        }
    }
}
