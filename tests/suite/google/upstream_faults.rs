//! What the official provider gets wrong, apart from creates (`recovery`) and logins (`logins`).

use std::time::{Duration, Instant};

use ironbridge_core::Action;
use ironbridge_sandbox::google::Failure;
use ironbridge_sandbox::{Answer, Effect, Fault, Gate, Options};
use ironbridge_tests::{
    Cli, Declaration, Direct, Engine, EngineKind, Run, Running, Terraform, World, engine_trials,
    trials,
};
use libtest_mimic::Trial;
use serde_json::{Value as Json, json};

use super::configs::*;
use super::{ADMIN, Api, LOCATION, VALIDATION, admin, cloud, declare, object, sent, world};

pub fn trials() -> Vec<Trial> {
    let mut all = trials![
        a_short_operation_is_polled_soon as Engines,
        an_operation_that_is_not_yet_visible_is_awaited,
        retry_after_is_honoured,
        an_annotation_added_during_the_apply_is_kept as Engines,
        an_update_keeps_fields_that_have_no_attribute,
        a_lost_reply_to_an_update_or_delete_is_harmless,
        a_node_pool_in_another_cluster_is_replaced,
        writing_out_a_block_that_the_server_filled_in_replaces_nothing,
        the_server_decides_on_taints_and_runtimes,
        each_skipped_validation_is_a_parameter,
    ];
    all.extend(engine_trials![EngineKind::MAIN;
        a_failed_update_stores_what_the_api_holds,
        zero_values_settle,
        what_the_server_fills_in_settles_and_drift_still_shows,
    ]);
    all
}

fn create(direct: &Direct, declaration: &Declaration) -> ironbridge_core::Instance {
    direct.apply(declaration.resource(), None, &declaration.config).unwrap().1
}

/// At upstream's fixed pace, the second look would come after an hour.
fn a_short_operation_is_polled_soon() {
    let world = world();
    let project = Terraform::new(&world, Cli::Terraform);
    project.write(r#"provider "google" { poll_interval = "1h" }"#);
    project.declare(&[admin()]);
    world.sandbox().google().hold_operations(true);

    let mut apply = Running::start(project.apply_command());
    let looks = || sent(&world, "GET").iter().filter(|it| it.path.contains("/operations/")).count();
    apply.wait_until("five looks at the operation", |_| looks() >= 5);
    world.sandbox().google().hold_operations(false);
    apply.finish().succeeded();
}

fn an_operation_that_is_not_yet_visible_is_awaited() {
    let world = world();
    let not_found = Answer::status(404).body(r#"{"error": {"status": "NOT_FOUND"}}"#);
    let fault = Fault::new(Effect::AnswerBefore(not_found)).matching("/operations/").times(2);
    world.sandbox().inject(fault);
    assert_eq!(create(&Direct::new(&world), &admin()).value["state"].as_str(), Some("RUNNING"));
}

fn retry_after_is_honoured() {
    for status in [429, 503] {
        let (world, started) = (world(), Instant::now());
        let busy = Effect::AnswerBefore(Answer::status(status).retry_after(1));
        world.sandbox().inject(Fault::new(busy).method("POST"));
        create(&Direct::new(&world), &admin());
        assert!(started.elapsed() >= Duration::from_secs(1));
        assert_eq!(Vec::from_iter(sent(&world, "POST").iter().map(|it| it.status)), [status, 200]);
    }
}

fn a_failed_update_stores_what_the_api_holds(kind: EngineKind) {
    let world = world();
    let project = kind.project(&world);
    project.converge(&[admin()]);
    let upgraded = [admin().with(json!({ "bare_metal_version": "9.9.9" }))];
    project.declare(&upgraded);
    let failure = Failure { message: "No such version".into(), ..Failure::default() };
    world.sandbox().google().fail_next_operation(failure);
    Run::of(project.apply_command()).failed().says("No such version");

    let stored = &project.values(&upgraded)["admin"];
    assert_eq!(stored["bare_metal_version"].as_str(), Some("1.30.0"));
    project.converge(&upgraded);
    assert_eq!(object(&world, ADMIN)["bareMetalVersion"], "9.9.9");
}

/// One key comes between the plan and the apply, and one between our read and our write.
fn an_annotation_added_during_the_apply_is_kept() {
    let (world, gate) = (world(), Gate::new());
    let project = Terraform::new(&world, Cli::Terraform);
    project.converge(&[admin().with(json!({ "annotations": { "old": "1" } }))]);
    project.declare(&[admin().with(json!({ "annotations": { "new": "1" } }))]);
    project.plan();
    Api::of(&world).annotate(ADMIN, "early", "1");

    world
        .sandbox()
        .inject(Fault::new(Effect::StallBefore(gate.clone())).method("PATCH").except(VALIDATION));
    let mut apply = Running::start(project.command(&["apply", "saved.tfplan"]));
    apply.wait_until("the update", |_| gate.is_reached());
    Api::of(&world).annotate(ADMIN, "late", "1");
    gate.release();
    apply.finish().succeeded();

    assert_eq!(
        object(&world, ADMIN)["annotations"],
        json!({ "early": "1", "late": "1", "new": "1" })
    );
    project.expect_no_changes();
}

fn an_update_keeps_fields_that_have_no_attribute() {
    let world = world();
    let (direct, name) = (Direct::new(&world), format!("{LOCATION}/vmwareClusters/user"));
    let user = declare("user", VMWARE_CLUSTER, small_vmware_cluster("user"));
    let state = create(&direct, &user);
    Api::of(&world).set(&name, "dataplaneV2", json!({ "forwardMode": "DSR" }));

    let changed = user.with(json!({ "dataplane_v2": { "advanced_networking": true } }));
    direct.apply(user.resource(), Some(&state), &changed.config).unwrap();
    let expected = json!({ "forwardMode": "DSR", "advancedNetworking": true });
    assert_eq!(object(&world, &name)["dataplaneV2"], expected);
    assert_eq!(sent(&world, "PATCH")[1].params["updateMask"], "dataplaneV2");
}

fn a_lost_reply_to_an_update_or_delete_is_harmless() {
    let options = Options { task_time: Duration::from_millis(300), ..Options::default() };
    let world = World::with_sandbox(cloud(), options);
    let (direct, user) = (Direct::new(&world), declare("user", CLUSTER, small_cluster("user")));
    let state = create(&direct, &user);
    for method in ["PATCH", "DELETE"] {
        world.sandbox().inject(Fault::new(Effect::LoseReply).method(method));
    }
    let changed = user.with(json!({ "description": "second" }));
    let (_, state) = direct.apply(user.resource(), Some(&state), &changed.config).unwrap();
    assert_eq!(object(&world, state.id())["description"], "second");
    direct.delete(user.resource(), &state).unwrap();
    assert_eq!(object(&world, state.id()), Json::Null);
}

fn a_node_pool_in_another_cluster_is_replaced() {
    let world = world();
    let direct = Direct::new(&world);
    for name in ["one", "two"] {
        create(&direct, &declare(name, VMWARE_CLUSTER, small_vmware_cluster(name)));
    }
    let pool = |cluster: &str| declare("pool", VMWARE_NODE_POOL, vmware_node_pool("pool", cluster));
    let state = create(&direct, &pool("one"));
    let moved =
        |cluster: &str| direct.apply(pool("").resource(), Some(&state), &pool(cluster).config);

    assert_eq!(moved(&format!("{LOCATION}/vmwareClusters/one")).unwrap().0, Action::NoChange);
    let (action, new) = moved("two").unwrap();
    assert_eq!(action, Action::Replace);
    assert_eq!(new.id(), format!("{LOCATION}/vmwareClusters/two/vmwareNodePools/pool"));
    assert_eq!(object(&world, state.id()), Json::Null);
}

fn zero_values_settle(kind: EngineKind) {
    let world = world();
    let zeros = json!({
        "annotations": { "empty": "" },
        "load_balancer": admin_load_balancer(json!({ "manual_lb_config": { "enabled": false } })),
        "cluster_operations": { "enable_application_logs": false },
    });
    kind.project(&world).converge(&[admin().with(zeros)]);
    let cluster = object(&world, ADMIN);
    assert_eq!(cluster["annotations"], json!({ "empty": "" }));
    assert_eq!(cluster["loadBalancer"]["manualLbConfig"], Json::Null);
}

fn what_the_server_fills_in_settles_and_drift_still_shows(kind: EngineKind) {
    let world = world();
    let defaults = json!({ "nodeConfig": { "maxPodsPerNode": "110" }, "description": "default" });
    world.sandbox().google().fill_in(defaults);
    let project = kind.project(&world);
    project.converge(&[admin()]);
    project.converge(&[admin().with(json!({ "bare_metal_version": "1.31.0" }))]);

    Api::of(&world).set(ADMIN, "nodeConfig", json!({ "maxPodsPerNode": 32 }));
    Run::of(project.refresh_command()).succeeded();
    Run::of(project.apply_command()).succeeded();
    assert_eq!(object(&world, ADMIN)["nodeConfig"]["maxPodsPerNode"], "110");
    project.expect_no_changes();
}

fn writing_out_a_block_that_the_server_filled_in_replaces_nothing() {
    let world = world();
    let network = json!({ "vcenterNetwork": "VM Network", "dhcpIpConfig": { "enabled": true } });
    world.sandbox().google().fill_in(json!({ "networkConfig": network }));
    let direct = Direct::new(&world);
    let user = declare("user", VMWARE_CLUSTER, small_vmware_cluster("user"));
    let state = create(&direct, &user);

    let written = user.with(json!({ "network_config": dhcp_network() }));
    let (action, _) = direct.apply(user.resource(), Some(&state), &written.config).unwrap();
    assert_eq!(action, Action::Update);
}

fn the_server_decides_on_taints_and_runtimes() {
    let world = world();
    let (direct, user) = (Direct::new(&world), declare("user", CLUSTER, small_cluster("user")));
    let docker = user.with(json!({ "node_config": { "container_runtime": "DOCKER" } }));
    let machines = json!({ "node_pool_config": { "operating_system": "WINDOWS" } });
    let windows =
        user.with(json!({ "control_plane": { "control_plane_node_pool_config": machines } }));
    for invalid in [docker, windows] {
        let error = direct.apply(user.resource(), None, &invalid.config).unwrap_err().to_string();
        assert!(error.contains("Google answered INVALID_ARGUMENT"), "{error}");
    }

    create(&direct, &user);
    for (name, effect) in [("a", "NO_SCHEDULE"), ("b", "EFFECT_UNSPECIFIED")] {
        let taint = json!({ "node_pool_config": { "taints": { "effect": effect } } });
        let pool = declare("pool", NODE_POOL, node_pool(name, "user")).with(taint);
        let state = create(&direct, &pool);
        assert_eq!(direct.refresh(pool.resource(), &state).unwrap(), Some(state));
    }
    assert!(sent(&world, "POST")[3].params["nodePoolConfig"].contains(r#""effect":"NO_SCHEDULE""#));
}

fn each_skipped_validation_is_a_parameter() {
    let world = world();
    let direct = Direct::new(&world);
    let plain = declare("user", VMWARE_CLUSTER, small_vmware_cluster("user"));
    let state = create(&direct, &plain);
    let skipping = plain.with(json!({ "skip_validations": ["DNS", "VIPS"], "description": "new" }));
    direct.apply(plain.resource(), Some(&state), &skipping.config).unwrap();
    create(&direct, &skipping.with(json!({ "name": "other" })));

    let writes = [sent(&world, "POST"), sent(&world, "PATCH")].concat();
    let skipped = writes.iter().map(|it| it.params.get("skipValidations").map(String::as_str));
    assert_eq!(Vec::from_iter(skipped), [None, Some("DNS&VIPS"), Some("DNS&VIPS")]);
}
