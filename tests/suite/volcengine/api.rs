//! Another client of the sandbox, which changes things behind the provider's back.

use std::collections::BTreeMap;
use std::time::SystemTime;

use ironbridge_sandbox::volcengine::{ACCESS_KEY, SECRET_KEY};
use ironbridge_tests::{World, block_on};
use ironbridge_volcengine::signing::{self, Key};
use serde_json::Value as Json;

pub struct Api {
    host: String,
    pub secret: &'static str,
    pub time: SystemTime,
    /// Added to the query after it is signed.
    pub tampering: &'static str,
}

impl Api {
    pub fn of(world: &World) -> Self {
        let host = world.sandbox().variables()["VOLCENGINE_ENDPOINT"].clone();
        Self { host, secret: SECRET_KEY, time: SystemTime::now(), tampering: "" }
    }

    /// The `Result` of an action of the compute service, which must succeed.
    #[track_caller]
    pub fn ecs(&self, action: &str, params: &[(&str, &str)]) -> Json {
        self.try_ecs(action, params).unwrap()
    }

    pub fn try_ecs(&self, action: &str, params: &[(&str, &str)]) -> Result<Json, String> {
        let all =
            params.iter().chain(&[("Version", "2020-04-01")]).copied().chain([("Action", action)]);
        self.send("ecs", &all.map(|(name, value)| (name.to_owned(), value.to_owned())).collect())
    }

    /// The reply's `Result`, or the code of its error.
    pub fn send(&self, service: &str, params: &BTreeMap<String, String>) -> Result<Json, String> {
        let query = signing::encode(params);
        let unsigned = signing::Request {
            method: "GET",
            query: &query,
            headers: [("host".to_owned(), self.host.clone())].into(),
            body: b"",
            region: "cn-beijing",
            service,
            time: self.time,
        };
        let key = Key { id: ACCESS_KEY.into(), secret: self.secret.into(), session_token: None };
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        let mut request = client.get(format!("http://{}/?{query}{}", self.host, self.tampering));
        for (name, value) in unsigned.signed_headers(&key) {
            request = request.header(name, value);
        }
        let mut reply: Json = block_on(async { request.send().await?.json().await }).unwrap();
        match reply["ResponseMetadata"]["Error"]["Code"].as_str() {
            Some(code) => Err(code.to_owned()),
            None => Ok(reply["Result"].take()),
        }
    }
}
