//! A cloud in memory whose two types have every shape that the planner knows. Like a real one, it
//! reorders, respells, fills in and leaves out.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use ironbridge_core::prelude::*;
use ironbridge_core::{Cloud, Upstream};
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

pub static CLOUD: LazyLock<Cloud> = LazyLock::new(|| {
    let upstream =
        Upstream { source: "test/fixture", pulumi_package: "fixture", pulumi_version: "1.0.0" };
    let connect = |settings: Settings, _: &_| Ok(Store::named(&settings.store.unwrap_or_default()));
    Cloud::builder("fixture", upstream, connect).resource::<Machine>().resource::<Policy>().build()
});

#[derive(Deserialize, JsonSchema)]
struct Settings {
    store: Option<String>,
}

#[derive(Clone, Default)]
pub struct Store(Arc<Mutex<Contents>>);

#[derive(Default)]
pub struct Contents {
    pub objects: BTreeMap<String, Json>,
    /// While set, a new machine never becomes ready.
    pub is_stuck: bool,
    writes: u32,
}

impl Store {
    /// Tests that run at once each use a store of their own name.
    pub fn named(name: &str) -> Self {
        static STORES: Mutex<BTreeMap<String, Store>> = Mutex::new(BTreeMap::new());
        STORES.lock().unwrap().entry(name.to_owned()).or_default().clone()
    }

    pub fn contents(&self) -> std::sync::MutexGuard<'_, Contents> {
        self.0.lock().unwrap()
    }

    fn next_number(&self) -> u32 {
        let mut contents = self.contents();
        contents.writes += 1;
        contents.writes
    }

    fn put<T: Serialize>(&self, id: &str, object: T) -> T {
        self.contents().objects.insert(id.to_owned(), serde_json::json!(object));
        object
    }

    fn get<T: DeserializeOwned>(&self, id: &str) -> Option<T> {
        self.contents().objects.get(id).map(|json| T::deserialize(json).unwrap())
    }
}

fn same_letters(ours: &Value, theirs: &Value) -> bool {
    matches!((ours.as_str(), theirs.as_str()), (Some(a), Some(b)) if a.eq_ignore_ascii_case(b))
}

/// Planned in the legacy mode.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Machine {
    #[schemars(transform = identity)]
    name: String,
    #[schemars(transform = computed, transform = replaces)]
    zone: Option<String>,
    #[schemars(transform = default_to(2))]
    size: Option<u32>,
    ratio: Option<f64>,
    #[schemars(transform = same_if(same_letters))]
    mode: Option<String>,
    on_boot: Option<bool>,
    #[schemars(transform = local, transform = false_is_a_choice)]
    verifies: Option<bool>,
    #[schemars(transform = not_read_back)]
    password: Option<Secret>,
    #[schemars(transform = not_read_back, transform = replaces)]
    seed: Option<String>,
    #[schemars(transform = stored_as(|text| format!("<{text}>")), transform = replaces)]
    script: Option<String>,
    #[schemars(transform = local, transform = default_to("delete"))]
    deletion_policy: Option<String>,
    #[serde(default)]
    labels: BTreeMap<String, String>,
    #[serde(default)]
    ports: BTreeSet<u16>,
    #[serde(default)]
    disk: Vec<Disk>,
    #[serde(default)]
    #[schemars(transform = set)]
    tag: Vec<Tag>,
    #[schemars(transform = omitted_when_empty)]
    cpu: Option<Cpu>,
    #[schemars(transform = computed)]
    network: Option<Network>,
    #[serde(default)]
    #[schemars(transform = as_attribute)]
    extra_network: Vec<Network>,
    #[schemars(transform = output, transform = changes_on_update)]
    etag: Option<String>,
    #[schemars(transform = output)]
    address: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Disk {
    #[schemars(transform = pairing_key)]
    slot: String,
    #[schemars(transform = replaces)]
    image: Option<String>,
    #[schemars(transform = not_read_back, transform = replaces)]
    filler: Option<String>,
    #[schemars(transform = computed)]
    path: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Tag {
    key: String,
    #[schemars(transform = default_to("yes"))]
    value: Option<String>,
    #[schemars(transform = output)]
    serial: Option<u32>,
}

#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
struct Cpu {
    pinned: Option<bool>,
    #[schemars(transform = omitted_when_empty)]
    topology: Option<Topology>,
}

#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
struct Topology {
    sockets: Option<u32>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
struct Network {
    bridge: Option<String>,
    #[schemars(transform = computed)]
    mac: Option<String>,
}

impl Machine {
    fn stored(mut self, store: &Store) -> Self {
        let number = store.next_number();
        self.etag = Some(format!("etag{number}"));
        self.zone.get_or_insert("north".to_owned());
        self.mode = self.mode.map(|mode| mode.to_ascii_uppercase());
        (self.password, self.seed, self.deletion_policy) = (None, None, None);
        for disk in &mut self.disk {
            disk.filler = None;
            disk.path.get_or_insert(format!("disk{number}"));
        }
        self.tag.iter_mut().for_each(|tag| tag.serial = tag.serial.or(Some(number)));
        self.tag.reverse();
        if let Some(cpu) = &mut self.cpu {
            cpu.topology.take_if(|topology| *topology == Topology::default());
        }
        self.cpu.take_if(|cpu| *cpu == Cpu::default());
        for network in self.extra_network.iter_mut().chain([self.network.get_or_insert_default()]) {
            network.mac.get_or_insert(format!("mac{number}"));
        }
        store.put(&self.name.clone(), self)
    }

    async fn started(mut self, store: &Store, call: &Call) -> Result<Self> {
        let is_ready = || async { Ok((!store.contents().is_stuck).then_some(())) };
        call.poll("the machine to start", Duration::from_secs(1), is_ready).await?;
        self.address = Some(format!("{}.test", self.name));
        Ok(store.put(&self.name.clone(), self))
    }
}

#[async_trait]
impl Resource for Machine {
    type Client = Store;
    type Model = Self;

    fn definition() -> Definition {
        Definition::new("machine", "fixture_machine", "fixture:index/machine:Machine")
            .legacy()
            .version(1)
            .identity_version(1)
            .timeouts(Timeouts::minutes(5, 5, 5))
    }

    fn upgrade(_from_version: i64, state: &mut Value) {
        state.insert("size", state["cores"].clone());
    }

    async fn create(store: &Store, call: &Call, planned: Self) -> Result<Self> {
        if store.get::<Json>(&planned.name).is_some() {
            return Err(Error::new("The name is taken."));
        }
        call.created(&planned.name);
        planned.stored(store).started(store, call).await
    }

    async fn read(store: &Store, _: &Call, id: &str, _: Option<&Self>) -> Result<Option<Self>> {
        Ok(store.get(id))
    }

    async fn update(
        store: &Store,
        call: &Call,
        _: &str,
        prior: Self,
        mut planned: Self,
    ) -> Result<Self> {
        if planned.mode.as_deref() == Some("refused") {
            Self { size: planned.size, ..prior }.stored(store);
            let password = planned.password.unwrap_or_default();
            return Err(Error::new(format!(
                "Refused, for all that you know {}.",
                password.expose()
            )));
        }
        assert_ne!(planned.mode.as_deref(), Some("panic"), "as ordered");
        planned = planned.stored(store);
        if call.is_unfinished() { planned.started(store, call).await } else { Ok(planned) }
    }

    async fn delete(store: &Store, _: &Call, id: &str, _: Self) -> Result<()> {
        store.contents().objects.remove(id);
        Ok(())
    }
}

/// Planned in the strict mode.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Policy {
    #[schemars(transform = identity)]
    title: String,
    #[schemars(transform = replaces)]
    scope: Option<String>,
    #[serde(default)]
    enforced: bool,
    #[schemars(transform = same_if(same_letters))]
    mode: Option<String>,
    #[schemars(transform = computed)]
    owner: Option<String>,
    ratio: Option<f64>,
    #[schemars(transform = set)]
    members: Option<Vec<String>>,
    #[schemars(transform = each(same_if(|ours, theirs| ours.is_zero() && theirs.is_zero())))]
    weights: Option<BTreeMap<String, Option<u8>>>,
    #[serde(default)]
    step: Vec<Network>,
    #[serde(default)]
    #[schemars(transform = set)]
    grant: Vec<Grant>,
    limit: Option<Limit>,
    #[schemars(transform = output, transform = changes_on_update)]
    revision: Option<u32>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Grant {
    role: String,
    #[schemars(transform = output)]
    serial: Option<u32>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Limit {
    #[schemars(transform = replaces)]
    burst: Option<u32>,
    topology: Option<Topology>,
}

impl Policy {
    fn stored(mut self, store: &Store) -> Self {
        let number = store.next_number();
        self.revision = Some(number);
        self.owner.get_or_insert("root".to_owned());
        self.mode = self.mode.map(|mode| mode.to_ascii_uppercase());
        self.members.iter_mut().for_each(|members| members.reverse());
        self.weights
            .iter_mut()
            .flatten()
            .for_each(|(_, weight)| *weight = weight.filter(|weight| *weight > 0));
        for step in &mut self.step {
            step.mac.get_or_insert(format!("mac{number}"));
        }
        self.grant.iter_mut().for_each(|grant| grant.serial = grant.serial.or(Some(number)));
        self.grant.reverse();
        store.put(&self.title.clone(), self)
    }
}

#[async_trait]
impl Resource for Policy {
    type Client = Store;
    type Model = Self;

    fn definition() -> Definition {
        Definition::new("policy", "fixture_policy", "fixture:index/policy:Policy")
    }

    async fn create(store: &Store, call: &Call, planned: Self) -> Result<Self> {
        call.created(&planned.title);
        Ok(planned.stored(store))
    }

    async fn read(store: &Store, _: &Call, id: &str, _: Option<&Self>) -> Result<Option<Self>> {
        Ok(store.get(id))
    }

    async fn update(store: &Store, _: &Call, _: &str, _: Self, planned: Self) -> Result<Self> {
        Ok(planned.stored(store))
    }

    async fn delete(store: &Store, _: &Call, id: &str, _: Self) -> Result<()> {
        store.contents().objects.remove(id);
        Ok(())
    }
}
