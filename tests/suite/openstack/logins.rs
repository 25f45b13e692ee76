//! The ways to log in to Keystone, and what becomes of a token.

use ironbridge_tests::lab::{self, Api};
use ironbridge_tests::{Cli, Direct, Run, Served, Terraform, Tier, World, trials};
use libtest_mimic::Trial;
use reqwest::Method;
use serde_json::{Value as Json, json};

pub fn trials() -> Vec<Trial> {
    Tier::OpenStack.assign_all(trials![
        a_password_serves_with_names_ids_or_no_domain,
        a_token_serves_with_or_without_a_project,
        an_application_credential_sends_no_scope,
        a_login_without_a_project_is_scoped_to_a_domain_or_the_system,
        a_revoked_token_is_renewed_if_there_is_a_password,
        a_wrong_password_is_named_and_not_shown,
        an_auth_type_that_we_lack_is_refused_by_name,
        a_missing_endpoint_names_those_that_exist,
        without_delayed_auth_a_bad_login_fails_before_any_resource,
    ])
}

/// Needs Keystone, and Neutron to accept the token.
const WHO_AM_I: &str = r#"
    data "openstack_identity_auth_scope_v3" "me" { name = "me" }
    data "openstack_networking_subnet_v2" "public" { name = "public" }
    output "project" { value = data.openstack_identity_auth_scope_v3.me.project_id }
"#;

/// Plans [`WHO_AM_I`], which prints the project's id.
pub fn who_am_i(world: &World, settings: &str) -> Run {
    let project = Terraform::new(world, Cli::Terraform);
    project.write(&format!("provider \"openstack\" {{\n{settings}\n}}\n{WHO_AM_I}"));
    project.run(&["plan"])
}

/// A world with only these variables, besides Keystone's address.
pub fn with_only(world: &World, variables: &[(&str, &str)]) -> World {
    let address = [("OS_AUTH_URL", world.variables["OS_AUTH_URL"].as_str())];
    let all =
        address.iter().chain(variables).map(|(name, value)| (name.to_string(), value.to_string()));
    World::reaching(world.cloud, all.collect())
}

fn scope_of(direct: &Direct) -> Json {
    let source = direct.provider.cloud.data_source("openstack_identity_auth_scope_v3").unwrap();
    let config = json!({ "name": "me", "set_token_id": true });
    (&direct.look_up(source, &config.into()).unwrap()).into()
}

fn a_password_serves_with_names_ids_or_no_domain() {
    let world = lab::member_world();
    let api = Api::of(&world);
    let (name, password) = (&*world.variables["OS_USERNAME"], &*world.variables["OS_PASSWORD"]);
    let (user, project) = (api.login["user"]["id"].as_str().unwrap(), api.project_id());
    let unversioned = world.variables["OS_AUTH_URL"].replace("/v3", "/");
    for mut variables in [
        vec![("OS_USERNAME", name), ("OS_TENANT_NAME", name), ("OS_AUTH_URL", &unversioned)],
        vec![("OS_USERNAME", name), ("OS_PROJECT_NAME", name), ("OS_DOMAIN_NAME", "Default")],
        vec![("OS_USER_ID", user), ("OS_PROJECT_ID", project), ("OS_USER_DOMAIN_NAME", "Unused")],
    ] {
        variables.push(("OS_PASSWORD", password));
        assert_eq!(scope_of(&Direct::new(&with_only(&world, &variables)))["project_id"], project);
    }
    let block = format!(
        "user_name = {name:?}\ntenant_name = {name:?}\npassword = {password:?}\nendpoint_type = \"internalURL\""
    );
    who_am_i(&with_only(&world, &[("OS_PASSWORD", "stale")]), &block).succeeded().says(project);
}

fn a_token_serves_with_or_without_a_project() {
    let world = lab::member_world();
    let api = Api::of(&world);
    let bare = with_only(&world, &[("OS_TOKEN", &api.token), ("OS_AUTH_TYPE", "v3oidcpassword")]);
    who_am_i(&bare, "").succeeded().says(api.project_id());
    assert_eq!(scope_of(&Direct::new(&bare))["token_id"], *api.token);

    let traded =
        with_only(&world, &[("OS_AUTH_TOKEN", &api.token), ("OS_PROJECT_ID", api.project_id())]);
    let scope = scope_of(&Direct::new(&traded));
    assert!(scope["project_id"] == api.project_id() && scope["token_id"] != *api.token);
}

fn an_application_credential_sends_no_scope() {
    let world = lab::member_world();
    let resource = Served::resource(world.cloud, "openstack_identity_application_credential_v3");
    let Served::Resource(resource) = resource else { unreachable!() };
    let (direct, config) =
        (Direct::new(&world), json!({ "name": "ci", "roles": ["member"] }).into());
    let made = direct.apply(resource, None, &config).unwrap().1;
    // Keystone has added `reader`, which `member` implies.
    assert_eq!(direct.refresh(resource, &made).unwrap().unwrap(), made);

    let name = &*world.variables["OS_USERNAME"];
    let secret = ("OS_APPLICATION_CREDENTIAL_SECRET", made.value["secret"].as_str().unwrap());
    let by_id = [("OS_APPLICATION_CREDENTIAL_ID", made.id()), secret, ("OS_PROJECT_NAME", name)];
    let by_name = [("OS_APPLICATION_CREDENTIAL_NAME", "ci"), secret, ("OS_USERNAME", name)];
    let project = made.value["project_id"].as_str().unwrap();
    who_am_i(&with_only(&world, &by_id), "").succeeded().says(project);
    let scope = scope_of(&Direct::new(&with_only(&world, &by_name)));
    let its_token = [("OS_TOKEN", scope["token_id"].as_str().unwrap())];
    assert_eq!(scope_of(&Direct::new(&with_only(&world, &its_token)))["project_id"], project);
}

fn a_login_without_a_project_is_scoped_to_a_domain_or_the_system() {
    let mut world = lab::admin_world();
    let api = Api::of(&world);
    let [user, role] =
        [&api.login["user"], &api.login["roles"][0]].map(|it| it["id"].as_str().unwrap());
    for target in ["domains/default", "system"] {
        api.send(
            Method::PUT,
            "identity",
            &format!("{target}/users/{user}/roles/{role}"),
            Json::Null,
        );
    }
    world.variables.remove("OS_PROJECT_NAME");
    world.variables.insert("OS_DOMAIN_NAME".into(), "Default".into());
    assert_eq!(scope_of(&Direct::new(&world))["domain_id"], "default");
    world.variables.insert("OS_SYSTEM_SCOPE".into(), "all".into());
    let scope = scope_of(&Direct::new(&world));
    assert!(scope["domain_id"] == "" && scope["roles"] != json!([]), "{scope}");
}

/// To a service, a revoked token and an expired one are the same.
fn a_revoked_token_is_renewed_if_there_is_a_password() {
    let world = lab::member_world();
    let network = world.cloud.resource("openstack_networking_network_v2").unwrap();
    let create_after_revoking = |direct: &Direct| {
        let token = scope_of(direct)["token_id"].as_str().unwrap().to_owned();
        let url = format!("{}/auth/tokens", world.variables["OS_AUTH_URL"]);
        let request = reqwest::Client::builder().no_proxy().build().unwrap().delete(url);
        let request = request.header("X-Auth-Token", &token).header("X-Subject-Token", &token);
        ironbridge_tests::block_on(async { request.send().await })
            .unwrap()
            .error_for_status()
            .unwrap();
        direct.apply(network, None, &json!({ "name": "renewed" }).into())
    };
    create_after_revoking(&Direct::new(&world)).unwrap();

    let bare = with_only(&world, &[("OS_TOKEN", &Api::of(&world).token)]);
    let mut forbidden = World::reaching(world.cloud, world.variables.clone());
    forbidden.variables.insert("OS_ALLOW_REAUTH".into(), "false".into());
    for world in [bare, forbidden] {
        let error = create_after_revoking(&Direct::new(&world)).unwrap_err().to_string();
        assert!(error.contains("The token has expired"), "{error}");
    }
    let made = Api::of(&world).get("network", "v2.0/networks?name=renewed");
    assert_eq!(ironbridge_tests::items(&made["networks"]).len(), 1);
}

fn a_wrong_password_is_named_and_not_shown() {
    let mut world = lab::member_world();
    world.variables.insert("OS_PASSWORD".into(), "hunter2-wrong".into());
    world.variables.insert("TF_LOG".into(), "debug".into());
    let run = who_am_i(&world, "enable_logging = true").failed();
    let run = run.says("401").says("Check the user, the password").never_says("hunter2-wrong");
    // Two data sources asked. A second try would count towards locking the account.
    assert_eq!(run.stderr.matches("OpenStack POST").count(), 1);
}

fn an_auth_type_that_we_lack_is_refused_by_name() {
    let mut world = lab::member_world();
    world.variables.insert("OS_AUTH_TYPE".into(), "v3oidcpassword".into());
    who_am_i(&world, "").failed().says("\"v3oidcpassword\" is not supported");
}

fn a_missing_endpoint_names_those_that_exist() {
    who_am_i(&lab::member_world(), "region = \"Elsewhere\"")
        .failed()
        .says("no public \"network\" endpoint in Elsewhere")
        .says("public in RegionOne");
}

fn without_delayed_auth_a_bad_login_fails_before_any_resource() {
    let world = lab::member_world();
    let project = Terraform::new(&world, Cli::Terraform);
    let write = |settings: &str| {
        let network = r#"resource "openstack_networking_network_v2" "it" {}"#;
        project.write(&format!("provider \"openstack\" {{\n{settings}\n}}\n{network}"));
    };
    write("password = \"wrong\"");
    project.run(&["plan"]).succeeded();
    write("password = \"wrong\"\ndelayed_auth = false");
    project.run(&["plan"]).failed().says("Cannot log in");
    write("delayed_auth = false");
    project.apply();
}
