//! A create whose reply is lost makes one object, and that object reaches state.

use ironbridge_sandbox::{Answer, Effect, Gate};
use ironbridge_tests::{Direct, EngineKind, Run, Running, engine_trials, trials};
use libtest_mimic::Trial;
use serde_json::json;

use super::*;

pub fn trials() -> Vec<Trial> {
    let under_engines = engine_trials![EngineKind::MAIN;
        fault_01_a_lost_reply_makes_no_second_cluster,
        ctrl_c_during_a_create_keeps_the_cluster,
    ];
    let in_process = trials![
        every_create_survives_a_lost_reply,
        a_create_in_doubt_is_settled_even_after_ctrl_c,
        a_doubt_that_cannot_be_settled_is_reported,
        a_rule_that_exists_is_not_adopted,
        a_key_pair_that_took_over_the_name_is_not_deleted,
    ];
    under_engines.chain(in_process).collect()
}

fn fault_01_a_lost_reply_makes_no_second_cluster(kind: EngineKind) {
    let world = world();
    world.sandbox().inject(on("CreateHpcCluster", Effect::LoseReply));
    world.sandbox().inject(on("CreateHpcCluster", Effect::AnswerAfter(Answer::status(502))));
    let project = kind.project(&world);
    project.converge(&[cluster()]);

    let statuses = Vec::from_iter(sent(&world, "CreateHpcCluster").iter().map(|it| it.status));
    assert_eq!(statuses, [0, 502, 200]);
    assert_eq!(Vec::from_iter(objects(&world, "hpc").into_keys()), [FIRST_CLUSTER]);
    assert_eq!(project.ids(), [FIRST_CLUSTER]);
}

fn ctrl_c_during_a_create_keeps_the_cluster(kind: EngineKind) {
    let (world, gate) = (world(), Gate::new());
    world.sandbox().inject(on("CreateHpcCluster", Effect::StallAfter(gate.clone())));
    let project = kind.project(&world);
    project.declare(&[cluster()]);

    let mut apply = Running::start(project.apply_command());
    apply.wait_until("the create", |_| gate.is_reached());
    apply.interrupt();
    let is_stopping = |run: &Run| run.mentions("Stopping operation") || run.mentions("^C received");
    apply.wait_until("the engine to stop", is_stopping);
    gate.release();
    let run = apply.finish();
    assert_eq!(project.ids(), [FIRST_CLUSTER], "after {run}");

    project.converge(&[cluster()]);
    assert_eq!(Vec::from_iter(objects(&world, "hpc").into_keys()), project.ids());
}

fn every_create_survives_a_lost_reply() {
    const CREATES: [&str; 7] = [
        "CreateVpc",
        "CreateSubnet",
        "CreateSecurityGroup",
        "AuthorizeSecurityGroupEgress",
        "ImportKeyPair",
        "CreateKeyPair",
        "RunInstances",
    ];
    let world = world();
    CREATES.iter().for_each(|action| world.sandbox().inject(on(action, Effect::LoseReply)));
    let direct = Direct::new(&world);
    let (node, file) = (network(&direct), world.home().join("key.pem"));
    let imported = json!({ "key_pair_name": "imported", "public_key": PUBLIC_KEY });
    let made = json!({ "key_pair_name": "made", "key_file": file });
    let [imported, made] = [imported, made].map(|it| declare("key", "volcengine_ecs_key_pair", it));
    for declaration in [rule(&node), imported, made, node] {
        apply(&direct, None, &declaration).unwrap();
    }

    assert_eq!(CREATES.map(|action| sent(&world, action).len()), [2; 7]);
    // The VPC brings a security group of its own.
    let counts = ["vpc-", "subnet-", "sg-", "kp-", "i-"].map(|it| objects(&world, it).len());
    assert_eq!(counts, [1, 1, 2, 2, 1]);
    assert!(file.exists());
}

fn rule(node: &Declaration) -> Declaration {
    let config = json!({
        "security_group_id": node.config["security_group_ids"][0].as_str(), "direction": "egress",
        "protocol": "tcp", "port_start": 443, "port_end": 443, "cidr_ip": "0.0.0.0/0",
    });
    declare("web", "volcengine_security_group_rule", config)
}

fn a_create_in_doubt_is_settled_even_after_ctrl_c() {
    let world = world();
    let later = Answer::status(504).retry_after(600);
    world.sandbox().inject(on("CreateHpcCluster", Effect::AnswerAfter(later)));
    let (direct, it) = (Direct::new(&world), cluster());
    let planned = direct.plan(it.resource(), None, &it.config).unwrap().planned;
    let outcome = std::thread::scope(|scope| {
        scope.spawn(|| {
            ironbridge_tests::wait_for(|| sent(&world, "CreateHpcCluster").pop());
            direct.provider.stop();
        });
        ironbridge_tests::block_on(direct.provider.create(it.resource(), &planned, None))
    });
    assert_eq!(outcome.instance.expect("it is in state").id(), FIRST_CLUSTER);
    assert_eq!(objects(&world, "hpc").len(), 1);
}

fn a_doubt_that_cannot_be_settled_is_reported() {
    let world = world();
    world.sandbox().inject(on("CreateHpcCluster", Effect::LoseReply));
    world.sandbox().inject(on("CreateHpcCluster", refusal(403, "AccessDenied", "No longer.")));
    let error = expect_error(apply(&Direct::new(&world), None, &cluster()), "may exist");
    assert!(error.contains("AccessDenied"), "{error}");
}

fn a_rule_that_exists_is_not_adopted() {
    let world = world();
    let direct = Direct::new(&world);
    let rule = rule(&network(&direct));
    let theirs = apply(&direct, None, &rule).unwrap();

    world.sandbox().inject(on("AuthorizeSecurityGroupEgress", Effect::LoseReply));
    let planned = direct.plan(rule.resource(), None, &rule.config).unwrap().planned;
    let outcome =
        ironbridge_tests::block_on(direct.provider.create(rule.resource(), &planned, None));
    assert!(outcome.instance.is_none());
    assert_eq!(outcome.diagnostics.0[0].import_id.as_deref(), Some(theirs.id()));
}

fn a_key_pair_that_took_over_the_name_is_not_deleted() {
    let world = world();
    let (direct, api) = (Direct::new(&world), Api::of(&world));
    let config = json!({ "key_pair_name": "shared", "public_key": PUBLIC_KEY });
    let key = declare("key", "volcengine_ecs_key_pair", config);
    let state = apply(&direct, None, &key).unwrap();
    api.ecs("DeleteKeyPairs", &[("KeyPairNames.1", "shared")]);
    api.ecs("CreateKeyPair", &[("KeyPairName", "shared")]);

    direct.delete(key.resource(), &state).unwrap();
    assert_eq!(objects(&world, "kp-").len(), 1);
}
