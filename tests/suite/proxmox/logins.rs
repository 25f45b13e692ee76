//! The three ways to log in, and trusting the endpoint.

use std::net::{Ipv4Addr, TcpListener};

use ironbridge_sandbox::proxmox::{PASSWORD, USERNAME};
use ironbridge_sandbox::{Effect, Fault, Gate};
use ironbridge_tests::{EngineKind, Run, Running, Tier, World, engine_trials, trials, write_file};
use libtest_mimic::Trial;

use super::{Api, web_rule, world};

/// `terraform apply` starts one provider to plan, which looks for warnings, and another to apply.
const TERRAFORMS_PROVIDERS: usize = 2;

pub fn trials() -> Vec<Trial> {
    let mut all = Tier::Engines.assign_all(trials![
        a_token_needs_no_login_request,
        a_password_logs_in_once_to_plan_and_once_to_apply,
        a_password_logs_in_again_when_its_ticket_expires,
        a_ticket_serves_until_it_expires,
        a_trusted_certificate_passes_verification,
        a_wrong_password_is_named_and_not_shown,
    ]);
    all.extend(engine_trials![EngineKind::MAIN;
        a_wrong_token_is_named_and_not_shown,
        a_closed_port_is_named,
        an_untrusted_certificate_is_named_and_gets_no_request,
    ]);
    all
}

fn set(world: &mut World, setting: &str, value: &str) {
    world.variables.insert(format!("PROXMOX_VE_{setting}"), value.to_owned());
}

fn unset(world: &mut World, setting: &str) {
    world.variables.remove(&format!("PROXMOX_VE_{setting}")).expect("the sandbox sets it");
}

fn with_password(password: &str) -> World {
    let mut world = world();
    unset(&mut world, "API_TOKEN");
    set(&mut world, "USERNAME", USERNAME);
    set(&mut world, "PASSWORD", password);
    world
}

fn logins(world: &World) -> usize {
    world.sandbox().requests().iter().filter(|each| each.path.ends_with("/access/ticket")).count()
}

fn try_apply(world: &World, kind: EngineKind) -> Run {
    let project = kind.project(world);
    project.declare(&web_rule());
    Run::of(project.apply_command())
}

fn expect_rule_applied(world: &World) {
    try_apply(world, EngineKind::Terraform).succeeded();
    assert_eq!(Api::of(world).rule_names(), ["web"]);
}

fn a_token_needs_no_login_request() {
    let world = world();
    expect_rule_applied(&world);
    assert_eq!(logins(&world), 0);
}

fn a_password_logs_in_once_to_plan_and_once_to_apply() {
    let world = with_password(PASSWORD);
    expect_rule_applied(&world);
    assert_eq!(logins(&world), TERRAFORMS_PROVIDERS);
}

fn a_password_logs_in_again_when_its_ticket_expires() {
    let (world, gate) = (with_password(PASSWORD), Gate::new());
    let before_the_write = Fault::new(Effect::StallBefore(gate.clone())).method("POST");
    world.sandbox().inject(before_the_write.matching("/ha/rules"));
    let project = EngineKind::Terraform.project(&world);
    project.declare(&web_rule());

    let mut apply = Running::start(project.apply_command());
    apply.wait_until("the rule's write", |_| gate.is_reached());
    world.sandbox().expire_logins();
    gate.release();

    apply.finish().succeeded();
    assert_eq!(logins(&world), TERRAFORMS_PROVIDERS + 1);
    assert_eq!(Api::of(&world).rule_names(), ["web"]);
}

fn a_ticket_serves_until_it_expires() {
    let mut world = world();
    let login =
        Api::of(&world).post("access/ticket", &[("username", USERNAME), ("password", PASSWORD)]);
    unset(&mut world, "API_TOKEN");
    set(&mut world, "AUTH_TICKET", login["ticket"].as_str().unwrap());
    set(&mut world, "CSRF_PREVENTION_TOKEN", login["CSRFPreventionToken"].as_str().unwrap());
    let project = EngineKind::Terraform.project(&world);
    project.converge(&web_rule());
    assert_eq!(logins(&world), 1);

    world.sandbox().expire_logins();
    Run::of(project.refresh_command()).failed().says("does not accept the ticket");
    assert_eq!(project.ids().len(), 2, "a refused login must not read as gone");
}

fn a_trusted_certificate_passes_verification() {
    let mut world = world();
    let authority = world.home().join("authority.pem");
    write_file(&authority, world.sandbox().certificate_pem());
    unset(&mut world, "INSECURE");
    world.variables.insert("SSL_CERT_FILE".into(), authority.display().to_string());
    expect_rule_applied(&world);
}

fn a_wrong_password_is_named_and_not_shown() {
    let world = with_password("not-the-password");
    let run = try_apply(&world, EngineKind::Terraform).failed();
    run.says("does not accept the user name and password").never_says("not-the-password");
    assert_eq!(logins(&world), TERRAFORMS_PROVIDERS);
}

fn a_wrong_token_is_named_and_not_shown(kind: EngineKind) {
    let mut world = world();
    set(&mut world, "API_TOKEN", "root@pam!sandbox=not-the-secret");
    let run = try_apply(&world, kind).failed();
    run.says("does not accept the API token").never_says("not-the-secret");
    let providers = if kind == EngineKind::Terraform { TERRAFORMS_PROVIDERS } else { 1 };
    assert_eq!(world.sandbox().requests().len(), providers, "each 401 costs Proxmox three seconds");
}

fn a_closed_port_is_named(kind: EngineKind) {
    // The client's end of a connection holds a port on which nothing can listen meanwhile.
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let holder = std::net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let endpoint = format!("https://{}", holder.local_addr().unwrap());
    let mut world = world();
    set(&mut world, "ENDPOINT", &endpoint);
    try_apply(&world, kind).failed().says(&format!("Cannot connect to {endpoint}")).says("refused");
}

fn an_untrusted_certificate_is_named_and_gets_no_request(kind: EngineKind) {
    let mut world = world();
    unset(&mut world, "INSECURE");
    try_apply(&world, kind).failed().says("is not trusted").says("`insecure`");
    assert_eq!(world.sandbox().requests(), []);
}
