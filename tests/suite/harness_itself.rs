//! The harness passes a sound resource with deep blocks in legacy mode, and fails flawed ones.

use std::collections::BTreeMap;
use std::sync::{LazyLock, Mutex};

use ironbridge_core::prelude::*;
use ironbridge_core::{Cloud, Upstream};
use ironbridge_tests::harness::{BackEnd, Case, check_coverage, check_in_process};
use ironbridge_tests::{World, trials};
use libtest_mimic::Trial;
use serde_json::json;

pub fn trials() -> Vec<Trial> {
    trials![a_sound_resource_passes, each_flaw_is_found, each_gap_in_the_cases_is_named]
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Machine {
    #[schemars(transform = identity)]
    name: String,
    /// Which of its duties the resource neglects.
    #[schemars(transform = replaces)]
    flaw: Option<String>,
    #[schemars(transform = not_read_back)]
    password: Option<String>,
    boot: Option<Boot>,
    #[serde(default)]
    disk: Vec<Disk>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Boot {
    #[serde(default)]
    secure: bool,
    network: Option<Network>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Network {
    server: String,
    vlan: Option<u32>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Disk {
    #[schemars(transform = pairing_key)]
    slot: String,
    size: u32,
}

impl Machine {
    fn has(&self, flaw: &str) -> bool {
        self.flaw.as_deref() == Some(flaw)
    }

    fn network(&mut self) -> Option<&mut Network> {
        self.boot.as_mut()?.network.as_mut()
    }
}

type Machines = Mutex<BTreeMap<String, Machine>>;

#[async_trait]
impl Resource for Machine {
    type Client = Machines;
    type Model = Self;

    fn definition() -> Definition {
        Definition::new("machine", "toy_machine", "toy:index/machine:Machine").legacy()
    }

    async fn create(all: &Machines, call: &Call, planned: Self) -> Result<Self> {
        call.created(&planned.name);
        all.lock()
            .unwrap()
            .insert(planned.name.clone(), Self { password: None, ..planned.clone() });
        Ok(planned)
    }

    async fn read(
        all: &Machines,
        _: &Call,
        id: &str,
        prior: Option<&Self>,
    ) -> Result<Option<Self>> {
        let found = all.lock().unwrap().get(id).cloned();
        Ok(found.map(|found| match prior {
            Some(prior) if found.has("echoes state") => prior.clone(),
            None if found.has("imports no disks") => Self { disk: Vec::new(), ..found },
            _ => found,
        }))
    }

    async fn update(
        all: &Machines,
        call: &Call,
        _: &str,
        mut prior: Self,
        planned: Self,
    ) -> Result<Self> {
        let mut sent = planned.clone();
        if let (Some(new), Some(old)) = (sent.network(), prior.network())
            && planned.has("never clears")
        {
            new.vlan = new.vlan.or(old.vlan);
        }
        Self::create(all, call, sent).await.map(|_| planned)
    }

    async fn delete(all: &Machines, _: &Call, id: &str, prior: Self) -> Result<()> {
        all.lock().unwrap().retain(|name, _| name != id || prior.has("never deletes"));
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
struct NoSettings {}

static TOY: LazyLock<Cloud> = LazyLock::new(|| {
    let upstream = Upstream { source: "toy/toy", pulumi_package: "toy", pulumi_version: "1.0.0" };
    let connect = |_: NoSettings, _: &_| Ok(Machines::default());
    Cloud::builder("toy", upstream, connect).resource::<Machine>().build()
});

fn bare_case(flaw: &str) -> Case {
    let config = json!({
        "name": "m${unique.0}", "flaw": flaw, "password": "first",
        "boot": { "secure": true, "network": { "server": "a", "vlan": 1 } },
        "disk": [{ "slot": "sda", "size": 1 }, { "slot": "sdb", "size": 2 }],
    });
    let in_memory = BackEnd { name: "memory", start: |cloud| World::reaching(cloud, [].into()) };
    Case::resource("toy_machine", config).on(in_memory).pins("flaw")
}

fn full_case(flaw: &str) -> Case {
    bare_case(flaw)
        .updates(json!({ "password": "second", "disk": { "slot": "sdc", "size": 3 } }))
        .updates(json!({ "boot": { "network": { "server": "b", "vlan": 2 } } }))
        .replaces(json!({ "name": "other" }))
}

fn a_sound_resource_passes() {
    check_in_process(&TOY, full_case("none")).unwrap();
    check_coverage(&TOY, &[full_case("none")]).unwrap();
}

fn each_flaw_is_found() {
    let wrong_action = bare_case("none").updates(json!({ "name": "other" }));
    let flawed = [
        (full_case("never clears"), "change of boot.network.vlan removed: a read differs"),
        (full_case("echoes state"), "a refresh misses the drift"),
        (full_case("imports no disks"), "create: after an import"),
        (full_case("never deletes"), "still exists"),
        (wrong_action, "change of name: it planned Replace"),
    ];
    for (case, expected) in flawed {
        let failure = format!("{:#}", check_in_process(&TOY, case).expect_err(expected));
        assert!(failure.contains(expected), "{failure}");
    }
}

fn each_gap_in_the_cases_is_named() {
    let gaps = |cases: &[Case]| check_coverage(&TOY, cases).unwrap_err().to_string();
    assert!(gaps(&[]).contains("toy_machine has no case"));
    let gaps = gaps(&[bare_case("none")]);
    let named: Vec<_> = gaps.lines().filter_map(|line| line.split("exercises ").nth(1)).collect();
    let within_blocks = ["boot.network.server", "boot.network.vlan", "disk.size", "disk.slot"];
    assert_eq!(named, [&within_blocks[..], &["name", "password"]].concat());
}
