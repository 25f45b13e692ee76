//! What the harness cannot see of a VM: reboots, volumes, clones, faults and upstream's own VMs.

mod clones;
mod disks;
mod faults;
mod power;
mod random_edits;
mod upstream;

use std::collections::BTreeMap;

use ironbridge_core::{Action, Instance, Outcome, Plan, ResourceType, Value};
use ironbridge_sandbox::Options;
use ironbridge_tests::{Direct, Served, World, block_on, items, wait_for};
use libtest_mimic::Trial;
use reqwest::Method;
use serde_json::{Value as Json, json};

use super::{Api, cloud};

const VM: &str = "proxmox_virtual_environment_vm";

pub fn trials() -> Vec<Trial> {
    let modules = [
        clones::trials,
        disks::trials,
        faults::trials,
        power::trials,
        random_edits::trials,
        upstream::trials,
    ];
    modules.into_iter().flat_map(|trials| trials()).collect()
}

fn resource() -> &'static ResourceType {
    let Served::Resource(resource) = Served::resource(cloud(), VM) else { unreachable!() };
    resource
}

/// A cluster, and the provider in this process.
struct Lab {
    world: World,
    direct: Direct,
    api: Api,
}

/// `config` on `pve1`, unless it names a node.
fn placed(mut config: Json) -> Value {
    config["node_name"] = config["node_name"].as_str().unwrap_or("pve1").into();
    config.into()
}

/// `config` with other values for some attributes; null removes one.
fn with(config: &Json, changes: Json) -> Json {
    let mut config = config.clone();
    config.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    config
}

impl Lab {
    fn new() -> Self {
        Self::with_options(Options::default())
    }

    fn with_options(options: Options) -> Self {
        let world = World::with_sandbox(cloud(), options);
        Self { direct: Direct::new(&world), api: Api::of(&world), world }
    }

    #[track_caller]
    fn create(&self, config: &Json) -> Instance {
        self.converge(None, config).1
    }

    #[track_caller]
    fn update(&self, prior: &Instance, config: &Json) -> Instance {
        let (action, state) = self.converge(Some(prior), config);
        assert_eq!(action, Action::Update);
        state
    }

    /// Applies, and requires that the next plan is empty.
    #[track_caller]
    fn converge(&self, prior: Option<&Instance>, config: &Json) -> (Action, Instance) {
        let (action, state) =
            self.direct.apply(resource(), prior, &placed(config.clone())).unwrap();
        let state = self.refresh(&state);
        assert_eq!(
            self.plan(Some(&state), config).changes,
            [],
            "state: {}",
            Json::from(&state.value)
        );
        (action, state)
    }

    #[track_caller]
    fn plan(&self, prior: Option<&Instance>, config: &Json) -> Plan {
        self.direct.plan(resource(), prior, &placed(config.clone())).unwrap()
    }

    #[track_caller]
    fn refresh(&self, state: &Instance) -> Instance {
        self.direct.refresh(resource(), state).unwrap().expect("the VM exists")
    }

    /// Applies, and leaves warnings and errors to the caller.
    fn attempt(&self, prior: Option<&Instance>, config: &Json) -> Outcome {
        let (planned, provider) = (self.plan(prior, config).planned, &self.direct.provider);
        match prior {
            Some(prior) => block_on(provider.update(resource(), prior, &planned, None)),
            None => block_on(provider.create(resource(), &planned, None)),
        }
    }

    fn path(state: &Instance, leaf: &str) -> String {
        format!("nodes/{}/qemu/{}/{leaf}", state.value["node_name"].as_str().unwrap(), state.id())
    }

    /// The options in force.
    fn options(&self, state: &Instance) -> Json {
        self.api.get(&Self::path(state, "config?current=1"))
    }

    fn option(&self, state: &Instance, key: &str) -> String {
        self.options(state)[key].as_str().unwrap_or_default().to_owned()
    }

    fn set_behind_our_back(&self, state: &Instance, form: &[(&str, &str)]) {
        self.api.send(Method::PUT, &Self::path(state, "config"), form);
    }

    /// Starts a task as someone else, and requires that it succeeds.
    fn run_task(&self, path: &str, form: &[(&str, &str)]) {
        let upid = self.api.post(path, form);
        let upid = upid.as_str().unwrap();
        let status = format!("nodes/{}/tasks/{upid}/status", upid.split(':').nth(1).unwrap());
        let exit = wait_for(|| self.api.get(&status)["exitstatus"].as_str().map(str::to_owned));
        assert_eq!(exit.as_deref(), Some("OK"));
    }

    /// How many writes so far went to a path with this end.
    fn writes_to(&self, end: &str) -> usize {
        let requests = self.world.sandbox().requests();
        requests.iter().filter(|it| it.method != "GET" && it.path.ends_with(end)).count()
    }

    fn starts(&self) -> usize {
        self.writes_to("/status/start")
    }

    /// The size of each volume that `node` sees, by id.
    fn volumes(&self, node: &str) -> BTreeMap<String, u64> {
        let lists = ["local", "local-lvm", "shared"]
            .map(|it| self.api.get(&format!("nodes/{node}/storage/{it}/content")));
        let entry =
            |it: &Json| (it["volid"].as_str().unwrap().to_owned(), it["size"].as_u64().unwrap());
        lists.iter().flat_map(items).map(entry).collect()
    }

    fn vm_ids(&self) -> Vec<u64> {
        let guests = self.api.get("cluster/resources?type=vm");
        items(&guests)
            .iter()
            .filter(|it| it["type"] == "qemu")
            .map(|it| it["vmid"].as_u64().unwrap())
            .collect()
    }

    /// A template with one disk on `datastore`, and much that is not a default.
    fn template(&self, datastore: &str) -> Instance {
        self.create(&json!({
            "vm_id": 9000, "template": true, "description": "The base", "bios": "ovmf",
            "cpu": { "type": "host" }, "efi_disk": { "datastore_id": datastore, "type": "4m" },
            "disk": [{ "interface": "scsi0", "datastore_id": datastore }], "network_device": [{}],
            "initialization": { "datastore_id": datastore, "user_account": { "username": "debian" } },
        }))
    }
}

#[track_caller]
fn expect_said(outcome: &Outcome, words: &str) {
    assert!(
        outcome.diagnostics.to_string().contains(words),
        "{words:?} is not in: {}",
        outcome.diagnostics
    );
}
