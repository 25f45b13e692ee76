//! What is particular to Google.

mod api;
mod beside_official;
pub mod configs;
mod discovery;
mod logins;
mod peer;
mod proxy;
mod recorded;
mod recovery;
mod refusals;
mod scale;
mod sdk_programs;
mod upstream_faults;

pub use api::Api;
use configs::{ADMIN_CLUSTER, named, with};
use ironbridge_core::Cloud;
use ironbridge_sandbox::Request;
use ironbridge_tests::{Declaration, Served, World};
use libtest_mimic::Trial;
use serde_json::{Value as Json, json};

pub const LOCATION: &str = "projects/sandbox/locations/us-west1";
/// The full name of [`admin`].
const ADMIN: &str = "projects/sandbox/locations/us-west1/bareMetalAdminClusters/admin";
/// The parameter that makes a write a mere validation.
const VALIDATION: &str = "validateOnly";

pub fn trials() -> Vec<Trial> {
    let modules = [
        beside_official::trials,
        discovery::trials,
        logins::trials,
        peer::trials,
        recorded::trials,
        recovery::trials,
        refusals::trials,
        scale::trials,
        sdk_programs::trials,
        upstream_faults::trials,
    ];
    modules.into_iter().flat_map(|trials| trials()).collect()
}

pub fn cloud() -> &'static Cloud {
    let found = ironbridge::clouds().into_iter().find(|cloud| cloud.name == "google");
    found.expect("the binary serves Google")
}

pub fn world() -> World {
    World::new(cloud())
}

pub fn declare(name: &str, type_name: &str, config: Json) -> Declaration {
    Declaration::new(name, Served::resource(cloud(), type_name), &config.into())
}

/// A small admin cluster.
fn admin() -> Declaration {
    declare("admin", ADMIN_CLUSTER, with(named("admin"), json!({ "bare_metal_version": "1.30.0" })))
}

/// What the cloud holds under this name; null if nothing.
fn object(world: &World, name: &str) -> Json {
    world.sandbox().google().objects().remove(name).unwrap_or_default()
}

/// Without a plan's validations.
pub fn sent(world: &World, method: &str) -> Vec<Request> {
    let requests = world.sandbox().requests().into_iter();
    requests.filter(|it| it.method == method && !it.params.contains_key(VALIDATION)).collect()
}

pub fn validations(world: &World) -> Vec<Request> {
    world.sandbox().requests().into_iter().filter(|it| it.params.contains_key(VALIDATION)).collect()
}
