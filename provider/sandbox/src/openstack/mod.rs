//! OpenStack, as a plain user of one project sees it: Keystone's login, Cinder's volumes, Nova's
//! servers and Trove, with a fixed image, network and set of flavors to build on.
//!
//! All services share one port, each under its own first path segment. A service has a `read` and
//! a `write` function that match on the rest of the path; what neither knows is "not simulated".

mod cinder;
mod fixtures;
mod json_filter;
mod keystone;
mod nova;
mod state;
mod trove;
mod wire;

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use async_trait::async_trait;
pub use fixtures::{GROUP_ID, IMAGE_ID, NETWORK_ID};
use http::Method;

use crate::{
    Options,
    server::{Call, Cloud, DataFolder, Reply, Store, Transport},
};
use keystone::Keystone;
use state::State;
use wire::{Answer, Request, Result};

pub(crate) struct OpenStack {
    keystone: Keystone,
    state: Store<State>,
    task_time: Duration,
}

impl OpenStack {
    pub fn new(options: &Options, data: Option<Arc<DataFolder>>) -> anyhow::Result<OpenStack> {
        let state = Store::open(data, "openstack")?;
        Ok(OpenStack { keystone: Keystone::default(), state, task_time: options.task_time })
    }

    fn dispatch(&self, call: &Call) -> Result<Answer> {
        let request = Request::decode(call, self.task_time)?;
        if request.service == "identity" {
            return self.keystone.handle(&request);
        }
        self.keystone.authenticate(call.header("x-auth-token"))?;
        request.check_microversion()?;
        if call.method == Method::GET {
            return self.state.read(|state| read(state, &request));
        }
        let mut answer = Answer::empty(202);
        self.state.change(|state| {
            // A write that fails halfway must leave nothing behind.
            let mut draft = state.clone();
            draft.forget_deleted();
            answer = write(&mut draft, &request)?;
            *state = draft;
            Result::Ok(())
        })?;
        Ok(answer)
    }
}

fn read(state: &State, request: &Request) -> Result<Answer> {
    match request.service {
        "volume" => cinder::read(state, request),
        "compute" => nova::read(state, request),
        "database" => trove::read(state, request),
        _ => fixtures::read(request),
    }
}

fn write(state: &mut State, request: &Request) -> Result<Answer> {
    match request.service {
        "volume" => cinder::write(state, request),
        "compute" => nova::write(state, request),
        "database" => trove::write(state, request),
        _ => Err(request.not_simulated()),
    }
}

#[async_trait]
impl Cloud for OpenStack {
    fn name(&self) -> &'static str {
        "openstack"
    }

    fn transport(&self) -> Transport {
        Transport {
            tls: false,
            body_limit: 114_688,
            idle_timeout: Duration::from_secs(60),
            requests_per_connection: usize::MAX,
            close_on_error: false,
        }
    }

    fn variables(&self, origin: &str) -> Vec<(String, String)> {
        let variables = [
            ("OS_AUTH_URL", &*format!("{origin}/identity/v3")),
            ("OS_USERNAME", keystone::USER),
            ("OS_PASSWORD", keystone::PASSWORD),
            ("OS_PROJECT_NAME", keystone::PROJECT),
            ("OS_USER_DOMAIN_NAME", keystone::DOMAIN),
            ("OS_PROJECT_DOMAIN_NAME", keystone::DOMAIN),
            ("OS_REGION_NAME", keystone::REGION),
        ];
        variables.map(|(name, value)| (name.to_owned(), value.to_owned())).into()
    }

    fn params(&self, call: &Call) -> BTreeMap<String, String> {
        wire::logged_params(call)
    }

    async fn handle(&self, call: &Call) -> Reply {
        wire::reply(call, self.dispatch(call))
    }

    fn contents(&self) -> serde_json::Value {
        let mut state = self.state.read(State::clone);
        state.forget_deleted();
        serde_json::json!(state)
    }

    fn expire_logins(&self) {
        self.keystone.expire_all();
    }
}
