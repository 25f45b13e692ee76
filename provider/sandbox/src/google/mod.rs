//! Google's GKE On-Prem API and its token services. Every project and location exists.
//!
//! It checks the shape of what is written, and not whether such a cluster could run.

mod access;
mod api;
mod collection;
mod error;
mod message;
mod records;

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use access::Access;
pub use access::{ACCESS_TOKEN, IDENTITY_TOKEN, REFRESH_TOKEN, SERVICE_ACCOUNT, USER};
use api::Query;
use async_trait::async_trait;
use error::{Error, Result};
use http::StatusCode;
use records::Records;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Options;
use crate::server::{Call, Cloud, DataFolder, Reply, Store, Transport, lock};

/// The project of resources that name none.
pub const PROJECT: &str = "sandbox";

/// The simulation. Its public methods let a test decide what the machines on the premises do.
pub struct Google {
    records: Store<Records>,
    access: Access,
    task_time: Duration,
    script: Mutex<Script>,
}

#[derive(Default)]
struct Script {
    is_holding: bool,
    next_failure: Option<Failure>,
    /// By the full name of the object.
    failing_validations: BTreeMap<String, Failure>,
    defaults: Value,
    observer: Option<Box<dyn Fn(Exchange) + Send>>,
}

/// How an operation fails.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Failure {
    pub message: String,
    /// The reason that a preflight check gives.
    pub finding: Option<String>,
    /// Whether a create leaves its object behind, in the state `ERROR`.
    pub leaves_object: bool,
}

/// A request to the GKE On-Prem API, with its reply.
#[derive(Clone, Debug)]
pub struct Exchange {
    pub method: String,
    pub path: String,
    /// As sent.
    pub query: String,
    pub body: Value,
    pub status: u16,
    pub reply: Value,
}

impl Google {
    pub(crate) fn new(options: &Options, data: Option<Arc<DataFolder>>) -> anyhow::Result<Google> {
        Ok(Google {
            records: Store::open(data, "google")?,
            access: Access::default(),
            task_time: options.task_time,
            script: Mutex::default(),
        })
    }

    /// Every cluster and node pool, by its full name.
    pub fn objects(&self) -> BTreeMap<String, Value> {
        // Only saving can fail, and then the objects are as they were.
        self.finish_due_operations().ok();
        self.records.read(|records| records.objects.clone())
    }

    /// While this is on, no operation ends.
    pub fn hold_operations(&self, is_holding: bool) {
        lock(&self.script).is_holding = is_holding;
    }

    pub fn fail_next_operation(&self, failure: Failure) {
        lock(&self.script).next_failure = Some(failure);
    }

    /// Has each `validateOnly` write of this object start an operation, which fails.
    pub fn fail_validations_of(&self, name: &str, failure: Failure) {
        lock(&self.script).failing_validations.insert(name.to_owned(), failure);
    }

    /// Has every write add these fields where the client left them out.
    pub fn fill_in(&self, defaults: Value) {
        lock(&self.script).defaults = defaults;
    }

    pub fn observe(&self, observer: impl Fn(Exchange) + Send + 'static) {
        lock(&self.script).observer = Some(Box::new(observer));
    }

    /// A key of [`SERVICE_ACCOUNT`], as Google's console would download it.
    pub fn key_file(&self) -> Value {
        self.access.key_file()
    }

    fn serve(&self, call: &Call, body: &Value) -> Result<Value> {
        self.access.principal(call)?;
        let name =
            call.path.strip_prefix("/v1/").ok_or_else(|| Error::not_simulated(&call.path))?;
        let account = name.strip_prefix("projects/-/serviceAccounts/");
        match account.and_then(|account| account.strip_suffix(":generateAccessToken")) {
            Some(account) => self.access.impersonate(account, body),
            None => self.answer(call.method.as_str(), name, &Query::parse(&call.query), body),
        }
    }
}

#[async_trait]
impl Cloud for Google {
    fn name(&self) -> &'static str {
        "google"
    }

    /// Upstream's provider has no setting by which to trust another certificate.
    fn transport(&self) -> Transport {
        Transport {
            tls: false,
            body_limit: 4 << 20,
            idle_timeout: Duration::from_mins(4),
            requests_per_connection: usize::MAX,
            close_on_error: false,
        }
    }

    fn variables(&self, origin: &str) -> Vec<(String, String)> {
        vec![
            ("GOOGLE_GKEONPREM_CUSTOM_ENDPOINT".into(), format!("{origin}/v1/")),
            ("GOOGLE_OAUTH_ACCESS_TOKEN".into(), ACCESS_TOKEN.into()),
            ("GOOGLE_PROJECT".into(), PROJECT.into()),
        ]
    }

    /// The query, the body's top-level fields, Google's own headers, and who sent it.
    fn params(&self, call: &Call) -> BTreeMap<String, String> {
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let body = body_of(call);
        let fields = body.as_object().into_iter().flatten();
        let mut params: BTreeMap<_, _> = fields.map(|(key, it)| (key.clone(), text(it))).collect();
        for (name, value) in Query::parse(&call.query).0 {
            params.entry(name).and_modify(|first| *first += &format!("&{value}")).or_insert(value);
        }
        for header in ["x-goog-user-project", "x-goog-request-reason"] {
            params.extend(call.header(header).map(|value| (header.into(), value.into())));
        }
        params.extend(self.access.principal(call).ok().map(|who| ("principal".into(), who)));
        params
    }

    async fn handle(&self, call: &Call) -> Reply {
        let body = body_of(call);
        if ["/token", "/v1/token"].contains(&call.path.as_str()) {
            let (status, reply) = self.access.grant(&body);
            return Reply::json(status, &reply);
        }
        let (status, reply) = match self.serve(call, &body) {
            Ok(reply) => (StatusCode::OK, reply),
            Err(error) => (error.http, error.to_json()),
        };
        let sent = Reply::json(status, &reply);
        if let Some(observer) = &lock(&self.script).observer {
            let (method, status) = (call.method.to_string(), status.as_u16());
            let (path, query) = (call.path.clone(), call.query.clone());
            observer(Exchange { method, path, query, body, status, reply });
        }
        sent
    }

    fn contents(&self) -> Value {
        serde_json::json!(self.objects())
    }

    fn doom_next_task(&self, is_doomed: bool) -> bool {
        let failure =
            Failure { message: crate::TASK_FAILURE.into(), finding: None, leaves_object: true };
        std::mem::replace(&mut lock(&self.script).next_failure, is_doomed.then_some(failure))
            .is_some()
    }

    fn expire_logins(&self) {
        self.access.expire();
    }
}

/// Null where the body is missing, too large or malformed, which a write then refuses.
fn body_of(call: &Call) -> Value {
    let bytes = call.body.as_deref().unwrap_or_default();
    match call.header("content-type") {
        Some("application/x-www-form-urlencoded") => form_urlencoded::parse(bytes).collect(),
        _ => serde_json::from_slice(bytes).unwrap_or_default(),
    }
}
