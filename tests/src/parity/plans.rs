//! Shows what schemas do not: whether upstream plans the same defaults and the same actions.
//!
//! Every configuration of a batch's cases becomes an instance to create, and every transition an
//! instance in state whose configuration has changed. Each provider then plans them all at once.

use std::collections::{BTreeMap, BTreeSet};

use ironbridge_core::schema::Object;
use ironbridge_core::{Action, Cloud, Value};
use serde_json::{Value as Json, json};

use super::differences::{Compared, Difference, additions, planned_otherwise};
use crate::config::{as_text, at, blocks, inside, join, patch_at, patched};
use crate::harness::Case;
use crate::harness::in_process::Stage;
use crate::harness::scenario::{Batch, Scenario, batches};
use crate::harness::transition::{Origin, Transition, transitions};
use crate::sampling::is_exhaustive;
use crate::{Cli, Declaration, Engine, Plan, Terraform, write_file};

/// One instance in the plan.
struct Question {
    declaration: Declaration,
    /// For a change: the state that it starts from.
    change: Option<(Value, Transition)>,
}

/// For each question, what a provider planned, by comparison and attribute.
type Answers = Vec<BTreeMap<(Compared, String), String>>;

pub fn compare(cloud: &'static Cloud, cases: &[Case]) -> BTreeSet<Difference> {
    let cases: Vec<_> = cases.iter().filter(|case| !case.skips_peer_comparison).cloned().collect();
    batches(cloud, &cases).iter().flat_map(compare_batch).collect()
}

fn compare_batch(batch: &Batch) -> Vec<Difference> {
    let world = (batch.back_end.start)(batch.cloud);
    // The objects stay while the providers plan, in case upstream looks at them.
    let (mut stages, mut questions) = (Vec::new(), Vec::new());
    for scenario in batch.scenarios.iter().filter(|each| each.subject.served.is_resource()) {
        let mut stage = Stage::set(&world, scenario).expect("the case's needs can be created");
        questions.extend(ask(scenario, &mut stage));
        stages.push(stage);
    }
    let project = Terraform::new(&world, Cli::Terraform);
    let program: Vec<_> = questions.iter().map(|each| each.declaration.clone()).collect();
    project.declare(&program);
    write_file(&project.state_file(), state(batch.cloud, &questions).to_string());

    let ours = answers(&project.plan_with(&["-refresh=false"]), &questions);
    project.switch_to_peer();
    let upstream = answers(&project.plan_with(&["-refresh=false"]), &questions);

    let mut found = Vec::new();
    for ((question, upstream), ours) in questions.iter().zip(upstream).zip(ours) {
        // A value that only one side plans belongs to an action that differs, which is reported.
        for ((compared, attribute), upstream) in upstream {
            let ours = ours.get(&(compared, attribute.clone())).filter(|ours| **ours != upstream);
            if let Some(ours) = ours.cloned() {
                let type_name = question.declaration.served.current_address();
                found.push(Difference { type_name, attribute, compared, upstream, ours });
            }
        }
    }
    found
}

fn ask(scenario: &Scenario, stage: &mut Stage) -> Vec<Question> {
    let subject = &scenario.subject;
    let mut states = BTreeMap::new();
    let mut creates = BTreeSet::from([subject.config.clone()]);
    let mut all = Vec::new();
    // Upstream would refuse the attributes that we add.
    let added = additions(&subject.served.current_address());
    let without_added = |config: &Value| {
        let written = added.iter().filter(|path| at(config, path).is_set());
        written.fold(config.clone(), |config, path| {
            patched(subject.served.info().schema(), &config, &patch_at(path, Value::Null))
        })
    };
    let is_shared = |transition: &Transition| !added.iter().any(|it| transition.paths.contains(it));
    for transition in sampled(scenario).filter(is_shared) {
        let state = states.entry(transition.from.clone()).or_insert_with(|| {
            let mut state =
                stage.converge(&transition.from).expect("the life cycle passes").1.value;
            added
                .iter()
                .filter(|path| !path.contains('.'))
                .for_each(|it| state.insert(it, Value::Null));
            state
        });
        creates.insert(transition.to.clone());
        all.push((transition.to.clone(), Some((state.clone(), transition))));
    }
    all.extend(creates.into_iter().map(|config| (config, None)));
    let question = |(number, (config, change))| Question {
        declaration: Declaration {
            name: format!("{}_{number}", subject.name),
            config: stage.resolved(&without_added(&config)),
            depends_on: Vec::new(),
            ..subject.clone()
        },
        change,
    };
    all.into_iter().enumerate().map(question).collect()
}

/// Terraform is slow on hundreds of large objects. Of a case with very many transitions, this
/// keeps the replacements, those with a listed difference and a tenth of the rest, unless
/// `IRONBRIDGE_TEST_ALL` is set.
fn sampled(scenario: &Scenario) -> impl Iterator<Item = Transition> {
    let all = transitions(scenario);
    let is_whole = all.len() <= 20 || is_exhaustive();
    let listed = planned_otherwise(&scenario.subject.served.current_address());
    let is_kept = move |(position, transition): &(usize, Transition)| {
        is_whole
            || position % 10 == 0
            || transition.origin == Origin::Written(Action::Replace)
            || transition.paths.iter().any(|path| listed.iter().any(|it| it.contains(path)))
    };
    all.into_iter().enumerate().filter(is_kept).map(|(_, transition)| transition)
}

fn state(cloud: &Cloud, questions: &[Question]) -> Json {
    let resources = questions.iter().filter_map(|Question { declaration, change }| {
        let (info, attributes) = (declaration.served.info(), Json::from(&change.as_ref()?.0));
        Some(json!({
            "mode": "managed",
            "type": info.name.terraform,
            "name": declaration.name,
            "provider": format!("provider[\"registry.terraform.io/{}\"]", cloud.upstream.source),
            "instances": [{ "schema_version": info.definition.version, "attributes": attributes }],
        }))
    });
    json!({ "version": 4, "serial": 1, "lineage": "plans", "resources": resources.collect::<Json>() })
}

fn answers(plan: &Plan, questions: &[Question]) -> Answers {
    let (changes, actions) = (plan.changes(), plan.actions());
    let answer = |Question { declaration, change }: &Question| {
        let address = declaration.address();
        let planned = changes[address.as_str()];
        let after = with_unknowns(&planned["after"], &planned["after_unknown"]);
        let mut unset = BTreeMap::new();
        collect_unset(
            declaration.served.info().schema(),
            "",
            &declaration.config,
            &after,
            &mut unset,
        );
        let Some((_, transition)) = change else {
            return unset
                .into_iter()
                .map(|(path, value)| ((Compared::Default, path), value))
                .collect();
        };
        let action = actions.get(address.as_str()).copied().unwrap_or("no change");
        let mut answer = BTreeMap::from([((Compared::Action, transition.label()), action.into())]);
        if action == "update" {
            let removed = unset.into_iter().filter(|(path, _)| transition.paths.contains(path));
            answer.extend(removed.map(|(path, it)| ((Compared::Default, path + " removed"), it)));
        }
        answer
    };
    questions.iter().map(answer).collect()
}

/// The planned value of each settable attribute that the configuration leaves out.
fn collect_unset(
    object: &Object,
    parent: &str,
    config: &Value,
    planned: &Value,
    unset: &mut BTreeMap<String, String>,
) {
    for attribute in object.attributes.iter().filter(|each| each.is_settable()) {
        let path = join(parent, &attribute.name);
        let (config, planned) = (attribute.of(config), attribute.of(planned));
        if config.is_null() {
            let value = match planned {
                Value::Unknown => "unknown".to_owned(),
                // SDKv2 plans null and stores the zero value, which we plan at once.
                zero if attribute.is_legacy() && zero.is_zero() => "null".to_owned(),
                other => as_text(other),
            };
            unset.insert(path, value);
        } else if let Some(inner) = inside(attribute) {
            // Terraform reorders a set, so only a lone member can be told from the others.
            let is_ordered = !attribute.shape.is_set() || blocks(config).len() == 1;
            let first = blocks(config).iter().zip(blocks(planned)).next().filter(|_| is_ordered);
            if let Some((config, planned)) = first {
                collect_unset(inner, &path, config, planned, unset);
            }
        }
    }
}

/// Joins the two trees in which Terraform reports a planned value.
fn with_unknowns(known: &Json, unknown: &Json) -> Value {
    match (known, unknown) {
        (_, Json::Bool(true)) => Value::Unknown,
        (Json::Array(items), _) => {
            items.iter().enumerate().map(|(at, item)| with_unknowns(item, &unknown[at])).collect()
        }
        (Json::Object(some), Json::Object(others)) => {
            let keys = some.keys().chain(others.keys());
            keys.map(|key| (key.clone(), with_unknowns(&known[key], &unknown[key]))).collect()
        }
        _ => known.clone().into(),
    }
}
