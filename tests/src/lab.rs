//! The OpenStack lab of `tests/openstack-lab` as a back end.
//!
//! All tests share one running lab, so each world gets a project and a user of its own. What is
//! global to a cloud (flavors, users, volume types) needs a name that holds a fresh id.

use std::collections::BTreeMap;
use std::env;
use std::fs;
use std::path::PathBuf;
use std::sync::OnceLock;

use ironbridge_core::Cloud;
use reqwest::Method;
use serde_json::{Value as Json, json};

use crate::harness::BackEnd;
use crate::{Pulumi, Tier, World, block_on, items, programs, read_file};

/// As a plain member of a new project.
pub const MEMBER: BackEnd = BackEnd { name: "lab", start: |cloud| world(cloud, &["member"]) };
/// As an admin of a new project, who sees every other project too.
pub const ADMIN: BackEnd = BackEnd { name: "lab_admin", start: |cloud| world(cloud, &["admin"]) };
/// As an admin who may also do what only other services may.
pub const SERVICE: BackEnd =
    BackEnd { name: "lab_service", start: |cloud| world(cloud, &["admin", "service"]) };

pub fn member_world() -> World {
    world(&ironbridge_openstack::CLOUD, &["member"])
}

pub fn admin_world() -> World {
    world(&ironbridge_openstack::CLOUD, &["admin"])
}

fn world(cloud: &'static Cloud, roles: &[&str]) -> World {
    static LAB_ADMIN: OnceLock<Api> = OnceLock::new();
    let mut variables = admin_variables();
    let admin = LAB_ADMIN.get_or_init(|| Api::logged_in(&variables));
    let name = format!("test-{:016x}", fastrand::u64(..));
    let password = &variables["OS_PASSWORD"];
    let make = |kind: &str, fields: Json| {
        let made = admin.post("identity", &format!("{kind}s"), json!({ kind: fields }));
        made[kind]["id"].as_str().expect("Keystone gives an id").to_owned()
    };
    let project = make("project", json!({ "name": name, "domain_id": "default" }));
    let user = make("user", json!({ "name": name, "domain_id": "default", "password": password }));
    for role in roles {
        let roles = admin.get("identity", &format!("roles?name={role}"));
        let role = roles["roles"][0]["id"].as_str().expect("the lab has the role");
        let grant = format!("projects/{project}/users/{user}/roles/{role}");
        admin.send(Method::PUT, "identity", &grant, Json::Null);
    }
    variables.extend(["OS_USERNAME", "OS_PROJECT_NAME"].map(|key| (key.to_owned(), name.clone())));
    World::reaching(cloud, variables)
}

/// Pulumi's Go bridge around the upstream provider, if `make tools` has built it.
pub fn go_bridge() -> Option<PathBuf> {
    Some(programs::repository().join(".tools/bin/pulumi-peer-openstack")).filter(|it| it.exists())
}

/// Makes the project's next program run on [`go_bridge`].
pub fn use_go_bridge(project: &mut Pulumi) {
    project.use_binary(&go_bridge().expect("the Go bridge is not built"));
    let schema = programs::repository().join("schemas/pulumi/openstack.json");
    project.variables.insert("PEER_SCHEMA".into(), schema.into());
}

/// `IRONBRIDGE_OPENSTACK_LAB`, or else where `lab.py up` puts a lab.
fn folder() -> PathBuf {
    let named = env::var_os("IRONBRIDGE_OPENSTACK_LAB").filter(|path| !path.is_empty());
    programs::repository().join(named.unwrap_or(".tools/openstack-lab/state".into()))
}

/// The id of an object that `seed.py` has made for all projects to use. Cases are listed even
/// where no lab runs, and then it is `name`.
pub fn seeded(name: &str) -> String {
    variables_in("seeded.env").remove(name).unwrap_or_else(|| name.to_owned())
}

/// Those of the lab's services and its database.
pub fn process_ids() -> Vec<u32> {
    let files = fs::read_dir(folder().join("pid")).expect("a lab is running").flatten();
    files.filter_map(|file| read_file(&file.path()).split(' ').next()?.parse().ok()).collect()
}

pub(crate) fn is_running() -> bool {
    !variables_in("admin.env").is_empty()
}

fn admin_variables() -> BTreeMap<String, String> {
    Tier::OpenStack.assert_available();
    variables_in("admin.env")
}

fn variables_in(file: &str) -> BTreeMap<String, String> {
    let lines = fs::read_to_string(folder().join(file)).unwrap_or_default();
    let pairs = lines.lines().filter_map(|line| line.split_once('='));
    pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
}

/// Another client of a world's project: it sees what the cloud holds, and changes it behind our back.
pub struct Api {
    client: reqwest::Client,
    pub token: String,
    /// Keystone's description of the token.
    pub login: Json,
}

impl Api {
    pub fn of(world: &World) -> Self {
        Self::logged_in(&world.variables)
    }

    fn logged_in(variables: &BTreeMap<String, String>) -> Self {
        // An idle connection that the server closes would fail the request that picks it up.
        let client = reqwest::Client::builder().no_proxy().pool_max_idle_per_host(0);
        let client = client.build().expect("a plain client can be built");
        let named = |key: &str| json!({ "name": variables[key], "domain": { "name": "Default" } });
        let mut user = named("OS_USERNAME");
        user["password"] = json!(variables["OS_PASSWORD"]);
        let body = json!({ "auth": {
            "identity": { "methods": ["password"], "password": { "user": user } },
            "scope": { "project": named("OS_PROJECT_NAME") },
        }});
        block_on(async {
            let request = client.post(format!("{}/auth/tokens", variables["OS_AUTH_URL"]));
            let reply = request.json(&body).send().await.and_then(|it| it.error_for_status());
            let reply = reply.expect("cannot log in: see tests/openstack-lab/README.md");
            let token = reply.headers()["X-Subject-Token"].to_str().expect("it is text").to_owned();
            let login = reply.json::<Json>().await.expect("it is JSON")["token"].take();
            Self { client, token, login }
        })
    }

    pub fn project_id(&self) -> &str {
        self.login["project"]["id"].as_str().expect("the token has a project")
    }

    /// The catalog's address for a service type, such as `network`, which may lack the version.
    pub fn endpoint(&self, service: &str) -> &str {
        let entry = items(&self.login["catalog"]).iter().find(|entry| entry["type"] == service);
        entry.and_then(|entry| entry["endpoints"][0]["url"].as_str()).expect("it is in the catalog")
    }

    #[track_caller]
    pub fn get(&self, service: &str, path: &str) -> Json {
        self.send(Method::GET, service, path, Json::Null)
    }

    #[track_caller]
    pub fn post(&self, service: &str, path: &str, body: Json) -> Json {
        self.send(Method::POST, service, path, body)
    }

    /// Returns the body of a reply that must be a success. `path` follows [`Api::endpoint`].
    #[track_caller]
    pub fn send(&self, method: Method, service: &str, path: &str, body: Json) -> Json {
        let request = self.client.request(method, format!("{}/{path}", self.endpoint(service)));
        let request = if body.is_null() { request } else { request.json(&body) };
        let (status, text) = block_on(async {
            let reply = request.header("X-Auth-Token", &self.token).send().await?;
            reqwest::Result::Ok((reply.status(), reply.text().await?))
        })
        .expect("the cloud answers");
        assert!(status.is_success(), "{path}: {status} {text}");
        serde_json::from_str(&text).unwrap_or_default()
    }

    /// What providers have asked of the lab in this project: `service`, `method`, `path`, `status`.
    pub fn requests(&self) -> Vec<Json> {
        let log = read_file(&folder().join("log/requests.jsonl"));
        let own = log.lines().filter(|line| line.contains(self.project_id()));
        let is_providers = |request: &Json| {
            let agent = request["agent"].as_str().unwrap_or_default();
            agent.starts_with("ironbridge/") || agent.contains("gophercloud")
        };
        own.filter_map(|line| serde_json::from_str(line).ok()).filter(is_providers).collect()
    }
}
