//! Users' text stays text, and what is past a limit is refused.

use ironbridge_core::schema::Kind;
use ironbridge_core::{Cloud, Value};
use ironbridge_sandbox::{Answer, Effect, Fault};
use ironbridge_tests::config::{at, patch_at, settable};
use ironbridge_tests::faults::{Proxy, Request};
use ironbridge_tests::harness::in_process::Stage;
use ironbridge_tests::harness::scenario::Scenario;
use ironbridge_tests::sampling::{create_rng, is_exhaustive, sample_trials};
use ironbridge_tests::{Direct, Tier, World, block_on, lab, name_of, trial, trials};
use libtest_mimic::Trial;

use super::{cloud, scenarios};

/// Each would add the path segment, parameter or property `evil` if it were not escaped.
const AWKWARD: [&str; 7] = [
    "a/../evil",
    "..",
    "a?evil=1#",
    "%2e%2e%2fevil%",
    "a\"'&evil=1;evil=1",
    "a\r\nevil: 1",
    "é✓,evil=1",
];

/// Number of cases on the lab in a sampled run.
const LAB_SAMPLE_SIZE: usize = 8;

pub fn trials() -> Vec<Trial> {
    let (mut all, mut on_lab) = (trials![a_huge_or_deeply_nested_reply_is_refused], Vec::new());
    for cloud in ironbridge::clouds() {
        let name = format!("{}::{}", name_of!(import_ids_stay_text), cloud.name);
        let tier = if cloud.name == "openstack" { Tier::OpenStack } else { Tier::Base };
        all.push(tier.assign(trial(name, || import_ids_stay_text(cloud))));
        for scenario in scenarios(cloud) {
            let name = format!("{}::{}", name_of!(attributes_stay_text), scenario.subject.name);
            let (mut rng, is_lab) = (create_rng(&name), scenario.case.back_end().is_slow());
            // The lab always gets only a few of the combinations: its bodies are JSON throughout.
            let most = if is_exhaustive() && !is_lab { usize::MAX } else { 4 };
            let test = trial(name, move || attributes_stay_text(cloud, &scenario, most, &mut rng));
            if is_lab { on_lab.push(test) } else { all.push(test) }
        }
    }
    all.extend(Tier::OpenStack.assign_all(sample_trials(LAB_SAMPLE_SIZE, on_lab)));
    all
}

#[track_caller]
fn stays_text(request: &Request) {
    let is_astray = |segment: &str| ["..", "%2e%2e"].contains(&&*segment.to_lowercase());
    let is_kept = !request.path().split('/').any(is_astray)
        && !request.parameters().iter().any(|(name, _)| name == "evil")
        && !request.headers.contains_key("evil");
    assert!(is_kept, "{} {} {:?}", request.method, request.target, request.body);
}

/// Each part of each form of import id in turn.
fn import_ids_stay_text(cloud: &'static Cloud) {
    let mut world = if cloud.name == "openstack" { lab::member_world() } else { World::new(cloud) };
    world.allow_misfits();
    let proxy = Proxy::before(&mut world);
    let (direct, part) = (Direct::new(&world), regex_lite::Regex::new(r"\{(\w+)\}").unwrap());
    let plausible = |name: &str| if name.contains("node") { "pve1" } else { "100" };
    for resource in cloud.resources.iter().filter(|it| it.name.renamed_to.is_none()) {
        let forms = resource.definition.import_forms.iter();
        let parts = forms.flat_map(|form| part.find_iter(form).map(move |found| (form, found)));
        for ((form, found), text) in parts.flat_map(|part| AWKWARD.map(|text| (part, text))) {
            let id = part.replace_all(form, |each: &regex_lite::Captures| {
                if each[0] == *found.as_str() { text } else { plausible(&each[1]) }
            });
            let import = || block_on(direct.provider.import(resource, &id));
            let (outcome, script) = proxy.during(None, import);
            let said = outcome.diagnostics.to_string();
            assert!(!said.contains("Ironbridge failed"), "{id:?}: {said}");
            assert_eq!(script.writes().count(), 0, "{id:?}");
            script.requests.iter().for_each(|(_, request)| stays_text(request));
        }
    }
}

/// A create with awkward text in one attribute is refused, or else gives an object with that text.
fn attributes_stay_text(
    cloud: &'static Cloud,
    scenario: &Scenario,
    most: usize,
    sampler: &mut fastrand::Rng,
) {
    let (subject, resource) = (&scenario.subject, scenario.subject.resource());
    let is_text = |path: &String| at(&subject.config, path).as_str().is_some();
    let attributes = settable(resource.schema()).into_iter();
    let paths =
        attributes.filter(|(path, it)| matches!(it.shape.kind, Kind::String) && is_text(path));
    let edits = paths.flat_map(|(path, _)| AWKWARD.map(|text| (path.clone(), text)));
    let mut edits = Vec::from_iter(edits);
    sampler.shuffle(&mut edits);

    let mut world = (scenario.case.back_end().start)(cloud);
    world.allow_misfits();
    let stage = Stage::set(&world, scenario).unwrap();
    let proxy = Proxy::before(&mut world);
    let direct = Direct::new(&world);
    for (path, text) in edits.into_iter().take(most) {
        // A host that users name is theirs to name, and no test may call one.
        if ["url", "source_file.path", "image_source_url"].contains(&path.as_str()) {
            continue;
        }
        let config = stage.resolved(&subject.with(patch_at(&path, text.into())).config);
        let Ok(plan) = direct.plan(resource, None, &config) else { continue };
        let create = || block_on(direct.provider.create(resource, &plan.planned, None));
        let (outcome, script) = proxy.during(None, create);
        let (said, label) = (outcome.diagnostics.to_string(), format!("{path} = {text:?}"));
        script.requests.iter().for_each(|(_, request)| stays_text(request));
        // These are the words for a panic, and Proxmox's for a property that it does not know.
        assert!(
            !said.contains("Ironbridge failed") && !said.contains("evil: prop"),
            "{label}: {said}"
        );
        let Some(made) = outcome.instance else { continue };
        if outcome.diagnostics.0.is_empty() {
            let read = direct.refresh(resource, &made).unwrap().expect(&label);
            let changes = direct.plan(resource, Some(&read), &config).unwrap().changes;
            assert!(changes.is_empty(), "{label} leads to {changes:?}");
        }
        block_on(direct.provider.delete(resource, &made, None));
    }
}

fn a_huge_or_deeply_nested_reply_is_refused() {
    let world = World::new(cloud("proxmox"));
    let version = world.cloud.data_source("proxmox_version").unwrap();
    let deep = format!(r#"{{"data":{{"version":{}"#, "[".repeat(100_000));
    let bodies = [(" ".repeat(65 << 20), "more than 64 MiB"), (deep, "nested more than 128")];
    for (body, limit) in bodies {
        world.sandbox().inject(Fault::new(Effect::AnswerBefore(Answer::status(200).body(&body))));
        let error = Direct::new(&world).look_up(version, &Value::Map([].into())).unwrap_err();
        assert!(error.to_string().contains(limit), "{error}");
    }
}
