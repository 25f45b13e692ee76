//! Keys, roles and endpoints.

use std::sync::Arc;

use ironbridge_core::{Provider, Realm};
use ironbridge_sandbox::volcengine::{ACCESS_KEY, OIDC_TOKEN, ROLE, SECRET_KEY};
use ironbridge_tests::{Cli, Pulumi, Run, Terraform, trials};

use super::*;

pub fn trials() -> Vec<Trial> {
    trials![
        fault_07_a_named_endpoint_is_used_with_its_port,
        fault_07_a_malformed_setting_is_refused,
        fault_08_a_role_is_assumed_once_and_renewed_when_it_lapses,
        fault_08_an_oidc_token_is_exchanged_and_renewed,
        fault_08_an_oidc_token_travels_only_over_tls,
        fault_09_no_secret_reaches_a_log_or_an_error as Engines,
        fault_09_no_credential_is_in_a_pulumi_stack as Engines,
        a_role_block_and_custom_headers_are_honoured as Engines,
        requests_go_through_the_proxy as Engines,
        under_the_sandbox_only_the_simulation_is_reached as Engines,
    ]
}

const ONE_CLUSTER: &str = r#"
    resource "volcengine_ecs_hpc_cluster" "it" {
      zone_id = "cn-beijing-a"
      name    = "training"
    }"#;

/// Sets variables, named without `VOLCENGINE_`. An empty one counts as unset.
fn set(world: &mut World, variables: &[(&str, &str)]) {
    let named = variables.iter().map(|(name, it)| (format!("VOLCENGINE_{name}"), it.to_string()));
    world.variables.extend(named);
}

fn endpoint(world: &World) -> String {
    world.sandbox().variables()["VOLCENGINE_ENDPOINT"].clone()
}

// In process, a request for any other host than loopback fails before it is sent.
fn fault_07_a_named_endpoint_is_used_with_its_port() {
    let (mut world, other) = (world(), world());
    set(&mut world, &[("ENABLE_STANDARD_ENDPOINT", "")]);
    apply(&Direct::new(&world), None, &cluster()).unwrap();
    assert_eq!((objects(&world, "hpc").len(), objects(&other, "hpc").len()), (1, 0));

    set(&mut world, &[("CUSTOMER_ENDPOINTS", &format!("ecs:{}", endpoint(&other)))]);
    apply(&Direct::new(&world), None, &cluster()).unwrap();
    assert_eq!((objects(&world, "hpc").len(), objects(&other, "hpc").len()), (1, 1));
}

fn fault_07_a_malformed_setting_is_refused() {
    let misfits = [
        ("CUSTOMER_ENDPOINTS", "ecs:127.0.0.1:1,vpc", "Entry 2 of customer_endpoints"),
        ("CUSTOMER_ENDPOINTS", "http://127.0.0.1", "must start with a service"),
        ("CUSTOMER_ENDPOINTS", "localhost:8080", "must start with a service"),
        ("CUSTOMER_HEADERS", "no colon", "Entry 1 of customer_headers"),
        ("ENDPOINT", "127.0.0.1/path", "must name a host"),
        ("REGION", "cn/beijing", "not the name of a region"),
        ("REGION", "", "No region is set"),
        ("SECRET_KEY", "", "secret_key is not"),
        ("ACCESS_KEY", "", "No credentials are set"),
        ("ASSUME_ROLE_TRN", ROLE, "assume_role_session_name is not set"),
    ];
    let mut world = world();
    for (name, value, words) in misfits {
        world.variables = world.sandbox().variables();
        set(&mut world, &[(name, value)]);
        let provider = Provider::new(cloud(), Realm::Sandbox(Arc::new(world.variables.clone())));
        let problems = provider.configure(&cloud().settings().build(|it| it.absent())).to_string();
        assert!(problems.contains(words), "{name}={value} gave {problems:?}");
    }
}

fn expect_renewal(world: &World, action: &str) {
    let direct = Direct::new(world);
    assert_eq!(world.sandbox().requests(), [], "the role is assumed before it is needed");
    let state = apply(&direct, None, &cluster()).unwrap();
    assert_eq!(sent(world, action).len(), 1);

    world.sandbox().expire_logins();
    direct.delete(resource(CLUSTER), &state).unwrap();
    assert_eq!(sent(world, action).len(), 2);
    // The refusal shows that the role's key signed the request, and not the user's own.
    let statuses = Vec::from_iter(sent(world, "DeleteHpcCluster").iter().map(|it| it.status));
    assert_eq!(statuses, [401, 200]);
}

fn fault_08_a_role_is_assumed_once_and_renewed_when_it_lapses() {
    let mut world = world();
    set(&mut world, &[("ASSUME_ROLE_TRN", ROLE), ("ASSUME_ROLE_SESSION_NAME", "test")]);
    expect_renewal(&world, "AssumeRole");
}

fn world_with_oidc() -> World {
    let mut world = world();
    set(&mut world, &[("ACCESS_KEY", ""), ("SECRET_KEY", ""), ("ASSUME_ROLE_WITH_OIDC_TRN", ROLE)]);
    set(&mut world, &[("ASSUME_ROLE_WITH_OIDC_SESSION_NAME", "test")]);
    // As read from a file.
    set(&mut world, &[("ASSUME_ROLE_WITH_OIDC_TOKEN", &format!("{OIDC_TOKEN}\r\n"))]);
    world
}

fn fault_08_an_oidc_token_is_exchanged_and_renewed() {
    let world = world_with_oidc();
    expect_renewal(&world, "AssumeRoleWithOIDC");
    assert_eq!(sent(&world, "AssumeRoleWithOIDC")[0].method, "POST");
}

/// The sandbox speaks only plain HTTP, so it would have got a request in clear.
fn fault_08_an_oidc_token_travels_only_over_tls() {
    let mut world = world_with_oidc();
    set(&mut world, &[("DISABLE_SSL", "")]);
    expect_error(apply(&Direct::new(&world), None, &cluster()), "https://127.0.0.1");
    assert_eq!(world.sandbox().requests(), []);
}

fn fault_09_no_secret_reaches_a_log_or_an_error() {
    let world = world();
    let project = Terraform::new(&world, Cli::Terraform);
    ironbridge_tests::Engine::declare(&project, &[network(&Direct::new(&world))]);
    let echo = format!("{PASSWORD} was signed by {ACCESS_KEY} with {SECRET_KEY}.");
    world.sandbox().inject(on("RunInstances", refusal(400, "InvalidArgument", &echo)));

    let mut command = project.command(&["apply", "-auto-approve"]);
    command.env("TF_LOG", "debug");
    let run = Run::of(command).failed().says("ecs RunInstances").says("[secret] was signed by");
    run.never_says(PASSWORD).never_says(ACCESS_KEY).never_says(SECRET_KEY);
    assert_eq!(sent(&world, "RunInstances")[0].params["Password"], "***");
}

fn fault_09_no_credential_is_in_a_pulumi_stack() {
    let mut world = world();
    set(&mut world, &[("ACCESS_KEY", ""), ("SECRET_KEY", "")]);
    let project = Pulumi::new(&world);
    let role = json!({ "roleTrn": ROLE, "roleSessionName": "test", "oidcToken": OIDC_TOKEN });
    let settings = json!({ "assumeRoleWithOidc": role, "customerHeaders": "X-Pass:header-secret" });
    let cluster = |options: Json| {
        let properties = json!({ "zoneId": "cn-beijing-a" });
        json!({ "type": "volcengine:ecs:HpcCluster", "properties": properties, "options": options })
    };
    project.write(&json!({ "resources": {
        "own": { "type": "pulumi:providers:volcengine", "properties": settings },
        "explicit": cluster(json!({ "provider": "${own}" })),
        "default": cluster(json!({})),
    }}));
    for (name, value) in
        [("volcengine:accessKey", ACCESS_KEY), ("volcengine:secretKey", SECRET_KEY)]
    {
        project.run(&["config", "set", "--plaintext", name, value]).succeeded();
    }
    project.up();

    assert_eq!((objects(&world, "hpc").len(), sent(&world, "AssumeRoleWithOIDC").len()), (2, 1));
    let stack = project.run(&["stack", "export"]).succeeded().says("secretKey").says("ciphertext");
    [ACCESS_KEY, SECRET_KEY, OIDC_TOKEN, "header-secret"].into_iter().fold(stack, Run::never_says);
}

fn a_role_block_and_custom_headers_are_honoured() {
    let world = world();
    let project = Terraform::new(&world, Cli::Terraform);
    project.write(&format!(
        r#"provider "volcengine" {{
          customer_headers = "X-Team: ml, X-Link:a:b"
          assume_role {{
            assume_role_trn          = "{ROLE}"
            assume_role_session_name = "nightly"
            duration_seconds         = 900
            policy                   = jsonencode({{ Statement = [] }})
          }}
        }}{ONE_CLUSTER}"#
    ));
    project.apply();
    let assumed = &sent(&world, "AssumeRole")[0].params;
    let given = ["RoleSessionName", "DurationSeconds", "Policy"].map(|name| assumed[name].as_str());
    assert_eq!(given, ["nightly", "900", r#"{"Statement":[]}"#]);
    let created = &sent(&world, "CreateHpcCluster")[0].params;
    assert!(created.contains_key("header x-team") && created.contains_key("header x-link"));
}

/// A server takes a proxy's form of request too, so one sandbox can pose as the other's proxy.
fn requests_go_through_the_proxy() {
    let (mut world, proxy) = (world(), world());
    set(&mut world, &[("PROXY_URL", &format!("http://{}", endpoint(&proxy)))]);
    let project = Terraform::new(&world, Cli::Terraform);
    project.write(ONE_CLUSTER);
    project.apply();
    assert_eq!((objects(&world, "hpc").len(), objects(&proxy, "hpc").len()), (0, 1));
}

/// The world's own sandbox plays the real cloud, which the environment and the block both name.
fn under_the_sandbox_only_the_simulation_is_reached() {
    let mut world = world();
    let real = endpoint(&world);
    set(&mut world, &[("ASSUME_ROLE_TRN", "trn:iam::1:role/real"), ("PROXY_URL", &real)]);
    let mut project = Terraform::new(&world, Cli::Terraform);
    project.under_sandbox = true;
    project.write(&format!(
        r#"provider "volcengine" {{
          region             = "cn-shanghai"
          access_key         = "real-key"
          secret_key         = "real-secret"
          endpoint           = "{real}"
          customer_endpoints = "ecs:{real},sts:{real}"
          proxy_url          = "http://{real}"
          assume_role {{
            assume_role_trn          = "trn:iam::1:role/real"
            assume_role_session_name = "real"
          }}
        }}{}"#,
        ONE_CLUSTER.replace("cn-beijing", "cn-shanghai"),
    ));
    project.apply().says(FIRST_CLUSTER);
    assert_eq!(world.sandbox().requests(), []);
}
