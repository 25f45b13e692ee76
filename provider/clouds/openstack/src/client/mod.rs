//! Talks to the services of one cloud.
//!
//! [`Client::api`] gives an [`Api`]: one service in one region, for the length of one call.

mod api;
mod catalog;
mod creating;
mod objects;
mod paging;
mod reply;
mod shared;
mod transport;

use std::sync::Arc;
use std::time::Duration;

use ironbridge_core::http::Http;
use ironbridge_core::prelude::*;
use ironbridge_core::{Locks, PerType, Private, Realm};
use tokio_util::sync::CancellationToken;

pub use self::api::Api;
use self::catalog::Endpoints;
pub use self::catalog::Service;
pub use self::creating::Lookalikes;
use self::creating::Made;
pub use self::objects::{Kind, List, SLOWEST_POLL, id_of};
pub use self::paging::Query;
pub use self::reply::{CONFLICT, NOT_FOUND, Refusal, refusal};
pub use self::transport::Transport;
use crate::login::{Entry, Login, Token};
use crate::settings::Settings;

pub struct Client {
    transport: Transport,
    login: Login,
    endpoints: Endpoints,
    region: Option<String>,
    /// Where the environment's defaults for resources come from.
    pub realm: Realm,
    made: Made,
    /// For objects that are changed by reading them and writing them back.
    pub locks: Locks,
    /// What each kind of resource keeps between calls.
    pub kept: PerType,
}

impl Client {
    pub fn new(settings: Settings, realm: &Realm) -> Result<Self> {
        let entry = Entry::in_force(&settings, realm)?;
        let client = Self {
            login: Login::new(&entry, settings.allow_reauth != Some(false))?,
            transport: Transport::new(&settings, &entry, realm)?,
            endpoints: Endpoints::new(&settings, &entry, realm),
            region: entry.region_name,
            realm: realm.clone(),
            made: Made::default(),
            locks: Locks::default(),
            kept: PerType::default(),
        };
        if settings.delayed_auth == Some(false) {
            client.log_in_now()?;
        }
        Ok(client)
    }

    /// `region` is the resource's own, if it has one.
    pub fn api<'a>(&'a self, call: &'a Call, service: Service, region: Option<&'a str>) -> Api<'a> {
        Api {
            client: self,
            call,
            service,
            region: self.region(region),
            microversion: None,
            parent: "",
        }
    }

    /// The region in force for a resource whose own is `own`.
    pub fn region<'a>(&'a self, own: Option<&'a str>) -> Option<&'a str> {
        own.filter(|name| !name.is_empty()).or(self.region.as_deref())
    }

    /// For fetching images from hosts outside the cloud, which get none of its credentials.
    pub fn downloads(&self) -> &Http {
        &self.transport.downloads
    }

    pub async fn token(&self, call: &Call) -> Result<Arc<Token>> {
        self.login.token(&self.transport, call, None).await
    }

    /// Configuring is not asynchronous, so this takes a thread and a runtime of its own.
    fn log_in_now(&self) -> Result<()> {
        let call = Call::new(CancellationToken::new(), Duration::from_mins(2), Private::default());
        let log_in = || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            runtime.map_err(Error::new)?.block_on(self.token(&call)).map(drop)
        };
        std::thread::scope(|scope| scope.spawn(log_in).join().expect("a login does not panic"))
    }
}
