//! Both providers apply one configuration. Each must make the same VMs as the other, and plan no
//! change on the other's state.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use ironbridge_sandbox::Options;
use ironbridge_sandbox::proxmox::Login;
use ironbridge_tests::{Cli, Terraform, Tier, items, name_of, programs, trial, with_peer};
use libtest_mimic::Trial;
use serde_json::Value as Json;

use super::{Lab, cloud};

pub fn trials() -> Vec<Trial> {
    let with_homelab = |trial: Trial| {
        let is_ignored = trial.has_ignored_flag() || programs::reference().is_none();
        trial.with_ignored_flag(is_ignored)
    };
    Tier::Engines.assign_all([
        with_homelab(trial(name_of!(homelab_without_the_peer), homelab_without_the_peer)),
        with_homelab(with_peer(
            name_of!(upstream_runs_the_homelab),
            cloud(),
            upstream_runs_the_homelab,
        )),
        with_homelab(with_peer(name_of!(homelab_handed_over), cloud(), homelab_handed_over)),
        with_peer(name_of!(every_block), cloud(), every_block),
    ])
}

fn homelab() -> PathBuf {
    programs::reference().unwrap().join("cases/proxmox-homelab")
}

fn homelab_without_the_peer() {
    run_homelab(|project| project.switch_to_ours());
}

fn upstream_runs_the_homelab() {
    run_homelab(|project| project.switch_to_peer());
}

fn run_homelab(choose_provider: fn(&Terraform)) {
    let lab = Lab::new();
    let project = Terraform::new(&lab.world, Cli::Terraform);
    project.copy_from(&homelab());
    choose_provider(&project);
    project.apply();
    assert_eq!(vms(&lab).len(), 4);
    assert_eq!(items(&lab.api.get("pools/k3s")["members"]).len(), 3);
    project.expect_no_changes();
    project.destroy();
    assert_eq!((vms(&lab).len(), lab.volumes("pve1").len()), (0, 0));
    assert_eq!(items(&lab.api.get("pools")).len(), 0);
}

fn homelab_handed_over() {
    compare(4, Login::LeastPrivilegeToken, |project| project.copy_from(&homelab()));
}

fn every_block() {
    compare(5, Login::RootPassword, |project| project.write(include_str!("every_block.tf")));
}

fn compare(count: usize, proxmox_login: Login, write: impl Fn(&Terraform) + Sync) {
    let ours: fn(&Terraform) = |it| it.switch_to_ours();
    let peer: fn(&Terraform) = |it| it.switch_to_peer();
    let hand_over = |first: fn(&Terraform), second: fn(&Terraform)| {
        let lab = Lab::with_options(Options { proxmox_login, ..Options::default() });
        let project = Terraform::new(&lab.world, Cli::Terraform);
        write(&project);
        first(&project);
        project.apply();
        let made = vms(&lab);
        second(&project);
        project.expect_no_changes();
        project.destroy();
        assert_eq!((vms(&lab).len(), lab.volumes("pve1").len()), (0, 0));
        made
    };
    // Upstream spends most of its time asleep between polls.
    let (theirs, made) = std::thread::scope(|threads| {
        let theirs = threads.spawn(|| hand_over(peer, ours));
        let made = hand_over(ours, peer);
        (theirs.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), made)
    });
    assert_eq!((theirs.len(), made.len()), (count, count));
    for (id, theirs) in theirs {
        let differing = Vec::from_iter(theirs.symmetric_difference(&made[&id]));
        assert!(differing.is_empty(), "VM {id} differs in {differing:#?}\nupstream: {theirs:?}");
    }
}

/// Each field of each option of the VMs that the sandbox did not start with, and their places.
fn vms(lab: &Lab) -> BTreeMap<u64, BTreeSet<String>> {
    let guests = lab.api.get("cluster/resources?type=vm");
    let describe = |vm: &Json| {
        let (id, node) = (vm["vmid"].as_u64().unwrap(), vm["node"].as_str().unwrap());
        let options = lab.api.get(&format!("nodes/{node}/qemu/{id}/config?current=1"));
        let mut facts = BTreeSet::from([format!("{} on {node} in {}", vm["status"], vm["pool"])]);
        for (key, value) in options.as_object().unwrap() {
            let text = value.as_str().map_or(value.to_string(), str::to_owned);
            // On a clone's disk, upstream repeats what the file's name says.
            let text = if text.contains(".raw,") { text.replace(",format=raw", "") } else { text };
            facts.extend(
                text.split(',').filter_map(|field| Some(format!("{key}: {}", fact(key, field)?))),
            );
        }
        (id, facts)
    };
    items(&guests).iter().filter(|vm| vm["vmid"].as_u64() > Some(201)).map(describe).collect()
}

/// A field without what is left to chance.
fn fact(key: &str, field: &str) -> Option<String> {
    let (name, value) = field.split_once('=').unwrap_or_default();
    Some(match name {
        _ if matches!(key, "digest" | "vmgenid") => key.to_owned(),
        "uuid" => name.to_owned(),
        _ if value.starts_with("BC:24:11:") => name.to_owned(),
        // Upstream writes six decimals.
        "rate" => format!("rate={}", value.parse::<f64>().ok()?),
        // Upstream says so on every VM that is not a template. It is Proxmox's default.
        _ if (key, field) == ("template", "0") => return None,
        // Volumes are numbered in the order in which they are made, which upstream leaves to chance.
        _ => match field.split_once("-disk-") {
            Some((start, end)) => format!("{start}{}", end.trim_start_matches(char::is_numeric)),
            None => field.to_owned(),
        },
    })
}
