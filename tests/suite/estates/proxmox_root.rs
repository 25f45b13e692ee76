//! Requests as `root@pam` by password, for the fixture's root-only options.

use ironbridge_sandbox::proxmox::{PASSWORD, USERNAME};
use ironbridge_tests::{World, block_on};
use reqwest::{Client, Method};
use serde_json::Value as Json;

use crate::proxmox::Api;

pub struct RootSession {
    client: Client,
    endpoint: String,
    login: Json,
}

impl RootSession {
    pub fn log_in(world: &World) -> Self {
        let client = Client::builder().no_proxy().tls_danger_accept_invalid_certs(true);
        let credentials = [("username", USERNAME), ("password", PASSWORD)];
        Self {
            client: client.build().unwrap(),
            endpoint: world.variables["PROXMOX_VE_ENDPOINT"].clone(),
            login: Api::of(world).post("access/ticket", &credentials),
        }
    }

    /// Sends a write that must succeed, and returns the response's `data`.
    pub fn send_write(&self, method: Method, path: &str, form: &[(&str, &str)]) -> Json {
        let get_field = |name: &str| self.login[name].as_str().unwrap();
        let request = self
            .client
            .request(method, format!("{}api2/json/{path}", self.endpoint))
            .header("Cookie", format!("PVEAuthCookie={}", get_field("ticket")))
            .header("CSRFPreventionToken", get_field("CSRFPreventionToken"))
            .form(form);
        let mut body: Json = block_on(async { request.send().await?.json().await }).unwrap();
        assert!(body["message"].is_null(), "{path}: {body}");
        body["data"].take()
    }
}
