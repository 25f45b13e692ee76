//! A request that passes the proxy, and what makes it the same request in another run.

use std::sync::LazyLock;

use bytes::Bytes;
use http::{HeaderMap, Method};
use regex_lite::Regex;
use serde_json::{Value as Json, json};

#[derive(Clone)]
pub struct Request {
    pub method: Method,
    /// The path and the query, as sent.
    pub target: String,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Request {
    pub fn path(&self) -> &str {
        self.target.split('?').next().unwrap_or_default()
    }

    /// Those of the query, and of the body if it is a form.
    pub fn parameters(&self) -> Vec<(String, String)> {
        let query = self.target.split_once('?').map_or("", |(_, query)| query);
        let kind = self.headers.get("content-type").and_then(|kind| kind.to_str().ok());
        let form = kind.filter(|kind| kind.contains("urlencoded")).map(|_| &self.body[..]);
        let parts = [query.as_bytes()].into_iter().chain(form);
        parts.flat_map(|part| form_urlencoded::parse(part).into_owned()).collect()
    }

    pub fn is_login(&self) -> bool {
        ["/auth/tokens", "/access/ticket", "/token"].iter().any(|end| self.path().ends_with(end))
            || self.action().starts_with("AssumeRole")
    }

    pub fn is_write(&self) -> bool {
        let reads = ["Describe", "Get", "List"];
        !self.is_login()
            && !self.target.contains("validateOnly=true")
            && match self.action().as_str() {
                "" => self.method != Method::GET,
                action => !reads.iter().any(|verb| action.starts_with(verb)),
            }
    }

    /// The method, the path without its ids, and the action if there is one.
    pub fn route(&self) -> String {
        format!("{} {}", self.method, without_ids(&format!("{} {}", self.path(), self.action())))
    }

    /// The route with the names of a write's parameters, which tell two writes to it apart.
    pub fn shape(&self) -> String {
        let names = self.parameters().into_iter().map(|(name, _)| name).filter(|_| self.is_write());
        format!("{}{}", self.route(), String::from_iter(names.map(|name| format!(" {name}"))))
    }

    /// The same with a hint that no host meets, if it asks Nova or Cinder to schedule something.
    pub fn unschedulable(&self) -> Option<Self> {
        let mut body = self.json();
        let (hints, variable) = match (self.method.as_str(), self.path().rsplit('/').next()?) {
            ("POST", "servers") => ("os:scheduler_hints", "$free_ram_mb"),
            ("POST", "volumes") => ("OS-SCH-HNT:scheduler_hints", "$free_capacity_gb"),
            _ => return None,
        };
        body[hints] = json!({ "query": json!(["<", variable, 0]).to_string() });
        Some(Self { body: body.to_string().into(), ..self.clone() })
    }

    /// Volcengine names it in a parameter, and OpenStack by the one key of the body.
    fn action(&self) -> String {
        let named = self.parameters().into_iter().find(|(name, _)| name == "Action");
        let key = || self.json().as_object()?.keys().next().cloned();
        let keyed = self.path().ends_with("/action").then(key).flatten();
        named.map(|(_, action)| action).or(keyed).unwrap_or_default()
    }

    fn json(&self) -> Json {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }
}

fn without_ids(text: &str) -> String {
    static IDS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("[0-9a-fA-F][0-9a-fA-F-]{7,}|[0-9]{3,}").expect("it is valid"));
    IDS.replace_all(text.trim_end(), "#").into_owned()
}
