//! However the create of an admin cluster ends, the next apply ends with one cluster, in state.
//! These are upstream's faults 1 to 4.

use ironbridge_sandbox::google::Failure;
use ironbridge_sandbox::{Answer, Effect, Fault, Gate};
use ironbridge_tests::{
    Cli, Engine, EngineKind, Pulumi, Run, Running, Terraform, Tier, World, engine_trials,
    read_file, trials,
};
use libtest_mimic::Trial;
use serde_json::json;

use super::{ADMIN, Api, VALIDATION, admin, object, sent, world};

const ADDRESS: &str = "google_gkeonprem_bare_metal_admin_cluster.admin";

pub fn trials() -> Vec<Trial> {
    let mut all = Tier::Engines.assign_all(trials![
        a_timed_out_create_is_taken_over,
        a_timed_out_create_is_finished_by_pulumi,
        under_create_before_destroy_the_error_gives_untaint,
        a_run_that_stopped_after_the_delete_is_told_to_import,
        a_cluster_with_another_uid_is_not_taken_over,
        each_ambiguous_reply_ends_with_one_cluster,
        a_rival_of_the_same_moment_is_not_adopted,
    ]);
    all.extend(engine_trials![EngineKind::ALL;
        a_failed_create_is_repaired,
        an_interrupted_create_stops_at_once_and_is_taken_over,
    ]);
    all.extend(engine_trials![EngineKind::MAIN;
        a_destroy_warns_and_the_next_create_gives_the_import_command,
        a_failed_create_is_repaired_with_a_corrected_configuration,
        a_create_that_left_nothing_leaves_no_state,
        a_create_that_cannot_be_checked_is_kept_in_state,
    ]);
    all
}

fn fail_next_create(world: &World, leaves_object: bool) {
    world.sandbox().google().fail_next_operation(Failure {
        message: "Preflight checks failed".into(),
        finding: Some("10.200.0.2 cannot be reached".into()),
        leaves_object,
    });
}

/// Requires one healthy cluster that was created once, is in state, and plans no change.
fn expect_one_cluster(world: &World, project: &dyn Engine) {
    assert_eq!(project.ids(), [ADMIN]);
    assert_eq!(Vec::from_iter(world.sandbox().google().objects().keys()), [ADMIN]);
    assert_eq!(object(world, ADMIN)["state"], "RUNNING");
    assert_eq!(sent(world, "DELETE"), []);
    project.expect_no_changes();
}

fn a_destroy_warns_and_the_next_create_gives_the_import_command(kind: EngineKind) {
    let world = world();
    let project = kind.project(&world);
    project.converge(&[admin()]);
    Run::of(project.destroy_command()).succeeded().says("still exists").says("UNENROLL");
    assert_eq!(sent(&world, "DELETE"), []);

    Run::of(project.apply_command()).failed().says("exists already").says(&match kind {
        EngineKind::Pulumi => format!("BareMetalAdminCluster admin {ADMIN}"),
        _ => format!("terraform import ADDRESS {ADMIN}"),
    });
    assert_eq!(project.ids(), [""; 0]);
}

fn a_failed_create_is_repaired(kind: EngineKind) {
    let world = world();
    let project = kind.project(&world);
    project.declare(&[admin()]);
    fail_next_create(&world, true);
    Run::of(project.apply_command()).failed().says("10.200.0.2 cannot be reached");
    let failed = object(&world, ADMIN);
    assert_eq!((project.ids(), &failed["state"]), (vec![ADMIN.into()], &json!("ERROR")));

    // A repair that fails is as recoverable as the create.
    fail_next_create(&world, true);
    Run::of(project.apply_command()).failed().says("10.200.0.2 cannot be reached");
    Run::of(project.apply_command()).succeeded();
    expect_one_cluster(&world, &*project);
    assert_eq!(object(&world, ADMIN)["uid"], failed["uid"]);
}

fn a_failed_create_is_repaired_with_a_corrected_configuration(kind: EngineKind) {
    let world = world();
    let project = kind.project(&world);
    let wrong = json!({ "proxy": { "uri": "http://wrong" }, "annotations": { "old": "1" } });
    project.declare(&[admin().with(wrong)]);
    fail_next_create(&world, true);
    Run::of(project.apply_command()).failed();

    project.converge(&[admin().with(json!({ "bare_metal_version": "1.31.0" }))]);
    expect_one_cluster(&world, &*project);
    let cluster = object(&world, ADMIN);
    assert_eq!(cluster["bareMetalVersion"], "1.31.0");
    assert!(cluster["proxy"].is_null() && cluster["annotations"].is_null(), "{cluster}");
}

fn a_create_that_left_nothing_leaves_no_state(kind: EngineKind) {
    let world = world();
    let project = kind.project(&world);
    project.declare(&[admin()]);
    fail_next_create(&world, false);
    Run::of(project.apply_command()).failed().says("Preflight checks failed");
    assert_eq!(project.ids(), [""; 0]);
    Run::of(project.apply_command()).succeeded();
    expect_one_cluster(&world, &*project);
}

/// The reply is lost, and then the API refuses everything.
fn a_create_that_cannot_be_checked_is_kept_in_state(kind: EngineKind) {
    for first in [Effect::LoseReply, Effect::DropRequest] {
        let world = world();
        let project = kind.project(&world);
        project.declare(&[admin()]);
        world.sandbox().inject(Fault::new(first).method("POST").except(VALIDATION));
        let refusal = Effect::AnswerBefore(Answer::status(403));
        world.sandbox().inject(Fault::new(refusal).except(VALIDATION).skip(1).times(usize::MAX));
        Run::of(project.apply_command()).failed().says("kept in state");
        assert_eq!(project.ids(), [ADMIN]);

        world.sandbox().clear_faults();
        Run::of(project.apply_command()).succeeded();
        expect_one_cluster(&world, &*project);
    }
}

fn an_interrupted_create_stops_at_once_and_is_taken_over(kind: EngineKind) {
    let world = world();
    let project = kind.project(&world);
    project.declare(&[admin()]);
    world.sandbox().google().hold_operations(true);

    let mut apply = Running::start(project.apply_command());
    let is_polled = || sent(&world, "GET").iter().any(|it| it.path.contains("/operations/"));
    apply.wait_until("a look at the operation", |_| is_polled());
    apply.interrupt();
    // The operation is still held, so ending at all shows that the run did not wait for it.
    apply.finish().failed().says("Interrupted while waiting for the operation");
    assert_eq!(project.ids(), [ADMIN]);
    apply_again_while_it_provisions(&world, &*project);
}

/// The second run must wait for the first one's operation, and has nothing to add to it.
fn apply_again_while_it_provisions(world: &World, project: &dyn Engine) {
    let looks = sent(world, "GET").len();
    let mut apply = Running::start(project.apply_command());
    apply.wait_until("it to wait", |_| sent(world, "GET").len() > looks + 4);
    world.sandbox().google().hold_operations(false);
    apply.finish().succeeded();
    expect_one_cluster(world, project);
    assert_eq!((sent(world, "POST").len(), sent(world, "PATCH").len()), (1, 0));
}

fn a_timed_out_create_is_taken_over() {
    let world = world();
    let project = Terraform::new(&world, Cli::Terraform);
    project.declare(&[admin().with(json!({ "timeouts": { "create": "2s" } }))]);
    world.sandbox().google().hold_operations(true);
    project.try_apply().failed().says("Timed out after 2s");
    assert!(read_file(&project.state_file()).contains("tainted"));
    project.declare(&[admin()]);
    apply_again_while_it_provisions(&world, &project);
}

fn a_timed_out_create_is_finished_by_pulumi() {
    let world = world();
    let project = Pulumi::new(&world);
    project.write(&json!({ "resources": { "admin": {
        "type": admin().resource().name.pulumi[0],
        "properties": { "name": "admin", "location": "us-west1" },
        "options": { "customTimeouts": { "create": "2s" } },
    } } }));
    world.sandbox().google().hold_operations(true);
    project.try_up().failed().says("Timed out after 2s");
    let notes = project.state()["admin"]["outputs"]["__meta"].to_string();
    assert!(notes.contains("/operations/operation-"), "state does not name the operation: {notes}");
    apply_again_while_it_provisions(&world, &project);
}

/// A project whose create has failed and left the cluster behind.
fn tainted<'a>(world: &'a World, lifecycle: &str) -> Terraform<'a> {
    let project = Terraform::new(world, Cli::Terraform);
    project.write(&format!(
        r#"resource "google_gkeonprem_bare_metal_admin_cluster" "admin" {{
          name               = "admin"
          location           = "us-west1"
          bare_metal_version = "1.30.0"
          {lifecycle}
        }}"#
    ));
    fail_next_create(world, true);
    project.try_apply().failed();
    project
}

fn under_create_before_destroy_the_error_gives_untaint() {
    let world = world();
    let project = tainted(&world, "lifecycle { create_before_destroy = true }");
    project.try_apply().failed().says("terraform untaint ADDRESS");
    project.run(&["untaint", ADDRESS]).succeeded();
    project.apply();
    expect_one_cluster(&world, &project);
}

fn a_run_that_stopped_after_the_delete_is_told_to_import() {
    let world = world();
    let project = tainted(&world, "");
    project.destroy();
    project.try_apply().failed().says(&format!("terraform import ADDRESS {ADMIN}"));
    project.import(ADDRESS, ADMIN);
    project.run(&["apply", "-auto-approve", "-replace", ADDRESS]).succeeded().says("Took over");
    expect_one_cluster(&world, &project);
}

fn a_cluster_with_another_uid_is_not_taken_over() {
    let world = world();
    let project = tainted(&world, "");
    project.plan().expect(&[(ADDRESS, "replace")]);
    let api = Api::of(&world);
    api.write("DELETE", &format!("{ADMIN}:unenroll"), &json!(null));
    api.create(ADMIN, &json!({ "description": "theirs" }));

    project.run(&["apply", "saved.tfplan"]).failed().says("exists already");
    assert_eq!((project.ids().len(), sent(&world, "PATCH").len()), (0, 0));
}

fn each_ambiguous_reply_ends_with_one_cluster() {
    let after = |status| Effect::AnswerAfter(Answer::status(status));
    let before = Effect::AnswerBefore(Answer::status(503));
    for effect in
        [Effect::LoseReply, Effect::DropRequest, after(504), after(503), after(200), before]
    {
        let world = world();
        let project = Terraform::new(&world, Cli::Terraform);
        world.sandbox().inject(Fault::new(effect).method("POST").except(VALIDATION));
        project.declare(&[admin()]);
        project.apply();
        expect_one_cluster(&world, &project);
    }
}

/// Somebody takes the name between our look and our create, whose refusal may then be lost.
fn a_rival_of_the_same_moment_is_not_adopted() {
    for (is_lost, theirs) in [(false, "1.30.0"), (true, "1.29.0")] {
        let (world, gate) = (world(), Gate::new());
        let project = Terraform::new(&world, Cli::Terraform);
        project.declare(&[admin()]);
        world.sandbox().inject(Fault::new(Effect::StallAfter(gate.clone())).method("GET"));
        let mut apply = Running::start(project.apply_command());
        apply.wait_until("the look at the name", |_| gate.is_reached());
        Api::of(&world).create(ADMIN, &json!({ "bareMetalVersion": theirs }));
        if is_lost {
            world.sandbox().inject(Fault::new(Effect::LoseReply).method("POST").except(VALIDATION));
        }
        gate.release();
        apply.finish().failed().says("exists already");
        assert_eq!(project.ids(), [""; 0]);
    }
}
