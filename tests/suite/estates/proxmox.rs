//! A Proxmox cluster as people build one by hand, made with plain API calls.

use ironbridge_sandbox::{Answer, Effect, Fault, Options};
use ironbridge_tests::sampling::is_exhaustive;
use ironbridge_tests::{Tier, World, items, trials, wait_for};
use libtest_mimic::Trial;
use reqwest::Method;
use serde_json::json;

use super::{Estate, proxmox_root::RootSession};
use crate::proxmox::{Api, cloud, world};

/// A request on each line, with its parameters after ` | `. An indented line continues the last.
const REQUESTS: &str = include_str!("proxmox.txt");

/// How many objects of each type the cluster then has. It starts with 8 guests, 3 bridges,
/// root's token, and the user, role, ACL entry and token that the tests log in with.
const COUNTS: [(&str, usize); 20] = [
    ("proxmox_acl", 4),
    ("proxmox_hardware_mapping_pci", 1),
    ("proxmox_haresource", 3),
    ("proxmox_harule", 2),
    ("proxmox_network_linux_bridge", 4),
    ("proxmox_network_linux_vlan", 1),
    ("proxmox_pool_membership", 1),
    ("proxmox_user_token", 3),
    ("proxmox_virtual_environment_cluster_firewall", 1),
    ("proxmox_virtual_environment_cluster_firewall_security_group", 1),
    ("proxmox_virtual_environment_container", 5),
    ("proxmox_virtual_environment_file", 0),
    ("proxmox_virtual_environment_firewall_alias", 2),
    ("proxmox_virtual_environment_firewall_ipset", 2),
    ("proxmox_virtual_environment_firewall_options", 2),
    ("proxmox_virtual_environment_firewall_rules", 3),
    ("proxmox_virtual_environment_group", 1),
    ("proxmox_virtual_environment_pool", 2),
    ("proxmox_virtual_environment_role", 2),
    ("proxmox_virtual_environment_user", 3),
];
const VM: &str = "proxmox_virtual_environment_vm";
const VMS: usize = 12;

pub fn trials() -> Vec<Trial> {
    let mut all = Tier::Engines.assign_all(trials![
        the_first_plan_only_imports,
        pulumi_previews_no_change,
        terraform_query_generates_what_plans_clean,
        what_is_on_an_offline_node_is_skipped,
    ]);
    let slower = trials![proxmox_8_has_groups_and_no_rules as Engines].into_iter();
    all.extend(slower.map(|it| it.with_ignored_flag(!is_exhaustive())));
    all
}

fn built_by_hand() -> World {
    let world = world();
    let (api, root) = (Api::of(&world), RootSession::log_in(&world));
    let requests = REQUESTS.replace("\n  ", " | ");
    for line in requests.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let line = line.replace("\\n", "\n");
        let mut parts = line.split(" | ");
        let (method, path) = parts.next().unwrap().split_once(' ').unwrap();
        let form = Vec::from_iter(parts.map(|part| part.split_once('=').unwrap()));
        let answer = root.send_write(method.parse().unwrap(), path, &form);
        if let Some(task) = answer.as_str().filter(|text| text.starts_with("UPID:")) {
            let status = format!("nodes/{}/tasks/{task}/status", task.split(':').nth(1).unwrap());
            let exit = wait_for(|| api.get(&status)["exitstatus"].as_str().map(str::to_owned));
            assert_eq!(exit.as_deref(), Some("OK"), "{line}");
        }
    }
    world
}

fn total() -> usize {
    VMS + COUNTS.iter().map(|(_, count)| count).sum::<usize>()
}

fn the_first_plan_only_imports() {
    let world = built_by_hand();
    let imported = Estate::of(&world).import();
    for (type_name, count) in COUNTS.into_iter().chain([(VM, VMS)]) {
        assert_eq!(imported.count(type_name), count, "{type_name} in {}", imported.run);
    }
    imported
        .has("pool_id = proxmox_virtual_environment_pool.")
        .has("vm_id = proxmox_virtual_environment_vm.")
        .has("container_id = proxmox_virtual_environment_container.")
        .has("bridge = proxmox_network_linux_bridge.")
        .has("mapping = proxmox_hardware_mapping_pci.")
        .has("role_id = proxmox_virtual_environment_role.")
        .has("token_id = proxmox_user_token.")
        .has("security_group = proxmox_virtual_environment_cluster_firewall_security_group.")
        .has("proxmox_haresource.vm_110.resource_id")
        .lacks("vmbr0.name")
        .has(r#"path_in_datastore = "/dev/disk/by-id/ata-ST4000""#)
        .has(r#"name = "198.51.100.0/24""#)
        .has("size = 32")
        .has("upgrade = false")
        .lacks("vm-110-disk")
        .lacks("mac_addresses")
        .lacks("*****");
    imported
        .run
        .says("root@pam")
        .says("PVEAuditor")
        .says("every downloaded file")
        .says("prod/vm/110");
}

fn pulumi_previews_no_change() {
    assert_eq!(Estate::of(&built_by_hand()).import_with_pulumi().addresses.len(), total());
}

fn terraform_query_generates_what_plans_clean() {
    let types = Vec::from_iter(COUNTS.iter().map(|(name, _)| *name).chain([VM]));
    assert_eq!(Estate::of(&built_by_hand()).query(&types).addresses.len(), total());
}

fn what_is_on_an_offline_node_is_skipped() {
    let world = built_by_hand();
    let mut nodes = Api::of(&world).get("nodes");
    let at = items(&nodes).iter().position(|it| it["node"] == "pve1").unwrap();
    nodes[at]["status"] = "offline".into();
    // The first request whose path holds this is the list of nodes: all others need its answer.
    let answer = Answer::status(200).body(&json!({ "data": nodes }).to_string());
    world.sandbox().inject(Fault::new(Effect::AnswerBefore(answer)).matching("/nodes"));
    let start = world.sandbox().requests().len();
    let imported = Estate::of(&world).with_options(&["--type", VM]).import();
    assert_eq!(imported.count(VM), 2);
    imported.run.says("what is on pve1").says("that node is offline");
    assert!(world.sandbox().requests()[start..].iter().all(|it| !it.path.contains("pve1")));
}

fn proxmox_8_has_groups_and_no_rules() {
    let world = World::with_sandbox(
        cloud(),
        Options { proxmox_version: ironbridge_sandbox::proxmox::Version::V8, ..Options::default() },
    );
    let api = Api::of(&world);
    api.post(
        "cluster/ha/groups",
        &[("group", "fast"), ("nodes", "pve1:2,pve2"), ("nofailback", "1")],
    );
    api.send(Method::POST, "cluster/ha/resources", &[("sid", "vm:100"), ("group", "fast")]);
    let imported = Estate::of(&world).import();
    assert_eq!([imported.count("proxmox_hagroup"), imported.count("proxmox_harule")], [1, 0]);
    imported.has("group = proxmox_hagroup.fast.group");
}
