//! One project in a cloud, driven in process.

use ironbridge_core::{Instance, ResourceType, Value};
use ironbridge_openstack::CLOUD;
use ironbridge_tests::{Direct, World, block_on, lab};
use serde_json::{Value as Json, json};

pub const VOLUME: &str = "blockstorage_volume_v3";
pub const SERVER: &str = "compute_instance_v2";

/// A type by its name without the prefix.
pub fn kind(name: &str) -> &'static ResourceType {
    CLOUD.resource(&format!("openstack_{name}")).expect("the type is served")
}

/// `base` with the entries of `extra`; null removes one.
pub fn with(base: &Json, extra: Json) -> Json {
    let mut merged = base.as_object().expect("it is an object").clone();
    merged.extend(extra.as_object().expect("it is an object").clone());
    merged.into()
}

pub fn server(extra: Json) -> Json {
    let plain = json!({
        "name": "web", "image_name": "blank", "flavor_name": "m1.tiny", "network_mode": "none",
    });
    with(&plain, extra)
}

/// Whatever it has made is deleted when it is dropped, since the lab outlasts the test.
pub struct Project {
    pub world: World,
    pub direct: Direct,
    pub api: lab::Api,
    made: Vec<(&'static ResourceType, Instance)>,
}

impl Project {
    pub fn on_lab() -> Self {
        Self::of(lab::member_world())
    }

    pub fn in_sandbox() -> Self {
        Self::of(World::new(&CLOUD))
    }

    pub fn of(world: World) -> Self {
        Self { direct: Direct::new(&world), api: lab::Api::of(&world), world, made: Vec::new() }
    }

    #[track_caller]
    pub fn create(&mut self, name: &str, config: Json) -> Instance {
        let (made, problems) = self.try_create(name, config);
        assert_eq!(problems, "");
        made.expect("a create that succeeds leaves an object")
    }

    /// What reaches state, and what the user is told.
    #[track_caller]
    pub fn try_create(&mut self, name: &str, config: Json) -> (Option<Instance>, String) {
        let planned = self.direct.plan(kind(name), None, &config.into()).unwrap().planned;
        let outcome = block_on(self.direct.provider.create(kind(name), &planned, None));
        self.made.extend(outcome.instance.iter().map(|made| (kind(name), made.clone())));
        (outcome.instance, outcome.diagnostics.to_string())
    }

    /// The error, if the update fails.
    pub fn update(&self, name: &str, prior: &Instance, config: Json) -> Result<Instance, String> {
        let updated = self.direct.apply(kind(name), Some(prior), &config.into());
        updated.map(|(_, state)| state).map_err(|error| error.to_string())
    }

    #[track_caller]
    pub fn refresh(&self, name: &str, prior: &Instance) -> Option<Instance> {
        self.direct.refresh(kind(name), prior).unwrap()
    }

    /// Refreshes, and requires an empty plan.
    #[track_caller]
    pub fn expect_settled(&self, name: &str, prior: &Instance, config: Json) -> Instance {
        let state = self.refresh(name, prior).expect("it exists");
        let plan = self.direct.plan(kind(name), Some(&state), &Value::from(config)).unwrap();
        assert_eq!(plan.changes, []);
        state
    }

    /// A network with one subnet, by its id.
    pub fn network(&mut self, subnet: Json) -> String {
        let network = self.create("networking_network_v2", json!({ "name": "app" }));
        self.create("networking_subnet_v2", with(&subnet, json!({ "network_id": network.id() })));
        network.id().to_owned()
    }

    /// The bodies that the sandbox has been sent under a path that ends in `path`.
    pub fn sent_to(&self, path: &str) -> Vec<Json> {
        let requests = self.world.sandbox().requests().into_iter();
        let bodies = requests
            .filter(|it| it.path.ends_with(path))
            .filter_map(|mut it| it.params.remove("body"));
        bodies.map(|body| serde_json::from_str(&body).expect("the log holds JSON")).collect()
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        for (resource, made) in self.made.iter().rev() {
            let _ = self.direct.delete(resource, made);
        }
    }
}

#[track_caller]
pub fn assert_says(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "{wanted:?} is missing from: {text}");
}
