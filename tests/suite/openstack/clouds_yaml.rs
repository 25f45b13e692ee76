//! `clouds.yaml` and its companions, as people write them.

use ironbridge_tests::lab::{self, Api};
use ironbridge_tests::{Cli, Run, Terraform, Tier, World, trials, write_file};
use libtest_mimic::Trial;
use reqwest::Method;
use serde_json::json;

use super::logins::who_am_i;

pub fn trials() -> Vec<Trial> {
    Tier::OpenStack.assign_all(trials![
        reads_the_same_however_it_was_saved,
        a_profile_secrets_and_a_region_are_layered,
        mistakes_are_named_without_quoting_the_file,
        the_sandbox_never_reads_it,
    ])
}

/// As a number, this would lose its zeros.
const PASSWORD: &str = "0071.50";

struct Setup {
    /// Knows nothing but the cloud's name.
    world: World,
    url: String,
    name: String,
    project: String,
}

impl Setup {
    fn new() -> Self {
        let admin = lab::admin_world();
        let (api, name) = (Api::of(&admin), format!("{}-yaml", admin.variables["OS_USERNAME"]));
        let made = |kind: &str, fields| {
            let reply = api.post("identity", &format!("{kind}s"), json!({ kind: fields }));
            reply[kind]["id"].as_str().unwrap().to_owned()
        };
        let project = made("project", json!({ "name": name, "domain_id": "default" }));
        let user =
            made("user", json!({ "name": name, "domain_id": "default", "password": PASSWORD }));
        let role = &api.get("identity", "roles?name=member")["roles"][0]["id"];
        let grant = format!("projects/{project}/users/{user}/roles/{}", role.as_str().unwrap());
        api.send(Method::PUT, "identity", &grant, json!(null));
        let world = World::reaching(admin.cloud, [("OS_CLOUD".into(), "lab".into())].into());
        Self { world, url: admin.variables["OS_AUTH_URL"].clone(), name, project }
    }

    fn write(&self, file: &str, contents: impl AsRef<[u8]>) {
        write_file(&self.world.home().join(".config/openstack").join(file), contents);
    }

    fn plan_with(&self, clouds: impl AsRef<[u8]>) -> Run {
        self.write("clouds.yaml", clouds);
        who_am_i(&self.world, "")
    }
}

fn reads_the_same_however_it_was_saved() {
    let setup = Setup::new();
    let Setup { url, name, project, .. } = &setup;
    let text = format!(
        "# Für das Labor\n\
         shared: &shared\n  auth_url: {url}\n  user_domain_name: Default\n\
         clouds:\n  \
           unused:\n    auth_type: v3oidcpassword\n    regions: [a, b]\n    auth: {{ protocol: openid }}\n  \
           lab:\n    identity_api_version: 3\n    verify: False\n    auth:\n      <<: *shared\n      \
             username: &name {name}\n      project_name: *name\n      password: {PASSWORD} # unquoted\n"
    );
    let from_notepad = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let from_powershell: Vec<u8> = from_notepad.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [text.into_bytes(), from_notepad.into_bytes(), from_powershell] {
        setup.plan_with(saved).succeeded().says(project);
    }
}

fn a_profile_secrets_and_a_region_are_layered() {
    let mut setup = Setup::new();
    // The environment only fills gaps, and the provider block's credentials count for nothing.
    setup.world.variables.insert("OS_USERNAME".into(), setup.name.clone());
    setup.world.variables.insert("OS_PASSWORD".into(), "stale".into());
    let Setup { url, name, project, world } = &setup;
    setup.write(
        "clouds-public.yaml",
        format!(
            "public-clouds:\n  campus:\n    region_name: Old\n    auth:\n      auth_url: {url}\n"
        ),
    );
    setup.write("secure.yml", format!("clouds:\n  lab:\n    auth:\n      password: {PASSWORD}\n"));
    let clouds = format!(
        "clouds:\n  lab:\n    profile: campus\n    region_name: RegionOne\n    \
         auth: {{ password: replaced, project_name: replaced }}\n    \
         regions:\n      - Other\n      - name: RegionOne\n        values: {{ auth: {{ project_name: {name} }} }}\n"
    );
    setup.write("clouds.yaml", clouds);
    who_am_i(world, "user_name = \"ignored\"").succeeded().says(project);
}

fn mistakes_are_named_without_quoting_the_file() {
    let setup = Setup::new();
    who_am_i(&setup.world, "").failed().says("clouds.yaml");
    for (clouds, message) in [
        ("clouds:\n  prod: {}\n", "no cloud called \"lab\". It has [\"prod\"]"),
        ("clouds:\n  lab:\n    auth:\n      password: top-secret: x\n", "at line 4"),
        ("clouds:\n  lab:\n    profile: campus\n", "the profile \"campus\""),
        (
            "clouds:\n  lab:\n    auth_type: v3saml\n    auth: { auth_url: 'http://127.0.0.1' }\n",
            "\"v3saml\"",
        ),
    ] {
        setup.plan_with(clouds).failed().says(message).never_says("top-secret");
    }
}

fn the_sandbox_never_reads_it() {
    let setup = Setup::new();
    setup.write("clouds.yaml", "clouds: [unreadable");
    let mut project = Terraform::new(&setup.world, Cli::Terraform);
    project.under_sandbox = true;
    project.write(
        r#"provider "openstack" { cloud = "lab" }
           data "openstack_identity_auth_scope_v3" "me" { name = "me" }"#,
    );
    project.apply();
}
