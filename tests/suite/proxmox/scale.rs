//! Many objects cost few requests, and their writes never race.

use ironbridge_sandbox::Options;
use ironbridge_tests::{
    Cli, Engine, EngineKind, Run, Terraform, Tier, World, engine_trials, trials,
};
use libtest_mimic::Trial;
use reqwest::Method;
use serde_json::json;

use super::firewall::{ALIAS, GROUP, IP_SET};
use super::{Api, cloud, declare, guest, rule, world};

pub fn trials() -> Vec<Trial> {
    let mut all = Tier::Engines.assign_all(trials![
        a_firewalls_items_meet_no_lock_and_share_no_name,
        pool_members_refresh_from_the_list_of_guests,
    ]);
    all.extend(engine_trials![EngineKind::MAIN; three_hundred_objects_meet_no_lock_and_plan_in_thirty_requests]);
    all
}

fn three_hundred_objects_meet_no_lock_and_plan_in_thirty_requests(kind: EngineKind) {
    let world = World::with_sandbox(cloud(), Options { guests: 200, ..Options::default() });
    let project = kind.project(&world);
    let rules = (1000..1100).map(|vmid| rule(&format!("rule_{vmid}"), vmid));
    project.declare(&(1000..1200).map(guest).chain(rules).collect::<Vec<_>>());

    let mut apply = project.apply_command();
    // Pulumi would otherwise spend most of the test rewriting its state file.
    apply.env("PULUMI_SKIP_CHECKPOINTS", "true");
    Run::of(apply).succeeded();
    let applied = world.sandbox().requests();
    assert_eq!(applied.iter().filter(|request| request.waited_for_lock).count(), 0);

    project.expect_no_changes();
    let planned = world.sandbox().requests().len() - applied.len();
    assert!((1..=30).contains(&planned), "the plan made {planned} requests");
    let api = Api::of(&world);
    assert_eq!((api.resource_ids().len(), api.rule_names().len()), (200, 100));
}

fn a_firewalls_items_meet_no_lock_and_share_no_name() {
    let world = world();
    let rules = [22, 80].map(|port| json!({ "type": "in", "action": "ACCEPT", "proto": "tcp", "dport": port.to_string() }));
    let one_of_each = |number: u8| {
        let (name, cidr) = (format!("site{number}"), format!("10.{number}.0.0/16"));
        [
            declare(format!("alias_{number}"), ALIAS, json!({ "name": name, "cidr": cidr })),
            declare(
                format!("set_{number}"),
                IP_SET,
                json!({ "name": name, "cidr": [{ "name": cidr }] }),
            ),
            declare(format!("group_{number}"), GROUP, json!({ "name": name, "rule": rules })),
        ]
    };
    let project = Terraform::new(&world, Cli::Terraform);
    project.declare(&Vec::from_iter((0..8).flat_map(one_of_each)));
    project.apply();
    project.expect_no_changes();
    project.destroy();
    assert!(world.sandbox().requests().iter().all(|request| !request.waited_for_lock));

    project.declare(
        &["web", "Web"]
            .map(|name| declare(name, ALIAS, json!({ "name": name, "cidr": "10.0.0.0/8" }))),
    );
    project.try_apply().failed().says("is in use");
    assert_eq!(project.state().len(), 1);
}

fn pool_members_refresh_from_the_list_of_guests() {
    let world = World::with_sandbox(cloud(), Options { guests: 30, ..Options::default() });
    let pool = declare("pool", "proxmox_virtual_environment_pool", json!({ "pool_id": "lab" }));
    let member = |id: u32| {
        let config = json!({ "pool_id": "${pool.pool_id}", "vm_id": id });
        declare(format!("member_{id}"), "proxmox_pool_membership", config)
    };
    let project = Terraform::new(&world, Cli::Terraform);
    project.declare(&Vec::from_iter((1000..1030).map(member).chain([pool])));
    project.apply();
    let applied = world.sandbox().requests().len();
    project.expect_no_changes();
    let planned = world.sandbox().requests().len() - applied;
    assert!((1..=8).contains(&planned), "the plan made {planned} requests");

    Api::of(&world).send(
        Method::PUT,
        "pools",
        &[("poolid", "lab"), ("vms", "1029"), ("delete", "1")],
    );
    project.run(&["plan"]).succeeded().says("1 to add, 0 to change, 0 to destroy");
}
