//! No credential and no sensitive attribute shows anywhere, at the highest log level.

use std::collections::BTreeSet;
use std::process::Command;

use ironbridge_core::Cloud;
use ironbridge_sandbox::{Answer, Effect, Fault};
use ironbridge_tests::config::{inside, settable};
use ironbridge_tests::faults::{Proxy, use_logins_that_expire};
use ironbridge_tests::harness::scenario::Scenario;
use ironbridge_tests::sampling::sample_trials;
use ironbridge_tests::{
    Cli, Engine, EngineKind, Pulumi, Run, Terraform, Tier, World, name_of, trial,
};
use libtest_mimic::Trial;

use super::engines::one_object;
use super::scenarios;

const CREDENTIAL_WORDS: [&str; 4] = ["PASSWORD", "SECRET", "TOKEN", "PRIVATE_KEY"];
const CREDENTIAL_HEADERS: [&str; 5] =
    ["authorization", "cookie", "csrfpreventiontoken", "x-auth-token", "x-security-token"];
/// Number of pairs of a type and an engine in a sampled run.
const SAMPLE_SIZE: usize = 8;

pub fn trials() -> Vec<Trial> {
    let (mut all, mut under_engines) = (Vec::new(), Vec::new());
    for cloud in ironbridge::clouds() {
        let mut chosen = Vec::from_iter(scenarios(cloud).into_iter().filter(has_secret));
        // Google's types have none, which leaves its credentials.
        if chosen.is_empty() {
            chosen.extend(scenarios(cloud).into_iter().take(1));
        }
        let mut types = BTreeSet::new();
        chosen.retain(|scenario| types.insert(scenario.subject.served.address()));
        for (scenario, kind) in
            chosen.iter().flat_map(|it| EngineKind::MAIN.map(|kind| (it.clone(), kind)))
        {
            let name = [name_of!(nothing_shows), &scenario.subject.name, kind.program()].join("::");
            let tier = scenario.case.back_end().get_tier(Tier::Engines);
            under_engines
                .push(tier.assign(trial(name, move || nothing_shows(cloud, &scenario, kind))));
        }
        let name = [name_of!(a_refusal_that_quotes_credentials_is_masked), cloud.name].join("::");
        all.push(
            Tier::Engines
                .assign(trial(name, || a_refusal_that_quotes_credentials_is_masked(cloud))),
        );
    }
    all.extend(sample_trials(SAMPLE_SIZE, under_engines));
    all
}

/// Whether it sets a sensitive attribute, or gets one from the cloud.
fn has_secret(scenario: &Scenario) -> bool {
    let schema = scenario.subject.resource().schema();
    let nested = settable(schema).into_values().filter_map(inside);
    let mut attributes = [schema].into_iter().chain(nested).flat_map(|it| &it.attributes);
    !schema.secrets(&scenario.subject.config).is_empty()
        || attributes.any(|it| it.sensitive && !it.is_settable())
}

fn credentials(world: &World) -> Vec<String> {
    let is_secret = |name: &String| CREDENTIAL_WORDS.iter().any(|word| name.contains(word));
    world.variables.iter().filter(|(name, _)| is_secret(name)).map(|it| it.1.clone()).collect()
}

/// The markers are the values themselves: each credential, each login that the cloud issued, and
/// each sensitive attribute in the state.
fn nothing_shows(cloud: &'static Cloud, scenario: &Scenario, kind: EngineKind) {
    let mut world = (scenario.case.back_end().start)(cloud);
    use_logins_that_expire(&mut world);
    let (proxy, program) = (Proxy::before(&mut world), scenario.program());
    let (terraform, pulumi) = (Terraform::new(&world, Cli::Terraform), Pulumi::new(&world));
    let project: &dyn Engine = if kind == EngineKind::Pulumi { &pulumi } else { &terraform };
    let loudly = |mut command: Command| {
        command.envs(["TF_LOG", "IRONBRIDGE_LOG", "RUST_LOG"].map(|name| (name, "trace")));
        if kind == EngineKind::Pulumi {
            command.args(["--debug", "--diff"]);
        }
        command.env("OS_DEBUG", "1");
        Run::of(command).succeeded()
    };
    project.declare(&program);

    let mut markers = credentials(&world);
    let (runs, script) = proxy.during(None, || {
        let mut runs = vec![loudly(project.apply_command()), loudly(project.plan_command())];
        let values = project.values(&program);
        for each in &program {
            markers.extend(
                each.resource().schema().secrets(&values[&each.name]).into_iter().map(String::from),
            );
        }
        runs.push(match kind {
            EngineKind::Pulumi => pulumi.run(&["stack", "export"]).succeeded(),
            _ => terraform.run(&["show"]).succeeded(),
        });
        runs.push(loudly(project.destroy_command()));
        runs
    });
    let sent = script.requests.iter().flat_map(|(_, request)| &request.headers);
    let logins = sent.filter(|(name, _)| CREDENTIAL_HEADERS.contains(&name.as_str()));
    markers.extend(logins.map(|(_, value)| value.to_str().unwrap().to_owned()));

    assert!(runs[0].mentions(" after "), "the provider logged no request in {}", runs[0]);
    // A volume's connection data is secret as a whole, yet holds `false` and the volume's id.
    let is_telling = |marker: &String| marker.len() > 8 && !runs[2].mentions(&format!("{marker}/"));
    let markers = BTreeSet::from_iter(markers.into_iter().filter(is_telling));
    assert!(!markers.is_empty());
    for (run, marker) in runs.iter().flat_map(|run| markers.iter().map(move |it| (run, it))) {
        let start = marker.lines().find(|line| !line.starts_with("-----")).unwrap();
        let mut lines = run.stdout.lines().chain(run.stderr.lines());
        assert_eq!(lines.find(|line| line.contains(start)), None, "{start} has leaked");
    }
}

fn a_refusal_that_quotes_credentials_is_masked(cloud: &'static Cloud) {
    let world = World::new(cloud);
    let own = credentials(&world);
    let prefix = if cloud.name == "openstack" { "OS_".into() } else { cloud.name.to_uppercase() };
    let is_own =
        |(name, value): &(&String, &String)| name.starts_with(&prefix) && own.contains(value);
    let quoted = Vec::from_iter(world.variables.iter().filter(is_own).map(|it| it.1.as_str()));
    let message = format!("refused {}", quoted.join(" and "));
    let body = serde_json::json!({
        "message": message,
        "error": { "status": "INVALID_ARGUMENT", "message": message },
        "ResponseMetadata": { "Error": { "Code": "Invalid", "Message": message } },
    });
    let refusal = Effect::AnswerBefore(Answer::status(400).body(&body.to_string()));
    world.sandbox().inject(Fault::new(refusal).times(usize::MAX));
    let project = Terraform::new(&world, Cli::Terraform);
    project.declare(&one_object(cloud.name));
    let run = project.try_apply().failed().says("refused [secret]");
    assert!(quoted.iter().all(|secret| !run.mentions(secret)), "{run}");
}
