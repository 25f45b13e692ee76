//! An object that exists reaches state, once, and somebody else's never does.

use ironbridge_sandbox::{Effect, Fault, Gate};
use ironbridge_tests::{EngineKind, Run, Running, engine_trials};
use libtest_mimic::Trial;

use crate::proxmox::{Api, web_rule, world};

pub fn trials() -> Vec<Trial> {
    let faults = engine_trials![EngineKind::MAIN;
        a_lost_reply_ends_with_one_rule,
        a_dropped_request_is_sent_again,
        a_collision_names_the_import_command,
        a_collision_with_a_lost_reply_adopts_nothing,
    ];
    faults.chain(engine_trials![EngineKind::ALL; ctrl_c_during_a_write_keeps_the_object]).collect()
}

fn on_create_of_rule(effect: Effect) -> Fault {
    Fault::new(effect).method("POST").matching("/ha/rules")
}

fn a_lost_reply_ends_with_one_rule(kind: EngineKind) {
    assert_eq!(statuses_of_creates_despite(Effect::LoseReply, kind), [0]);
}

fn a_dropped_request_is_sent_again(kind: EngineKind) {
    assert_eq!(statuses_of_creates_despite(Effect::DropRequest, kind), [0, 200]);
}

fn statuses_of_creates_despite(effect: Effect, kind: EngineKind) -> Vec<u16> {
    let world = world();
    world.sandbox().inject(on_create_of_rule(effect));
    let project = kind.project(&world);
    project.converge(&web_rule());
    assert_eq!(project.ids(), ["vm:100", "web"]);
    assert_eq!(Api::of(&world).rule_names(), ["web"]);

    let requests = world.sandbox().requests().into_iter();
    let creates = requests.filter(|each| each.method == "POST" && each.path.ends_with("/ha/rules"));
    creates.map(|request| request.status).collect()
}

fn a_collision_names_the_import_command(kind: EngineKind) {
    collide(kind, None);
}

fn a_collision_with_a_lost_reply_adopts_nothing(kind: EngineKind) {
    collide(kind, Some(on_create_of_rule(Effect::LoseReply)));
}

/// The other rule is just like ours, so only its age tells that it is not.
fn collide(kind: EngineKind, fault: Option<Fault>) {
    let world = world();
    let project = kind.project(&world);
    project.converge(&web_rule()[..1]);
    let theirs =
        [("rule", "web"), ("type", "node-affinity"), ("resources", "vm:100"), ("nodes", "pve1:1")];
    Api::of(&world).post("cluster/ha/rules", &theirs);
    fault.into_iter().for_each(|fault| world.sandbox().inject(fault));

    project.declare(&web_rule());
    Run::of(project.apply_command()).failed().says("exists already").says(match kind {
        EngineKind::Pulumi => "pulumi import proxmoxve:index/harule:Harule web web",
        _ => "terraform import ADDRESS web",
    });
    assert_eq!(project.ids(), ["vm:100"]);
}

fn ctrl_c_during_a_write_keeps_the_object(kind: EngineKind) {
    let (world, gate) = (world(), Gate::new());
    world.sandbox().inject(on_create_of_rule(Effect::StallAfter(gate.clone())));
    let project = kind.project(&world);
    project.declare(&web_rule());

    let mut apply = Running::start(project.apply_command());
    apply.wait_until("the rule's write", |_| gate.is_reached());
    apply.interrupt();
    let is_stopping = |run: &Run| run.mentions("Stopping operation") || run.mentions("^C received");
    apply.wait_until("the engine to stop", is_stopping);
    gate.release();
    let run = apply.finish();

    assert_eq!(project.ids(), ["vm:100", "web"], "after {run}");
    project.expect_no_changes();
}
