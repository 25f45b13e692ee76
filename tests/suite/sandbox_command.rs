//! `ironbridge sandbox`. In these tests the world's own sandbox plays the real cluster.

use std::path::Path;

use ironbridge_tests::{
    Cli, Engine, EngineKind, Pulumi, Run, Running, Terraform, World, engine_trials, name_of,
    read_file, trials, under_both_clis, with_peer,
};
use libtest_mimic::Trial;
use serde_json::json;

use crate::proxmox::{cloud, web_rule, world};

/// Stands in for an installed Go provider, and fails any run that starts it.
const DECOY: &str = "/usr/bin/false";

pub fn trials() -> Vec<Trial> {
    let mut all = trials![
        pulumi_sends_the_written_endpoint_nothing as Engines,
        the_commands_exit_code_is_passed_on,
        serve_takes_any_client_and_logs_its_requests as Engines,
    ];
    all.extend(under_both_clis(
        name_of!(the_written_endpoint_is_sent_nothing),
        the_written_endpoint_is_sent_nothing,
    ));
    all.extend(trials![proxmox_flags_select_the_version_and_the_login]);
    all.push(with_peer(name_of!(it_beats_the_go_provider), cloud(), it_beats_the_go_provider));
    all.extend(engine_trials![EngineKind::ALL;
        real_state_is_refused_inside,
        sandbox_state_is_refused_outside,
    ]);
    all
}

fn the_written_endpoint_is_sent_nothing(cli: Cli) {
    expect_endpoint_left_alone(cli, |project| project.switch_to_binary(Path::new(DECOY)));
}

fn it_beats_the_go_provider() {
    expect_endpoint_left_alone(Cli::Terraform, |project| project.switch_to_peer());
}

fn real_settings(world: &World) -> [&str; 2] {
    ["PROXMOX_VE_ENDPOINT", "PROXMOX_VE_API_TOKEN"].map(|name| world.variables[name].as_str())
}

fn expect_endpoint_left_alone(cli: Cli, install: fn(&Terraform)) {
    let world = world();
    let mut project = Terraform::new(&world, cli);
    let [endpoint, token] = real_settings(&world);
    project.write(&format!(
        "provider \"proxmox\" {{\n  endpoint = {endpoint:?}\n  api_token = {token:?}\n  insecure = true\n}}"
    ));
    install(&project);
    project.init();

    project.under_sandbox = true;
    // The empty plan is a second command, so the simulation's data has lasted.
    project.converge(&web_rule());
    project.destroy_all();
    assert_eq!(world.sandbox().requests(), []);
}

fn pulumi_sends_the_written_endpoint_nothing() {
    let world = world();
    let mut project = Pulumi::new(&world);
    project.use_binary(Path::new(DECOY));
    project.under_sandbox = true;
    let [endpoint, token] = real_settings(&world);
    let guest = |id: &str, options| {
        let token = "proxmoxve:index/haresource:Haresource";
        json!({ "type": token, "properties": { "resourceId": id }, "options": options })
    };
    project.write(&json!({
        "config": { "proxmoxve:endpoint": { "value": endpoint } },
        "resources": {
            "explicit": {
                "type": "pulumi:providers:proxmoxve",
                "properties": { "endpoint": endpoint, "apiToken": token, "insecure": true },
            },
            "first": guest("vm:100", json!({})),
            "second": guest("vm:101", json!({ "provider": "${explicit}" })),
        },
    }));
    project.up().expect(&[("first", "create"), ("second", "create")]);
    project.expect_no_changes();
    project.destroy_all();
    assert_eq!(world.sandbox().requests(), []);
}

fn real_state_is_refused_inside(kind: EngineKind) {
    expect_refusal_in_the_other_realm(kind, false, "the sandbox refuses it");
}

fn sandbox_state_is_refused_outside(kind: EngineKind) {
    // Terraform and OpenTofu refuse it themselves, which also protects runs of the Go provider.
    let refusal =
        if kind == EngineKind::Pulumi { "a real run refuses it" } else { "newer provider" };
    expect_refusal_in_the_other_realm(kind, true, refusal);
}

fn expect_refusal_in_the_other_realm(kind: EngineKind, made_inside: bool, refusal: &str) {
    let world = world();
    let mut project = kind.project(&world);
    project.declare(&web_rule());
    // Installs the provider, which a first run under the sandbox would not.
    Run::of(project.plan_command()).succeeded();
    let planned = world.sandbox().requests();
    project.run_under_sandbox(made_inside);
    Run::of(project.apply_command()).succeeded();
    let requests = world.sandbox().requests();
    assert_eq!(requests == planned, made_inside);

    project.run_under_sandbox(!made_inside);
    for command in [project.apply_command(), project.refresh_command(), project.destroy_command()] {
        Run::of(command).failed().says(refusal);
    }
    assert_eq!(world.sandbox().requests(), requests);

    project.run_under_sandbox(made_inside);
    project.expect_no_changes();
}

fn the_commands_exit_code_is_passed_on() {
    let script = r#""$0" sandbox -- sh -c 'exit 7'; echo "exit code $?""#;
    let world = world();
    let mut command = world.command("sh");
    command.args(["-c", script]).arg(ironbridge_tests::programs::ironbridge());
    Run::of(command).says("exit code 7");
}

fn proxmox_flags_select_the_version_and_the_login() {
    let cases: [(&[&str], _, _); 3] = [
        (&[], "9.3", "root@pam!"),
        (&["--proxmox-version", "8"], "8.4", "root@pam!"),
        (
            &["--proxmox-version=9.2", "--proxmox-login=least-privilege-token"],
            "9.2",
            "sandbox@pve!",
        ),
    ];
    for (flags, expected_release, expected_user) in cases {
        let host = World::reaching(cloud(), Default::default());
        let mut command = host.ironbridge(&["sandbox", "serve"]);
        let env_file = host.home().join("env");
        command.args(flags).arg("--env-file").arg(&env_file);
        let mut server = Running::start(command);
        server.wait_until("the environment file", |_| env_file.exists());

        let variables = read_file(&env_file);
        let get_variable = |prefix| variables.lines().find_map(|line| line.strip_prefix(prefix));
        let token = get_variable("PROXMOX_VE_API_TOKEN=").unwrap();
        assert!(token.starts_with(expected_user), "{token}");
        let client = reqwest::Client::builder().no_proxy().tls_danger_accept_invalid_certs(true);
        let url = format!("{}api2/json/version", get_variable("PROXMOX_VE_ENDPOINT=").unwrap());
        let request = client.build().unwrap().get(url);
        let request = request.header("Authorization", format!("PVEAPIToken={token}"));
        let body: serde_json::Value =
            ironbridge_tests::block_on(async { request.send().await?.json().await }).unwrap();
        assert_eq!(body["data"]["release"], expected_release);
        server.interrupt();
        server.finish().succeeded();
    }

    let host = World::reaching(cloud(), Default::default());
    let command = ["sandbox", "--proxmox-version=8", "--proxmox-login=root-password", "--", "env"];
    Run::of(host.ironbridge(&command))
        .says("PROXMOX_VE_USERNAME")
        .never_says("PROXMOX_VE_API_TOKEN");
}

fn serve_takes_any_client_and_logs_its_requests() {
    let host = World::reaching(cloud(), Default::default());
    let (variables, log) = (host.home().join("env"), host.home().join("log"));
    let mut command = host.ironbridge(&["sandbox", "serve", "--guests", "1"]);
    command.arg("--env-file").arg(&variables).arg("--log").arg(&log);
    let mut server = Running::start(command);
    server.wait_until("its variables", |_| variables.exists());

    let variables = read_file(&variables);
    let variables = variables.lines().map(|line| line.split_once('=').unwrap());
    let world = World::reaching(cloud(), variables.map(|(k, v)| (k.into(), v.into())).collect());
    EngineKind::Terraform.project(&world).converge(&[crate::proxmox::guest(1000)]);
    assert!(read_file(&log).contains("vm:1000"));

    server.interrupt();
    server.finish().succeeded();
}
