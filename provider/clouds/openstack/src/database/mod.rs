//! Trove's resources.

mod configuration;
mod instance;
mod schema;
mod user;

use std::time::Duration;

use ironbridge_core::CloudBuilder;

use crate::client::{Api, Client};
use crate::listing;
use crate::prelude::*;

const INSTANCES: Kind = Kind::new(Service::Database, "instance", "instances");

pub fn register(cloud: CloudBuilder<Client>) -> CloudBuilder<Client> {
    cloud
        .resource::<instance::Instance>()
        .resource::<configuration::Configuration>()
        .resource::<schema::Database>()
        .resource::<user::User>()
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
struct Datastore {
    /// The engine, such as `mysql`.
    #[schemars(transform = replaces)]
    r#type: String,
    /// The cloud's name for its version, such as `8.0`.
    #[schemars(transform = replaces)]
    version: String,
}

/// Databases as a user's grants name them.
fn by_name<'a>(names: impl IntoIterator<Item = &'a String>) -> Json {
    names.into_iter().map(|name| json!({ "name": name })).collect()
}

/// Lists the `users` or `databases` of every instance. `key` gives the end of an entry's import id.
async fn list_on_instances(
    client: &Client,
    call: &Call,
    plural: &str,
    key: fn(&Json) -> String,
) -> Result<Listing> {
    let api = client.api(call, Service::Database, None);
    let instances = listing::owned(api, &INSTANCES).await?;
    let (running, others): (Vec<_>, Vec<_>) = instances.iter().partition(|instance| {
        ["ACTIVE", "HEALTHY", "BACKUP", "RESTART_REQUIRED"].contains(&text(&instance["status"]))
    });
    let mut listing = Listing::default();
    for (instance, entries) in listing::children(api, &INSTANCES, running, plural, plural).await? {
        for entry in entries {
            let name = format!("{} {}", listing::label(instance), text(&entry["name"]));
            listing.add(format!("{}/{}", text(&instance["id"]), key(&entry)), name);
        }
    }
    for instance in others {
        let what = format!("the {plural} of {}", listing::label(instance));
        listing.skip(what, "only a running instance tells them");
    }
    Ok(listing)
}

/// Trove accepts a change to users or databases, and passes it on to the guest afterwards.
async fn until<F>(api: Api<'_>, what: &str, holds: impl Fn() -> F) -> Result<()>
where
    F: Future<Output = Result<bool>>,
{
    let look = || async { Ok(holds().await?.then_some(())) };
    api.call.poll(what, Duration::from_secs(3), look).await
}
