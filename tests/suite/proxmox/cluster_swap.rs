//! Firewalls, interfaces, PCI mappings and HA groups pass between the two providers, either way.

use std::collections::BTreeMap;

use ironbridge_sandbox::Options;
use ironbridge_tests::{Cli, Terraform, World, name_of, with_peer};
use libtest_mimic::Trial;
use serde_json::Value as Json;

use super::{Api, cloud};

const PATHS: [&str; 18] = [
    "cluster/firewall/options",
    "nodes/pve1/qemu/100/firewall/options",
    "nodes/pve1/lxc/200/firewall/options",
    "cluster/firewall/groups/web",
    "cluster/firewall/ipset/admins",
    "nodes/pve1/network",
    "nodes/pve2/network",
    "nodes/pve3/network",
    "cluster/firewall/aliases",
    "cluster/firewall/groups",
    "cluster/firewall/ipset",
    "cluster/firewall/rules",
    "nodes/pve2/firewall/rules",
    "nodes/pve1/qemu/100/firewall/rules",
    "nodes/pve1/qemu/100/firewall/aliases",
    "nodes/pve1/lxc/200/firewall/rules",
    "cluster/mapping/pci",
    "cluster/ha/groups",
];
/// Where those start in [`PATHS`] that a destroy leaves empty.
const EMPTIED: usize = 8;

pub fn trials() -> Vec<Trial> {
    vec![with_peer(
        name_of!(each_takes_over_from_the_other),
        cloud(),
        each_takes_over_from_the_other,
    )]
}

fn each_takes_over_from_the_other() {
    let ours: fn(&Terraform) = |it| it.switch_to_ours();
    let peer: fn(&Terraform) = |it| it.switch_to_peer();
    let (made, theirs) = std::thread::scope(|threads| {
        let theirs = threads.spawn(|| hand_over(peer, ours));
        (hand_over(ours, peer), theirs.join().unwrap())
    });
    assert!(theirs.len() > PATHS.len());
    for (what, theirs) in theirs {
        assert_eq!(made[&what], theirs, "{what}");
    }
}

/// Returns what the first provider made: what Proxmox holds by path, and the ids by address.
fn hand_over(first: fn(&Terraform), second: fn(&Terraform)) -> BTreeMap<String, Json> {
    let world = World::with_sandbox(
        cloud(),
        Options { proxmox_version: ironbridge_sandbox::proxmox::Version::V8, ..Options::default() },
    );
    let (project, api) = (Terraform::new(&world, Cli::Terraform), Api::of(&world));
    let hcl = include_str!("cluster_swap.tf");
    project.write(hcl);
    first(&project);
    project.apply();
    let mut made = BTreeMap::from(PATHS.map(|path| (path.to_owned(), meaning(api.get(path)))));
    made.extend(project.state().into_iter().map(|(address, state)| (address, state["id"].clone())));

    second(&project);
    project.expect_no_changes();
    project.write(&hcl.replace("\"first\"", "\"second\""));
    project.apply();
    first(&project);
    project.expect_no_changes();
    second(&project);
    project.destroy();
    for path in &PATHS[EMPTIED..] {
        assert_eq!(api.get(path), Json::Array(Vec::new()), "{path}");
    }
    made
}

/// Leaves out digests, the order of a device's fields, and a mapping's `mdev=0`, which is the default.
fn meaning(value: Json) -> Json {
    match value {
        Json::Array(items) if items.iter().all(Json::is_string) => {
            let mut fields =
                Vec::from_iter(items.iter().flat_map(|it| it.as_str().unwrap().split(',')));
            fields.sort();
            fields.into()
        }
        Json::Array(items) => items.into_iter().map(meaning).collect(),
        Json::Object(fields) => {
            let kept = fields
                .into_iter()
                .filter(|(key, it)| key != "digest" && (key != "mdev" || it != 0));
            kept.map(|(key, value)| (key, meaning(value))).collect()
        }
        other => other,
    }
}
