//! The planner's laws, on random edits of the fixture's types and of every served type.

use std::sync::Arc;

use ironbridge_bridge::proto as pulumi;
use ironbridge_bridge::proto::resource_provider_server::ResourceProvider;
use ironbridge_core::{Action, Cloud, Instance, Outcome, Provider, Realm, ResourceType, Value};
use ironbridge_tests::{block_on, trial};
use libtest_mimic::Trial;
use proptest::prelude::*;
use tfplugin_proto::provider_server::Provider as _;
use tonic::Request;

use crate::fixture::{CLOUD, Store};
use crate::generate::{Unknowns, edit, runner};
use crate::rules::{check_plan, fulfils};

type Law = fn(&Subject, &Value, &Value) -> Result<(), TestCaseError>;

pub fn trials() -> Vec<Trial> {
    let fixtures = || CLOUD.resources.iter().map(|resource| (&*CLOUD, resource));
    let clouds = ironbridge::clouds().into_iter();
    let served =
        clouds.flat_map(|cloud| cloud.resources.iter().map(move |resource| (cloud, resource)));
    let mut trials = Vec::new();
    let mut hold =
        |name: &str, law: Law, unknowns, cases, (cloud, resource): (_, &'static ResourceType)| {
            let name = format!("planner::{name}::{}", resource.name.terraform);
            trials.push(trial(name.clone(), move || {
                let subject = Subject::new(cloud, resource, &name);
                let outcome = runner(cases)
                    .run(&edit(resource.schema(), unknowns), |(before, after)| {
                        law(&subject, &before, &after)
                    });
                outcome.unwrap_or_else(|failure| panic!("{failure:?}"));
            }));
        };
    for fixture in fixtures() {
        hold("an_apply_converges", an_apply_converges, Unknowns::Never, 600, fixture);
        hold("drift_is_planned_away", drift_is_planned_away, Unknowns::Never, 300, fixture);
    }
    for (subject, cases) in fixtures().map(|each| (each, 600)).chain(served.map(|each| (each, 24)))
    {
        hold(
            "plans_are_legal_and_adapters_agree",
            plans_are_legal_and_adapters_agree,
            Unknowns::Sometimes,
            cases,
            subject,
        );
        hold(
            "values_survive_both_encodings",
            values_survive_both_encodings,
            Unknowns::Sometimes,
            cases,
            subject,
        );
    }
    trials
}

struct Subject {
    provider: Arc<Provider>,
    resource: &'static ResourceType,
    store: Store,
}

impl Subject {
    /// Only the fixture gets configured: the laws for served types need no cloud.
    fn new(cloud: &'static Cloud, resource: &'static ResourceType, store: &str) -> Self {
        let provider = Arc::new(Provider::new(cloud, Realm::Real));
        if cloud.name == CLOUD.name {
            assert!(provider.configure(&serde_json::json!({ "store": store }).into()).0.is_empty());
        }
        Self { provider, resource, store: Store::named(store) }
    }

    /// Plans and applies, and requires that the result is what was planned.
    fn apply(&self, prior: Option<&Instance>, config: &Value) -> Result<Instance, TestCaseError> {
        let plan = self.provider.plan(self.resource, prior, config)?;
        let outcome = match (plan.action, prior) {
            (Action::NoChange, Some(prior)) => {
                prop_assert_eq!(&plan.planned, &prior.value);
                return Ok(prior.clone());
            }
            (Action::Replace, Some(prior)) => {
                block_on(self.provider.delete(self.resource, prior, None));
                return self.apply(None, config);
            }
            (_, Some(prior)) => {
                block_on(self.provider.update(self.resource, prior, &plan.planned, None))
            }
            (_, None) => block_on(self.provider.create(self.resource, &plan.planned, None)),
        };
        let made = clean(outcome)?;
        let before = prior.map_or(&Value::Null, |prior| &prior.value);
        prop_assert!(
            fulfils(&self.resource.schema().as_stored(before, &plan.planned), &made.value),
            "{:?} became {:?}",
            plan.planned,
            made.value
        );
        Ok(made)
    }

    fn refresh(&self, state: &Instance) -> Result<Instance, TestCaseError> {
        clean(block_on(self.provider.refresh(self.resource, state)))
    }

    fn expect_settled(&self, state: &Instance, config: &Value) -> Result<(), TestCaseError> {
        prop_assert_eq!(&self.refresh(state)?, state);
        let plan = self.provider.plan(self.resource, Some(state), config)?;
        prop_assert_eq!(plan.action, Action::NoChange, "{:?}", plan.changes);
        Ok(())
    }
}

fn clean(outcome: Outcome) -> Result<Instance, TestCaseError> {
    prop_assert!(outcome.diagnostics.0.is_empty(), "{}", outcome.diagnostics);
    outcome.instance.ok_or_else(|| TestCaseError::fail("the object is not in state"))
}

fn an_apply_converges(
    subject: &Subject,
    before: &Value,
    after: &Value,
) -> Result<(), TestCaseError> {
    subject.store.contents().objects.clear();
    let created = subject.apply(None, before)?;
    subject.expect_settled(&created, before)?;
    subject.expect_settled(&subject.apply(Some(&created), after)?, after)
}

/// Someone else applies `other`; a refresh and an apply bring the cloud back to `config`.
fn drift_is_planned_away(
    subject: &Subject,
    config: &Value,
    other: &Value,
) -> Result<(), TestCaseError> {
    subject.store.contents().objects.clear();
    let ours = subject.apply(None, config)?;
    if subject.apply(Some(&ours), other)?.id() != ours.id() {
        return Ok(());
    }
    let repaired = subject.apply(Some(&subject.refresh(&ours)?), config)?;
    subject.expect_settled(&repaired, config)
}

fn plans_are_legal_and_adapters_agree(
    subject: &Subject,
    before: &Value,
    after: &Value,
) -> Result<(), TestCaseError> {
    let Subject { provider, resource, .. } = subject;
    // A served type's own planning may refuse a random configuration.
    let Ok(created) = provider.plan(resource, None, before) else { return Ok(()) };
    let mut stored = resource.schema().conform(created.planned.clone().without_unknowns())?;
    stored.insert("id", "id");
    let prior = Instance { value: stored, ..Instance::default() };
    let Ok(plan) = provider.plan(resource, Some(&prior), after) else { return Ok(()) };
    if !resource.is_legacy() {
        let schema = resource.schema();
        check_plan(schema, &Value::Null, before, &created.planned).map_err(TestCaseError::fail)?;
        check_plan(schema, &prior.value, after, &plan.planned).map_err(TestCaseError::fail)?;
    }
    prop_assert_eq!(terraform_decides(subject, &prior.value, after)?, plan.action);
    prop_assert_eq!(pulumi_decides(subject, &prior.value, after)?, plan.action);
    Ok(())
}

/// As the engine reads the adapter's reply.
fn terraform_decides(
    subject: &Subject,
    prior: &Value,
    config: &Value,
) -> Result<Action, TestCaseError> {
    use ironbridge_terraform::{Server, codec};
    let request = tfplugin_proto::PlanRequest {
        type_name: subject.resource.name.terraform.clone(),
        prior: codec::encode(prior),
        config: codec::encode(config),
        ..Default::default()
    };
    let server = Server::new(subject.provider.clone());
    let reply = block_on(server.plan_resource_change(Request::new(request)))?.into_inner();
    let planned = codec::decode(subject.resource.schema(), reply.planned.as_ref())?;
    let differs = |path| at_path(prior, path) != at_path(&planned, path);
    Ok(match reply.requires_replace.iter().any(differs) {
        true => Action::Replace,
        false if planned == *prior => Action::NoChange,
        false => Action::Update,
    })
}

fn at_path<'a>(value: &'a Value, path: &tfplugin_proto::AttributePath) -> &'a Value {
    use tfplugin_proto::attribute_path::step::Selector;
    path.steps.iter().flat_map(|step| &step.selector).fold(
        value,
        |value, selector| match selector {
            Selector::Attribute(name) | Selector::Key(name) => &value[name.as_str()],
            Selector::Index(index) => &value[*index as usize],
        },
    )
}

fn pulumi_decides(
    subject: &Subject,
    prior: &Value,
    config: &Value,
) -> Result<Action, TestCaseError> {
    use ironbridge_bridge::{Server, codec, wire};
    use pulumi::property_diff::Kind;
    let resource = subject.resource;
    let mut olds = codec::encode(resource.schema(), prior);
    olds.insert("__meta", format!("{{\"schema_version\":\"{}\"}}", resource.definition.version));
    let request = pulumi::DiffRequest {
        id: "id".to_owned(),
        urn: format!("urn:pulumi:stack::project::{}::name", resource.name.pulumi[0]),
        olds: wire::write(&olds),
        news: wire::write(&codec::encode(resource.schema(), config)),
        ..Default::default()
    };
    let reply =
        block_on(Server::new(subject.provider.clone()).diff(Request::new(request)))?.into_inner();
    let replacing = [Kind::AddReplace, Kind::DeleteReplace, Kind::UpdateReplace];
    Ok(match reply.detailed_diff.values().any(|diff| replacing.contains(&diff.kind())) {
        true => Action::Replace,
        false if reply.changes() == pulumi::diff_response::Changes::None => Action::NoChange,
        false => Action::Update,
    })
}

fn values_survive_both_encodings(
    subject: &Subject,
    _: &Value,
    config: &Value,
) -> Result<(), TestCaseError> {
    let schema = subject.resource.schema();
    let planned = subject.provider.plan(subject.resource, None, config).map(|plan| plan.planned);
    for value in planned.iter().chain([config]) {
        use ironbridge_bridge::{codec as pulumi, wire};
        use ironbridge_terraform::codec as terraform;
        prop_assert_eq!(&terraform::decode(schema, terraform::encode(value).as_ref())?, value);
        let properties = wire::read(wire::write(&pulumi::encode(schema, value)));
        prop_assert_eq!(pulumi::decode(schema, &properties), as_pulumi_holds(schema, value));
    }
    Ok(())
}

/// Pulumi holds a list of at most one as its bare element, so it cannot tell an empty one from
/// none, nor an unknown element from an unknown list. It can tell everything else.
fn as_pulumi_holds(object: &ironbridge_core::schema::Object, value: &Value) -> Value {
    object.build(|attribute| match (attribute.of(value), attribute.shape.nested()) {
        (Value::List(items), _)
            if ironbridge_bridge::names::is_flattened(attribute)
                && !items.first().is_some_and(Value::is_set) =>
        {
            items.first().cloned().unwrap_or(attribute.absent())
        }
        (Value::List(blocks), Some(nested)) => {
            blocks.iter().map(|block| as_pulumi_holds(nested, block)).collect()
        }
        (other, _) => other.clone(),
    })
}
