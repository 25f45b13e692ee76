//! Tells what a cloud holds without asking the provider.

use std::collections::BTreeSet;
use std::sync::Mutex;

use http::{HeaderValue, Method};
use serde_json::Value as Json;

use super::Request;

/// Every object that OpenStack has said it made, also in replies that the provider never got.
pub struct Ledger {
    client: reqwest::Client,
    addresses: Mutex<BTreeSet<String>>,
    last_token: Mutex<Option<HeaderValue>>,
}

impl Ledger {
    pub fn new(client: reqwest::Client) -> Self {
        Self { client, addresses: Mutex::default(), last_token: Mutex::default() }
    }

    /// Takes the reply to a request that succeeded.
    pub fn note(&self, origin: &str, request: &Request, reply: &[u8]) {
        let Some(token) = request.headers.get("x-auth-token") else { return };
        *self.last_token.lock().unwrap() = Some(token.clone());
        if request.method != Method::POST || request.path().ends_with("/action") {
            return;
        }
        // An object comes bare, in a wrapper, or in a wrapped list.
        let reply: Json = serde_json::from_slice(reply).unwrap_or_default();
        let wrapped = reply.as_object().into_iter().flat_map(|wrapper| wrapper.values());
        let listed = wrapped.clone().filter_map(Json::as_array).flatten();
        let made = [&reply].into_iter().chain(wrapped).chain(listed);
        let ids = made.filter_map(|object| object["id"].as_str().or(object["port_id"].as_str()));
        let addresses = ids.map(|id| format!("{origin}{}/{id}", request.path()));
        self.addresses.lock().unwrap().extend(addresses);
    }

    /// The addresses of those that still exist.
    pub async fn survivors(&self) -> BTreeSet<String> {
        let mut addresses = self.addresses.lock().unwrap().clone();
        let token = self.last_token.lock().unwrap().clone();
        for address in addresses.clone() {
            let request = self.client.get(&address).header("x-auth-token", token.clone().unwrap());
            match request.send().await.expect("the lab answers").status().as_u16() {
                200 => {}
                404 => drop(addresses.remove(&address)),
                other => panic!("{address} answered {other}"),
            }
        }
        self.addresses.lock().unwrap().clone_from(&addresses);
        addresses
    }
}

/// The path of everything inside a JSON value. A sandbox's objects are among them.
pub fn leaves(contents: &Json) -> BTreeSet<String> {
    let children: Vec<_> = match contents {
        Json::Object(entries) => entries.iter().map(|(key, it)| (key.clone(), it)).collect(),
        Json::Array(items) => (0..).map(|at: u32| at.to_string()).zip(items).collect(),
        _ => return BTreeSet::from([String::new()]),
    };
    let below = |(step, child): (String, &Json)| {
        leaves(child).into_iter().map(move |rest| format!("/{step}{rest}"))
    };
    children.into_iter().flat_map(below).collect()
}
