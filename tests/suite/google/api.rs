//! Somebody else's client of the simulated API.

use ironbridge_sandbox::google::ACCESS_TOKEN;
use ironbridge_tests::{World, block_on};
use serde_json::{Value as Json, json};

pub struct Api<'a> {
    world: &'a World,
    client: reqwest::Client,
}

impl<'a> Api<'a> {
    pub fn of(world: &'a World) -> Self {
        let builder = reqwest::Client::builder().no_proxy().tls_certs_only([]);
        Self { world, client: builder.build().expect("the settings are fit") }
    }

    /// `path` is below the version, and may have a query.
    pub fn send(&self, method: &str, path: &str, body: &Json) -> (u16, Json) {
        let url = format!("{}/v1/{path}", origin(self.world));
        let request = self.client.request(method.parse().expect("it is a method"), url);
        let request = if body.is_null() { request } else { request.json(body) };
        block_on(async {
            let reply = request.bearer_auth(ACCESS_TOKEN).send().await.expect("the sandbox is up");
            (reply.status().as_u16(), reply.json().await.expect("the reply is JSON"))
        })
    }

    #[track_caller]
    pub fn create(&self, name: &str, body: &Json) {
        let (collection, id) = name.rsplit_once('/').expect("it is a full name");
        let kind = collection.rsplit('/').next().unwrap_or_default().trim_end_matches('s');
        self.write("POST", &format!("{collection}?{kind}Id={id}"), body);
    }

    /// Replaces one top-level field.
    #[track_caller]
    pub fn set(&self, name: &str, field: &str, value: Json) {
        self.write("PATCH", &format!("{name}?updateMask={field}"), &json!({ field: value }));
    }

    #[track_caller]
    pub fn annotate(&self, name: &str, key: &str, value: &str) {
        let mut annotations = super::object(self.world, name)["annotations"].take();
        annotations[key] = value.into();
        self.set(name, "annotations", annotations);
    }

    #[track_caller]
    pub fn write(&self, method: &str, path: &str, body: &Json) {
        let (status, reply) = self.send(method, path, body);
        assert_eq!(status, 200, "{method} {path}: {reply}");
    }
}

/// Where the simulation listens, such as `http://127.0.0.1:40123`.
pub fn origin(world: &World) -> String {
    let endpoint = &world.sandbox().variables()["GOOGLE_GKEONPREM_CUSTOM_ENDPOINT"];
    endpoint.trim_end_matches("/v1/").to_owned()
}
