//! What the life-cycle harness cannot show of firewalls.

use std::thread;

use ironbridge_core::{Action, Instance, ResourceType};
use ironbridge_sandbox::{Answer, Effect, Fault, Gate};
use ironbridge_tests::{
    Direct, EngineKind, Served, World, block_on, engine_trials, items, programs, trials, wait_for,
};
use libtest_mimic::Trial;
use serde_json::{Value as Json, json};

use super::fixture::Fixture;
use super::{Api, cloud, declare, world};

pub const ALIAS: &str = "proxmox_virtual_environment_firewall_alias";
pub const CLUSTER: &str = "proxmox_virtual_environment_cluster_firewall";
pub const GROUP: &str = "proxmox_virtual_environment_cluster_firewall_security_group";
pub const IP_SET: &str = "proxmox_virtual_environment_firewall_ipset";
pub const OPTIONS: &str = "proxmox_virtual_environment_firewall_options";
pub const RULES: &str = "proxmox_virtual_environment_firewall_rules";

const CLUSTER_RULES: &str = "cluster/firewall/rules";

pub fn trials() -> Vec<Trial> {
    let mut all = trials![
        editing_rules_never_passes_through_a_lockout,
        no_lost_write_doubles_or_drops_anything,
        a_rule_that_someone_slips_in_shifts_no_edit,
        a_refused_rule_leaves_the_old_ones_in_force,
        what_was_there_first_is_not_taken_over,
        a_guests_firewall_follows_it_to_another_node,
        a_rename_in_doubt_loses_nothing,
        a_group_holds_no_group_and_no_interface,
        a_set_that_others_fill_keeps_its_members as Engines,
        bad_input_is_refused_before_any_request,
    ];
    all.extend(engine_trials![EngineKind::MAIN; a_new_name_keeps_the_object]);
    all
}

pub fn resource(name: &str) -> &'static ResourceType {
    match Served::resource(cloud(), name) {
        Served::Resource(resource) => resource,
        Served::DataSource(_) => unreachable!("it was looked for among the resources"),
    }
}

pub fn apply(direct: &Direct, name: &str, prior: Option<&Instance>, config: &Json) -> Instance {
    direct.apply(resource(name), prior, &config.clone().into()).unwrap().1
}

/// An update that must fail. Returns what it leaves in state, and what it says.
pub fn failed_update(
    direct: &Direct,
    name: &str,
    prior: &Instance,
    config: &Json,
) -> (Instance, String) {
    let plan = direct.plan(resource(name), Some(prior), &config.clone().into()).unwrap();
    let outcome = block_on(direct.provider.update(resource(name), prior, &plan.planned, None));
    assert!(outcome.diagnostics.has_errors());
    (outcome.instance.unwrap(), outcome.diagnostics.to_string())
}

/// Incoming rules, each an action and a port; with no port, for all traffic.
fn rules(list: &[(&str, &str)]) -> Json {
    let rule = |(action, port): &(&str, &str)| {
        let proto = if port.is_empty() { "" } else { "tcp" };
        json!({ "type": "in", "action": action, "proto": proto, "dport": port })
    };
    json!({ "rule": Json::from_iter(list.iter().map(rule)) })
}

/// The rules that Proxmox enforces, in the form that [`rules`] takes.
fn in_force(api: &Api, path: &str) -> Vec<(String, String)> {
    let text = |value: &Json| value.as_str().unwrap_or_default().to_owned();
    let all = api.get(path);
    let enabled = items(&all).iter().filter(|rule| rule["enable"] == 1);
    enabled.map(|rule| (text(&rule["action"]), text(&rule["dport"]))).collect()
}

#[track_caller]
fn expect_rules(api: &Api, path: &str, expected: &[(&str, &str)]) {
    assert_eq!(json!(in_force(api, path)), json!(expected));
    assert_eq!(items(&api.get(path)).len(), expected.len(), "a disabled rule is left over");
}

const OLD: &[(&str, &str)] = &[("ACCEPT", "22"), ("DROP", "23"), ("ACCEPT", "8006"), ("DROP", "")];
/// SSH gets a rule of another form, the last rule changes, and two swap places.
const NEW: &[(&str, &str)] =
    &[("ACCEPT", "8006"), ("DROP", "23"), ("ACCEPT", "22,443"), ("REJECT", "")];

/// Runs `work`, and calls `look` before each of its requests.
fn step_by_step(world: &World, work: impl FnOnce() + Send, mut look: impl FnMut()) {
    let stall = || {
        let gate = Gate::new();
        world.sandbox().inject(Fault::new(Effect::StallBefore(gate.clone())));
        gate
    };
    let mut gate = stall();
    thread::scope(|threads| {
        let worker = threads.spawn(work);
        loop {
            wait_for(|| (gate.is_reached() || worker.is_finished()).then_some(())).unwrap();
            if !gate.is_reached() {
                return world.sandbox().clear_faults();
            }
            let looked = std::panic::catch_unwind(std::panic::AssertUnwindSafe(&mut look));
            let next = looked.is_ok().then(stall);
            gate.release();
            gate = next.expect("the look found nothing wrong");
        }
    });
}

fn editing_rules_never_passes_through_a_lockout() {
    let world = world();
    let (direct, api) = (Direct::new(&world), Api::of(&world));
    let verdict = |list: &[(String, String)], port: &str| {
        let matches = |ports: &str| ports.is_empty() || ports.split(',').any(|it| it == port);
        list.iter().find(|(_, ports)| matches(ports)).map(|(action, _)| action.clone())
    };
    let mut state = None;
    for wanted in [OLD, NEW, OLD, &[]] {
        let (before, mut seen) = (in_force(&api, CLUSTER_RULES), Vec::new());
        let work = || state = Some(apply(&direct, RULES, state.as_ref(), &rules(wanted)));
        step_by_step(&world, work, || seen.push(in_force(&api, CLUSTER_RULES)));
        expect_rules(&api, CLUSTER_RULES, wanted);
        let after = in_force(&api, CLUSTER_RULES);
        assert!(seen.iter().any(|list| ![&before, &after].contains(&list)), "no step was seen");
        for list in &seen {
            for port in ["22", "23", "443", "8006", "9999"] {
                let allowed = [verdict(&before, port), verdict(&after, port)];
                assert!(allowed.contains(&verdict(list, port)), "port {port} under {list:?}");
            }
        }
    }
}

/// Each write in the life of a group and of an IP set goes wrong once: its reply is lost, or
/// with `IRONBRIDGE_TEST_ALL` in two more ways.
fn no_lost_write_doubles_or_drops_anything() {
    let group = |name, list| json!({ "name": name, "rule": rules(list)["rule"] });
    let set = |name, members: [&str; 2]| json!({ "name": name, "cidr": members.map(|it| json!({ "name": it })) });
    let life = |world: &World| {
        let (direct, api) = (Direct::new(world), Api::of(world));
        let state = apply(&direct, GROUP, None, &group("old", OLD));
        expect_rules(&api, "cluster/firewall/groups/old", OLD);
        let state = apply(&direct, GROUP, Some(&state), &group("new", NEW));
        expect_rules(&api, "cluster/firewall/groups/new", NEW);
        direct.delete(resource(GROUP), &state).unwrap();

        let state = apply(&direct, IP_SET, None, &set("old", ["10.0.0.0/8", "10.1.1.1"]));
        let state = apply(&direct, IP_SET, Some(&state), &set("new", ["10.1.1.1", "10.2.0.0/16"]));
        let members = api.get("cluster/firewall/ipset/new");
        assert_eq!(
            Vec::from_iter(items(&members).iter().map(|it| &it["cidr"])),
            ["10.1.1.1", "10.2.0.0/16"]
        );
        direct.delete(resource(IP_SET), &state).unwrap();
        for left in ["groups", "ipset"] {
            assert_eq!(api.get(&format!("cluster/firewall/{left}")), json!([]));
        }
    };
    let calm = &world();
    life(calm);
    let effects =
        [Effect::LoseReply, Effect::DropRequest, Effect::AnswerAfter(Answer::status(429))];
    let count = if programs::is_on("IRONBRIDGE_TEST_ALL") { effects.len() } else { 1 };
    thread::scope(|threads| {
        for effect in effects.into_iter().take(count) {
            threads.spawn(move || {
                let world = world();
                for method in ["POST", "PUT", "DELETE"] {
                    let writes =
                        calm.sandbox().requests().into_iter().filter(|it| it.method == method);
                    for nth in 0..writes.count() {
                        world.sandbox().inject(Fault::new(effect.clone()).method(method).skip(nth));
                        life(&world);
                    }
                }
            });
        }
    });
}

fn a_rule_that_someone_slips_in_shifts_no_edit() {
    let world = world();
    let (direct, api) = (Direct::new(&world), Api::of(&world));
    let state = apply(&direct, RULES, None, &rules(OLD));
    let gate = Gate::new();
    world.sandbox().inject(Fault::new(Effect::StallBefore(gate.clone())).method("DELETE"));
    thread::scope(|threads| {
        threads.spawn(|| apply(&direct, RULES, Some(&state), &rules(&OLD[..3])));
        block_on(gate.reached());
        api.post(CLUSTER_RULES, &[("type", "in"), ("action", "DROP")]);
        gate.release();
    });
    expect_rules(&api, CLUSTER_RULES, &OLD[..3]);
    // Had the delete hit the rule that moved into its place, that would have been added again.
    let posts = world.sandbox().requests().into_iter().filter(|it| it.method == "POST");
    assert_eq!(posts.count(), OLD.len() + 1);
}

fn a_refused_rule_leaves_the_old_ones_in_force() {
    let world = world();
    let (direct, api) = (Direct::new(&world), Api::of(&world));
    let mut bad = rules(NEW);
    bad["rule"][2]["source"] = json!("+nowhere");
    let state = apply(&direct, RULES, None, &rules(OLD));
    let (state, said) = failed_update(&direct, RULES, &state, &bad);
    assert!(said.contains("no such ipset 'nowhere'"), "{said}");
    assert_eq!(json!(in_force(&api, CLUSTER_RULES)), json!(OLD));
    apply(&direct, RULES, Some(&state), &rules(NEW));
    expect_rules(&api, CLUSTER_RULES, NEW);
}

fn what_was_there_first_is_not_taken_over() {
    let world = world();
    let (direct, api) = (Direct::new(&world), Api::of(&world));
    api.post(CLUSTER_RULES, &[("type", "in"), ("action", "DROP"), ("enable", "1")]);
    api.post("cluster/firewall/groups", &[("group", "theirs")]);
    api.post("cluster/firewall/ipset", &[("name", "theirs")]);
    api.post("cluster/firewall/aliases", &[("name", "Theirs"), ("cidr", "192.0.2.1")]);
    for (name, config, import_id) in [
        (RULES, rules(OLD), "cluster"),
        (GROUP, json!({ "name": "theirs" }), "theirs"),
        (IP_SET, json!({ "name": "theirs" }), "cluster/theirs"),
        (ALIAS, json!({ "name": "theirs", "cidr": "192.0.2.1" }), "cluster/theirs"),
    ] {
        let plan = direct.plan(resource(name), None, &config.into()).unwrap();
        let outcome = block_on(direct.provider.create(resource(name), &plan.planned, None));
        assert_eq!(outcome.instance, None);
        assert_eq!(outcome.diagnostics.0[0].import_id.as_deref(), Some(import_id));
        direct.import(resource(name), import_id).unwrap();
    }
    assert_eq!(world.sandbox().requests().iter().filter(|it| it.method != "GET").count(), 4);
}

fn a_guests_firewall_follows_it_to_another_node() {
    let world = world();
    let direct = Direct::new(&world);
    let (alias, set) = (json!({ "name": "gw", "cidr": "192.0.2.1" }), json!({ "name": "set" }));
    for (name, mut config) in
        [(RULES, rules(OLD)), (OPTIONS, json!({})), (ALIAS, alias), (IP_SET, set)]
    {
        (config["node_name"], config["vm_id"]) = (json!("pve1"), json!(100));
        let before = apply(&direct, name, None, &config);
        config["node_name"] = json!("pve2");
        let (action, after) = direct.apply(resource(name), Some(&before), &config.into()).unwrap();
        assert_eq!((action, after.id()), (Action::Update, before.id()));
    }
    let on_pve2 = world.sandbox().requests().into_iter().filter(|it| it.path.contains("pve2"));
    let writes = Vec::from_iter(on_pve2.filter(|it| it.method != "GET").map(|it| it.path));
    assert_eq!(writes, ["/api2/json/nodes/pve2/qemu/100/firewall/options"]);
}

fn a_new_name_keeps_the_object(kind: EngineKind) {
    let world = world();
    let (project, api) = (kind.project(&world), Api::of(&world));
    let program = |name: &str| {
        [
            declare("alias", ALIAS, json!({ "name": name, "cidr": "192.0.2.1" })),
            declare("set", IP_SET, json!({ "name": name, "cidr": [{ "name": "192.0.2.2" }] })),
            declare("group", GROUP, json!({ "name": name, "rule": rules(OLD)["rule"] })),
            declare("rules", RULES, json!({ "rule": [{ "security_group": "${group.name}" }] })),
        ]
    };
    project.converge(&program("old"));
    project.converge(&program("new"));
    expect_rules(&api, "cluster/firewall/groups/new", OLD);
    expect_rules(&api, CLUSTER_RULES, &[("new", "")]);
    assert!(world.sandbox().requests().iter().all(|request| request.method != "DELETE"));
    if kind != EngineKind::Pulumi {
        assert_eq!(project.ids().iter().filter(|id| *id == "new").count(), 3);
    }
    project.destroy_all();
    for left in ["aliases", "groups", "ipset", "rules"] {
        assert_eq!(api.get(&format!("cluster/firewall/{left}")), json!([]));
    }
}

fn a_group_holds_no_group_and_no_interface() {
    let fixture = Fixture::new();
    let session = fixture.log_in(GROUP);
    session.apply(None, &json!({ "name": "inner" }));
    let state = session.apply(None, &json!({ "name": "outer" }));
    let on_interface = json!({ "type": "in", "action": "ACCEPT", "iface": "vmbr0" });
    for rule in [json!({ "security_group": "inner" }), on_interface] {
        let outcome = session.try_apply(Some(&state), &json!({ "name": "outer", "rule": [rule] }));
        assert!(outcome.diagnostics.has_errors(), "Proxmox accepted {rule}");
        assert_eq!(outcome.diagnostics.0[0].path.to_string(), "rule[0]");
        assert_eq!(fixture.api.get("cluster/firewall/groups/outer"), json!([]));
    }
}

fn a_rename_in_doubt_loses_nothing() {
    let world = world();
    let direct = Direct::new(&world);
    let state = apply(&direct, ALIAS, None, &json!({ "name": "old", "cidr": "192.0.2.1" }));
    let denied = Answer::status(403);
    world.sandbox().inject(Fault::new(Effect::AnswerAfter(denied.clone())).method("PUT"));
    world
        .sandbox()
        .inject(Fault::new(Effect::AnswerBefore(denied)).method("GET").skip(2).times(99));
    let renamed = json!({ "name": "new", "cidr": "192.0.2.1" });
    let (state, _) = failed_update(&direct, ALIAS, &state, &renamed);
    world.sandbox().clear_faults();
    assert_eq!(state.value["name"].as_str(), Some("old"));
    let state = direct.refresh(resource(ALIAS), &state).unwrap().expect("it is found");
    assert_eq!(state.value["name"].as_str(), Some("new"));
}

fn a_set_that_others_fill_keeps_its_members() {
    const MEMBERS: &str = "cluster/firewall/ipset/banned";
    let world = world();
    let (project, api) = (EngineKind::Terraform.project(&world), Api::of(&world));
    let set = declare("set", IP_SET, json!({ "name": "banned" }));
    project.converge(std::slice::from_ref(&set));
    api.post(MEMBERS, &[("cidr", "192.0.2.66")]);
    project.converge(&[set.with(json!({ "comment": "filled by a script" }))]);
    assert_eq!(api.get(MEMBERS)[0]["cidr"], "192.0.2.66");

    project.converge(&[set.with(json!({ "cidr": [{ "name": "192.0.2.1" }] }))]);
    project.converge(&[set]);
    assert_eq!(api.get(MEMBERS), json!([]));
}

fn bad_input_is_refused_before_any_request() {
    let world = world();
    let direct = Direct::new(&world);
    let rule = |mut rule: Json| {
        (rule["type"], rule["action"]) = (json!("in"), json!("ACCEPT"));
        json!({ "rule": [rule] })
    };
    let twice = json!([{ "name": "192.0.2.1" }, { "name": "192.0.2.1/32" }]);
    for (name, config, reason) in [
        (RULES, rule(json!({ "comment": "x\nIN ACCEPT" })), "must be one line"),
        (RULES, rule(json!({ "proto": "tcp", "dport": "0" })), "match everything"),
        (RULES, rule(json!({ "dport": "22" })), "must be set on a rule with ports"),
        (RULES, json!({ "rule": [{ "type": "in" }] }), "rule[0].action"),
        (
            RULES,
            json!({ "rule": [{ "security_group": "web", "source": "gw" }] }),
            "must not be set",
        ),
        (GROUP, json!({ "name": "Web" }), "must be in lower case"),
        (GROUP, json!({ "name": "web", "node_name": "pve1" }), "ignores node_name"),
        (GROUP, json!({ "name": "web", "vm_id": 100 }), "ignores vm_id"),
        (GROUP, json!({ "name": "web", "container_id": 200 }), "ignores container_id"),
        (IP_SET, json!({ "name": "set", "cidr": twice }), "twice"),
        (ALIAS, json!({ "name": "gw", "cidr": "192.0.2.1", "node_name": "pve1" }), "needs `vm_id`"),
    ] {
        let said = direct.plan(resource(name), None, &config.into()).unwrap_err().to_string();
        assert!(said.contains(reason), "{said}");
    }
    assert_eq!(world.sandbox().requests(), []);
}
