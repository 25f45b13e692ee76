//! What a simulated cloud implements.

use std::{collections::BTreeMap, time::Duration};

use async_trait::async_trait;
use bytes::Bytes;
use http::{HeaderMap, HeaderValue, Method, StatusCode, header::CONTENT_TYPE};

#[async_trait]
pub(crate) trait Cloud: Send + Sync {
    /// The name that faults and the request log use.
    fn name(&self) -> &'static str;

    fn transport(&self) -> Transport;

    /// The upstream provider's variables that lead it to `origin`, with credentials.
    fn variables(&self, origin: &str) -> Vec<(String, String)>;

    /// The call's parameters for the request log, which masks credentials by their names.
    fn params(&self, call: &Call) -> BTreeMap<String, String>;

    async fn handle(&self, call: &Call) -> Reply;

    fn expire_logins(&self);

    /// All that users have made, without the history of how.
    fn contents(&self) -> serde_json::Value;

    /// Sets whether the next task or operation fails, and says whether that was still due.
    fn doom_next_task(&self, _is_doomed: bool) -> bool {
        false
    }
}

/// How the real API treats connections.
#[derive(Clone, Copy)]
pub(crate) struct Transport {
    pub tls: bool,
    /// Bytes of a request body past which it is discarded.
    pub body_limit: usize,
    pub idle_timeout: Duration,
    pub requests_per_connection: usize,
    /// Whether a status of 400 or more closes the connection.
    pub close_on_error: bool,
}

/// A request, read whole.
pub(crate) struct Call {
    pub method: Method,
    /// Percent-decoded.
    pub path: String,
    /// As sent.
    pub query: String,
    pub headers: HeaderMap,
    /// `None` if it exceeded [`Transport::body_limit`]; each cloud refuses that in its own words.
    pub body: Option<Bytes>,
    /// Of a body that exceeded the limit, as much as fits.
    pub start_of_large_body: Bytes,
}

impl Call {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }
}

#[derive(Default)]
pub(crate) struct Reply {
    pub status: StatusCode,
    /// Replaces the standard reason phrase.
    pub reason: Option<String>,
    pub headers: HeaderMap,
    pub body: Bytes,
    pub waited_for_lock: bool,
}

impl Reply {
    pub fn json(status: StatusCode, body: &serde_json::Value) -> Reply {
        let content_type = HeaderValue::from_static("application/json;charset=UTF-8");
        let headers = HeaderMap::from_iter([(CONTENT_TYPE, content_type)]);
        Reply { status, headers, body: body.to_string().into(), ..Reply::default() }
    }
}
