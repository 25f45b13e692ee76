//! Another client of the sandbox: it sees what Proxmox holds, and changes it behind our back.

use ironbridge_sandbox::proxmox::API_TOKEN;
use ironbridge_tests::{World, block_on, items};
use reqwest::Method;
use serde_json::Value as Json;

pub struct Api {
    client: reqwest::Client,
    base: String,
}

impl Api {
    pub fn of(world: &World) -> Self {
        let client = reqwest::Client::builder().no_proxy().tls_danger_accept_invalid_certs(true);
        let endpoint = &world.sandbox().variables()["PROXMOX_VE_ENDPOINT"];
        Self { client: client.build().unwrap(), base: format!("{endpoint}api2/json") }
    }

    pub fn get(&self, path: &str) -> Json {
        self.send(Method::GET, path, &[])
    }

    pub fn post(&self, path: &str, form: &[(&str, &str)]) -> Json {
        self.send(Method::POST, path, form)
    }

    pub fn rule(&self, name: &str) -> Json {
        self.get(&format!("cluster/ha/rules/{name}"))
    }

    pub fn rule_names(&self) -> Vec<String> {
        self.names("cluster/ha/rules", "rule")
    }

    pub fn resource_ids(&self) -> Vec<String> {
        self.names("cluster/ha/resources", "sid")
    }

    /// Returns the `data` of a reply that must be a success.
    pub fn send(&self, method: Method, path: &str, form: &[(&str, &str)]) -> Json {
        let request = self.client.request(method, format!("{}/{path}", self.base));
        let request = if form.is_empty() { request } else { request.form(form) };
        block_on(async {
            let request = request.header("Authorization", format!("PVEAPIToken={API_TOKEN}"));
            let reply = request.send().await.unwrap();
            assert!(reply.status().is_success(), "{path}: {:?}", reply.text().await);
            reply.json::<Json>().await.unwrap()["data"].take()
        })
    }

    fn names(&self, path: &str, key: &str) -> Vec<String> {
        let list = self.get(path);
        let mut names: Vec<_> =
            items(&list).iter().map(|entry| entry[key].as_str().unwrap().to_owned()).collect();
        names.sort();
        names
    }
}
