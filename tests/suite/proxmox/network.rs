//! An edit to a node's network counts only once a reload has applied it.

use ironbridge_core::Action;
use ironbridge_sandbox::{Answer, Effect, Fault};
use ironbridge_tests::{Direct, EngineKind, Run, World, block_on, engine_trials, trials};
use libtest_mimic::Trial;
use reqwest::Method;
use serde_json::{Value as Json, json};

use super::firewall::{apply, resource};
use super::{Api, declare, world};

const BRIDGE: &str = "proxmox_network_linux_bridge";
const NETWORK: &str = "nodes/pve1/network";

pub fn trials() -> Vec<Trial> {
    let mut all = trials![
        lost_requests_and_replies_leave_one_active_bridge,
        a_deletion_that_was_not_applied_stays_in_state,
        another_interface_is_not_taken_over,
    ];
    all.extend(engine_trials![EngineKind::MAIN; a_failed_reload_is_made_up_for]);
    all
}

fn bridge(comment: &str) -> Json {
    json!({ "node_name": "pve1", "name": "vmbr1", "ports": ["eno2"], "comment": comment })
}

/// The bridge that the node runs with: what is left once staged edits are thrown away.
fn running(world: &World) -> Option<Json> {
    let api = Api::of(world);
    api.send(Method::DELETE, NETWORK, &[]);
    api.get(NETWORK).as_array().unwrap().iter().find(|it| it["iface"] == "vmbr1").cloned()
}

/// Refuses the PUT that follows `skip` others.
fn refuse_reload(world: &World, skip: usize) {
    let refusal = Effect::AnswerBefore(Answer::status(403));
    world.sandbox().inject(Fault::new(refusal).method("PUT").skip(skip));
}

fn lost_requests_and_replies_leave_one_active_bridge() {
    let world = world();
    let direct = Direct::new(&world);
    for effect in [Effect::DropRequest, Effect::LoseReply] {
        for (method, nth) in
            [("POST", 0), ("PUT", 0), ("PUT", 1), ("PUT", 2), ("PUT", 3), ("DELETE", 0)]
        {
            let fault = Fault::new(effect.clone()).method(method).skip(nth);
            world.sandbox().inject(if method == "DELETE" {
                fault.matching("vmbr1")
            } else {
                fault
            });
            let state = apply(&direct, BRIDGE, None, &bridge("first"));
            assert_eq!(running(&world).unwrap()["comments"], "first\n");
            let state = apply(&direct, BRIDGE, Some(&state), &bridge("second"));
            assert_eq!(running(&world).unwrap()["comments"], "second\n");
            direct.delete(resource(BRIDGE), &state).unwrap();
            assert_eq!(running(&world), None);
        }
    }
    assert_eq!(world.sandbox().requests().iter().filter(|it| it.status == 0).count(), 12);
}

fn a_failed_reload_is_made_up_for(kind: EngineKind) {
    let world = world();
    let project = kind.project(&world);
    project.converge(&[declare("lab", BRIDGE, bridge("first"))]);
    let changed = [declare("lab", BRIDGE, bridge("second"))];
    project.declare(&changed);
    refuse_reload(&world, 1);
    Run::of(project.apply_command()).failed().says("403");
    project.converge(&changed);
    assert_eq!(running(&world).unwrap()["comments"], "second\n");
}

fn a_deletion_that_was_not_applied_stays_in_state() {
    let world = world();
    let (direct, bridges) = (Direct::new(&world), resource(BRIDGE));
    let state = apply(&direct, BRIDGE, None, &bridge("first"));
    refuse_reload(&world, 0);
    let outcome = block_on(direct.provider.delete(bridges, &state, None));
    assert!(outcome.diagnostics.has_errors());
    let state =
        direct.refresh(bridges, &outcome.instance.unwrap()).unwrap().expect("it still runs");
    let plan = direct.plan(bridges, Some(&state), &bridge("first").into()).unwrap();
    assert_eq!(plan.action, Action::Update);
    direct.delete(bridges, &state).unwrap();
    assert_eq!(running(&world), None);
}

fn another_interface_is_not_taken_over() {
    let world = world();
    let (direct, bridges) = (Direct::new(&world), resource(BRIDGE));
    Api::of(&world).post(NETWORK, &[("iface", "vmbr1"), ("type", "bridge"), ("autostart", "1")]);
    world.sandbox().inject(Fault::new(Effect::LoseReply).method("POST"));
    let config = json!({ "node_name": "pve1", "name": "vmbr1" });
    let plan = direct.plan(bridges, None, &config.into()).unwrap();
    let outcome = block_on(direct.provider.create(bridges, &plan.planned, None));
    assert_eq!(outcome.instance, None);
    assert_eq!(outcome.diagnostics.0[0].import_id.as_deref(), Some("pve1:vmbr1"));
    let said = direct.import(bridges, "pve1:eno1").unwrap_err().to_string();
    assert!(said.contains("Its type is eth, not bridge"), "{said}");
}
