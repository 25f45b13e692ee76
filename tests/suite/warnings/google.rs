//! What Google's `validateOnly` finds, and where it must not be believed.

use std::time::Duration;

use ironbridge_sandbox::google::Failure;
use ironbridge_sandbox::{Answer, Effect, Fault, Options};
use ironbridge_tests::{Declaration, Direct, EngineKind, World, block_on, engine_trials, trials};
use libtest_mimic::Trial;
use serde_json::json;

use super::{Row, Table, foreseen};
use crate::google::configs::*;
use crate::google::{Api, LOCATION, cloud, declare, sent, validations, world};

pub fn trials() -> Vec<Trial> {
    let mut all = trials![
        no_case_draws_a_warning,
        nothing_is_asked_where_nothing_can_be_found,
        a_login_that_may_not_write_asks_once_and_hears_nothing,
        only_one_validation_is_waited_for_in_vain,
    ];
    all.extend(engine_trials![EngineKind::MAIN; each_finding_is_shown]);
    all
}

fn admin(name: &str) -> Declaration {
    declare(name, ADMIN_CLUSTER, named(name))
}

fn user(name: &str) -> Declaration {
    declare(name, CLUSTER, small_cluster(name))
}

fn pool(name: &str, cluster: &str) -> Declaration {
    declare(name, NODE_POOL, node_pool(name, cluster))
}

/// `name` is below the location.
fn fail_preflight(world: &World, name: &str) {
    let finding = Some("10.200.0.2 does not answer".to_owned());
    let failure = Failure { message: "Preflight failed".into(), finding, leaves_object: false };
    world.sandbox().google().fail_validations_of(&format!("{LOCATION}/{name}"), failure);
}

fn each_finding_is_shown(kind: EngineKind) {
    let world = world();
    Api::of(&world).create(&format!("{LOCATION}/bareMetalAdminClusters/taken"), &json!({}));
    let membership = |name| {
        let full = format!("projects/sandbox/locations/global/memberships/{name}");
        json!({ "admin_cluster_membership": full })
    };
    let upgrade = json!({ "bare_metal_version": "1.31.0" });
    let rows = vec![
        Row::keep(user("kept")),
        Row::create(admin("sound")),
        Row::create(pool("joining", "kept")),
        Row::create(admin("misnamed").with(json!({ "name": "Mis_named" })))
            .says("create the bare metal admin cluster 'Mis_named': Google answered INVALID_ARG"),
        Row::create(admin("taken")).says("exists already"),
        Row::create(pool("unreachable", "kept")).says("10.200.0.2 does not answer"),
        Row::change(user("upgraded"), upgrade.clone()),
        Row::change(user("emptied"), json!({ "bare_metal_version": "" }))
            .says("refuse to update the bare metal cluster 'emptied'"),
        Row::change(user("checked"), upgrade).says("10.200.0.2 does not answer"),
        // Google would object to each of the rest, and be wrong by the time of the apply.
        Row::change(user("replaced"), membership("other")),
        Row::create(user("new")),
        Row::create(pool("early", "${new.name}")),
        Row::create(pool("orphan", "made-elsewhere")),
        Row::create(pool("following", "${upgraded.name}")),
        Row::create(user("below").with(membership("${sound.name}"))),
        Row::create(admin("unknown").with(json!({ "description": "${sound.uid}" }))),
    ];
    let table = Table::prepare(&world, kind, rows);
    for name in [
        "bareMetalClusters/kept/bareMetalNodePools/unreachable",
        "bareMetalClusters/checked",
        "bareMetalClusters/upgraded/bareMetalNodePools/following",
        "bareMetalClusters/below",
        "bareMetalAdminClusters/unknown",
    ] {
        fail_preflight(&world, name);
    }
    let (objects, before) = (world.sandbox().google().objects(), world.sandbox().requests().len());
    table.check();

    assert_eq!(world.sandbox().google().objects(), objects);
    let requests = world.sandbox().requests().split_off(before);
    let writes = Vec::from_iter(requests.iter().filter(|it| it.method != "GET"));
    assert!(writes.iter().all(|it| it.params["validateOnly"] == "true"), "{writes:#?}");
    assert_eq!(writes.len(), 10, "{writes:#?}");
}

fn no_case_draws_a_warning() {
    super::expect_none_for_cases(cloud());
}

fn nothing_is_asked_where_nothing_can_be_found() {
    let (world, it) = (world(), user("user"));
    let state = Direct::new(&world).apply(it.resource(), None, &it.config).unwrap().1;
    let before = world.sandbox().requests().len();
    for it in [it.clone(), it.with(json!({ "deletion_policy": "ABANDON" }))] {
        assert_eq!(foreseen(&world, it.resource(), Some(&state), &it.config).to_string(), "");
    }
    assert_eq!(world.sandbox().requests().len(), before);
}

/// What one provider says of creating each of these.
fn foresee_all(world: &World, names: &[&str]) -> String {
    let direct = Direct::new(world);
    let foresee = |it: Declaration| {
        let plan = direct.plan(it.resource(), None, &it.config).unwrap();
        block_on(direct.provider.foresee(it.resource(), None, &plan)).to_string()
    };
    names.iter().copied().map(admin).map(foresee).collect()
}

fn a_login_that_may_not_write_asks_once_and_hears_nothing() {
    let world = world();
    let denial =
        json!({ "error": { "code": 403, "status": "PERMISSION_DENIED", "message": "No" } });
    let answer = Answer::status(403).body(&denial.to_string());
    world.sandbox().inject(Fault::new(Effect::AnswerBefore(answer)).times(3));
    assert_eq!(foresee_all(&world, &["Bad", "Worse", "Worst"]), "");
    assert_eq!(validations(&world).len(), 1);
}

fn only_one_validation_is_waited_for_in_vain() {
    let options = Options { task_time: Duration::from_hours(1), ..Options::default() };
    let world = World::with_sandbox(cloud(), options);
    let names = ["first", "second", "third"];
    names.iter().for_each(|name| fail_preflight(&world, &format!("bareMetalAdminClusters/{name}")));
    assert_eq!(foresee_all(&world, &names), "");
    let mut awaited = Vec::from_iter(sent(&world, "GET").into_iter().map(|it| it.path));
    awaited.dedup();
    assert_eq!((validations(&world).len(), awaited.len()), (3, 1));
}
