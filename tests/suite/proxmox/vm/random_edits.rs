//! Random edits to a VM's disks and network cards, from fixed seeds.
//!
//! Each volume is known by the serial that the sandbox gives its data, so one that was destroyed
//! and made again under the same name does not pass for the original.

use std::collections::BTreeMap;

use fastrand::Rng;
use ironbridge_core::{Action, ChangeKind, Instance, Step};
use ironbridge_tests::{items, programs, trial};
use libtest_mimic::Trial;
use serde_json::{Value as Json, json};

use super::Lab;

const SLOTS: [&str; 7] = ["scsi1", "scsi2", "scsi10", "virtio1", "virtio2", "sata1", "ide1"];
const DATASTORES: [&str; 3] = ["local", "local-lvm", "shared"];
const APPLIES: usize = 15;

pub fn trials() -> Vec<Trial> {
    let seeds = if programs::is_on("IRONBRIDGE_TEST_ALL") { 40 } else { 4 };
    let of_seed =
        |seed| trial(format!("proxmox::vm::random_edits::seed_{seed}"), move || run(seed));
    (0..seeds).map(of_seed).collect()
}

fn run(seed: u64) {
    let (lab, mut rng) = (Lab::new(), Rng::with_seed(seed));
    let mut config =
        json!({ "disk": [], "network_device": [{}], "started": true, "migrate": true });
    if seed % 2 == 1 {
        // Its disk, its EFI disk and its cloud-init drive are in no plan, and must never change.
        lab.template("shared");
        config["clone"] = json!({ "vm_id": 9000 });
    }
    let mut state = lab.create(&config);
    // Sizes only rise, so that a disk which is removed and added within one apply has not shrunk.
    for size in 1..=APPLIES {
        for _ in 0..rng.usize(1..=4) {
            edit(&mut config, size, &mut rng);
        }
        let (before, plan) = (Held::by(&lab, &state), lab.plan(Some(&state), &config));
        let removes = |change: &&ironbridge_core::Change| change.kind == ChangeKind::Remove;
        let shown_as_removed = |slot: &str| {
            let at = state.value["disk"]
                .items()
                .iter()
                .position(|it| it["interface"].as_str() == Some(slot));
            let removed =
                plan.changes.iter().filter(removes).map(|change| change.path.0.as_slice());
            at.is_some_and(|at| {
                removed.into_iter().any(|path| match path {
                    [Step::Attribute(name)] => name == "disk",
                    [Step::Attribute(name), Step::Index(index)] => name == "disk" && *index == at,
                    _ => false,
                })
            })
        };
        let (action, next) = lab.converge(Some(&state), &config);
        assert_ne!(action, Action::Replace, "{config}");

        let after = Held::by(&lab, &next);
        for (serial, slot) in &before.volumes {
            let now = after
                .volumes
                .get(serial)
                .unwrap_or_else(|| panic!("{slot} was destroyed: {config}"));
            let expected = if shown_as_removed(slot) { "unused" } else { slot };
            assert_eq!(now, expected, "{slot} after {config}");
        }
        let new_slots = config["disk"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|disk| !before.volumes.values().any(|slot| disk["interface"] == **slot));
        assert_eq!(after.volumes.len(), before.volumes.len() + new_slots.count(), "{config}");
        assert_eq!(after.cards.len(), config["network_device"].as_array().unwrap().len());
        assert!(
            before.cards.iter().zip(&after.cards).all(|(old, new)| old == new),
            "a MAC address changed"
        );
        state = next;
    }
}

fn edit(config: &mut Json, size: usize, rng: &mut Rng) {
    match rng.u8(..16) {
        0 => config["started"] = rng.bool().into(),
        1 => config["node_name"] = rng.choice(["pve1", "pve2"]).into(),
        2..=6 => edit_cards(config["network_device"].as_array_mut().unwrap(), rng),
        _ => edit_disks(config["disk"].as_array_mut().unwrap(), size, rng),
    }
}

fn edit_disks(disks: &mut Vec<Json>, size: usize, rng: &mut Rng) {
    let (slot, datastore) = (rng.choice(SLOTS).unwrap(), rng.choice(DATASTORES).unwrap());
    let Some(at) = disks.iter().position(|disk| disk["interface"] == slot) else {
        let disk = json!({ "interface": slot, "datastore_id": datastore, "size": size });
        return disks.insert(rng.usize(..=disks.len()), disk);
    };
    match rng.u8(..8) {
        0 | 1 => drop(disks.remove(at)),
        2 => rng.shuffle(disks),
        3 => disks[at]["size"] = size.into(),
        4 => disks[at]["datastore_id"] = datastore.into(),
        5 => disks[at]["cache"] = rng.choice(["none", "writeback"]).into(),
        6 => disks[at][rng.choice(["ssd", "iothread", "backup"]).unwrap()] = rng.bool().into(),
        _ => disks[at]["speed"] = json!({ "read": rng.u8(..2) }),
    }
}

fn edit_cards(cards: &mut Vec<Json>, rng: &mut Rng) {
    let at = rng.usize(..=cards.len());
    match rng.u8(..6) {
        _ if at == cards.len() => cards.push(json!({ "vlan_id": rng.u8(..3) })),
        0 => drop(cards.remove(at)),
        1 => rng.shuffle(cards),
        2 => cards[at]["model"] = rng.choice(["virtio", "e1000"]).into(),
        3 => cards[at]["vlan_id"] = rng.u8(..3).into(),
        4 => cards[at]["rate_limit"] = rng.choice([0.0, 2.5]).into(),
        _ => cards[at][rng.choice(["firewall", "disconnected"]).unwrap()] = rng.bool().into(),
    }
}

/// What Proxmox has in force for a VM.
struct Held {
    /// The slot of each volume by its serial; `unused` for any that is detached.
    volumes: BTreeMap<String, String>,
    /// The MAC address of each card.
    cards: Vec<String>,
}

impl Held {
    fn by(lab: &Lab, state: &Instance) -> Self {
        let (options, node) = (lab.options(state), state.value["node_name"].as_str().unwrap());
        // A card that is unplugged leaves the boot order at the next start, and that can wait.
        for option in items(&lab.api.get(&Lab::path(state, "pending"))) {
            let is_pending = !option["pending"].is_null() || !option["delete"].is_null();
            assert!(!is_pending || option["key"] == "boot", "{option} is pending");
        }
        let first_field = |key: &str| options[key].as_str()?.split(',').next();
        let volume = |key: &String| {
            let serial = lab.world.sandbox().proxmox_volume_serial(node, first_field(key)?)?;
            Some((serial, if key.starts_with("unused") { "unused" } else { key }.to_owned()))
        };
        let volumes = BTreeMap::from_iter(options.as_object().unwrap().keys().filter_map(volume));
        let own = format!("vm-{}-", state.id());
        let stored = lab.volumes(node).into_keys().filter(|id| id.contains(&own));
        assert_eq!(stored.count(), volumes.len(), "a volume is orphaned");
        let card =
            |number| Some(first_field(&format!("net{number}"))?.split_once('=')?.1.to_owned());
        Self { volumes, cards: (0..).map_while(card).collect() }
    }
}
