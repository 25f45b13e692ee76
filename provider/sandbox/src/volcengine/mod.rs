//! Volcengine: HPC clusters, instances and their networks, in any region and any project.
//!
//! A request passes `access` (signature), finds its action in a service's table, and reaches a
//! handler, which reads its parameters from a [`Request`]. A parameter that no handler reads is
//! refused as not simulated, so that nothing is accepted without effect.

mod access;
mod account;
mod ecs;
mod error;
mod listing;
mod region;
mod request;
mod tags;
mod vpc;

use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering},
    },
    time::Duration,
};

pub use access::{ACCESS_KEY, OIDC_TOKEN, ROLE, SECRET_KEY};
use async_trait::async_trait;
use http::StatusCode;
use serde_json::{Value, json};

use crate::{
    Options,
    server::{Call, Cloud, DataFolder, Reply, Store, Transport},
};
use access::Sessions;
use error::{Refusal, Result};
use region::Region;
use request::Request;

const ACCOUNT: u64 = 2_100_000_000;

enum Handler {
    Read(fn(&Region, &Request) -> Result<Value>),
    Write(fn(&mut Region, &Request) -> Result<Value>),
}

pub struct Volcengine {
    regions: Store<BTreeMap<String, Region>>,
    sessions: Sessions,
    task_time: Duration,
    requests: AtomicU64,
    /// Whether the next instance fails to start.
    is_doomed: AtomicBool,
}

impl Volcengine {
    pub(crate) fn new(options: &Options, data: Option<Arc<DataFolder>>) -> anyhow::Result<Self> {
        Ok(Volcengine {
            regions: Store::open(data, "volcengine")?,
            sessions: Sessions::default(),
            task_time: options.task_time,
            requests: AtomicU64::new(0),
            is_doomed: AtomicBool::new(false),
        })
    }

    /// A region's objects by id, as the API describes them. What an object was given but the API
    /// never reports is in its field `Unreported`.
    pub fn objects(&self, region: &str) -> BTreeMap<String, Value> {
        self.regions.read(|regions| regions.get(region).map(Region::snapshot).unwrap_or_default())
    }

    fn dispatch(&self, call: &Call, request: &Request) -> Result<Value> {
        let (service, action) = (request.service.as_str(), request.required("Action")?);
        if action != "AssumeRoleWithOIDC" {
            self.sessions.authenticate(call)?;
        }
        let (version, handler) = match service {
            "ecs" => ("2020-04-01", ecs::handler(action)),
            "vpc" => ("2020-04-01", vpc::handler(action)),
            "storage_ebs" => ("2020-04-01", ecs::storage_handler(action)),
            "iam" => ("2021-08-01", account::iam_handler(action)),
            "billing" => ("2022-01-01", account::billing_handler(action)),
            "sts" if request.required("Version")? == "2018-01-01" => {
                return self.sessions.assume_role(action, request);
            }
            _ => ("", None),
        };
        let sent = request.required("Version")?;
        let handler = handler.filter(|_| sent == version).ok_or_else(|| {
            Refusal::not_simulated(format_args!("The action {action} of {service} {sent}"))
        })?;

        let name = &request.region;
        if self.regions.read(|all| all.get(name).is_none_or(|it| it.has_due(request.now))) {
            self.change(name, |region| region.settle(request.now))?;
        }
        match handler {
            Handler::Read(read) => {
                let result = self.regions.read(|all| read(&all[name], request))?;
                request.refuse_unread().map(|()| result)
            }
            Handler::Write(write) => self.change(name, |region| {
                let result = region.write(request, write)?;
                if action == "RunInstances" && self.doom_next_task(false) {
                    region.fail_last_task();
                }
                Ok(result)
            }),
        }
    }

    fn change<T>(&self, name: &str, change: impl FnOnce(&mut Region) -> Result<T>) -> Result<T> {
        let mut output = None;
        self.regions.change(|regions| {
            let region = regions.entry(name.to_owned()).or_insert_with(ecs::new_region);
            change(region).map(|value| output = Some(value))
        })?;
        Ok(output.expect("the change has run"))
    }
}

#[async_trait]
impl Cloud for Volcengine {
    fn name(&self) -> &'static str {
        "volcengine"
    }

    fn transport(&self) -> Transport {
        // Upstream cannot be told to trust a certificate.
        Transport {
            tls: false,
            body_limit: 1 << 20,
            idle_timeout: Duration::from_secs(60),
            requests_per_connection: usize::MAX,
            close_on_error: false,
        }
    }

    fn variables(&self, origin: &str) -> Vec<(String, String)> {
        let values = [
            ("ACCESS_KEY", ACCESS_KEY),
            ("SECRET_KEY", SECRET_KEY),
            ("REGION", "cn-beijing"),
            ("ENDPOINT", origin.trim_start_matches("http://")),
            ("DISABLE_SSL", "true"),
            // Without this, upstream ignores the endpoint.
            ("ENABLE_STANDARD_ENDPOINT", "false"),
        ];
        values.map(|(name, value)| (format!("VOLCENGINE_{name}"), value.to_owned())).into()
    }

    fn params(&self, call: &Call) -> BTreeMap<String, String> {
        let mut params = request::decode_params(call);
        let custom = call.headers.keys().filter(|name| access::is_custom_header(name.as_str()));
        params.extend(custom.map(|name| (format!("header {name}"), String::new())));
        params
    }

    async fn handle(&self, call: &Call) -> Reply {
        let request = Request::new(call, self.task_time);
        let outcome = self.dispatch(call, &request);
        let number = self.requests.fetch_add(1, Ordering::Relaxed) + 1;
        let mut body = json!({ "ResponseMetadata": {
            "RequestId": format!("sandbox-{number}"),
            "Action": request.get("Action"),
            "Version": request.get("Version"),
            "Service": request.service,
            "Region": request.region,
        }});
        let status = match outcome {
            Ok(result) => {
                body["Result"] = result;
                StatusCode::OK
            }
            Err(Refusal { status, code, message }) => {
                body["ResponseMetadata"]["Error"] = json!({ "Code": code, "Message": message });
                status
            }
        };
        Reply::json(status, &body)
    }

    fn contents(&self) -> Value {
        // A region comes to exist, with its images and types, at its first request.
        let given = ecs::new_region().snapshot();
        let own = |region: &Region| {
            Value::from_iter(
                region.snapshot().into_iter().filter(|(id, _)| !given.contains_key(id)),
            )
        };
        self.regions.read(|all| all.iter().map(|(name, region)| (name, own(region))).collect())
    }

    fn doom_next_task(&self, is_doomed: bool) -> bool {
        self.is_doomed.swap(is_doomed, Ordering::SeqCst)
    }

    fn expire_logins(&self) {
        self.sessions.expire_all();
    }
}
