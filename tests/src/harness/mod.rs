//! The life-cycle harness: from a few lines per type, every test that all types must pass.
//!
//! | trial | does |
//! |---|---|
//! | `coverage` | fails if a type has no [`Case`], or an attribute is never exercised |
//! | `in_process` | create; each change, removal, drift and replacement; import; deletion elsewhere; destroy |
//! | `terraform`, `tofu`, `pulumi` | create, empty plan, update, import and destroy, many types in one run |
//!
//! Every case runs in process. On the OpenStack lab it makes only a sample of its changes. Each
//! engine runs a sample of the batches.

mod case;
mod checks;
mod coverage;
pub(crate) mod external;
pub mod in_process;
pub mod scenario;
pub mod transition;
mod under_engine;

use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::Result;
pub use case::{BackEnd, Case};
pub use external::create_delegation_trial;
pub(crate) use external::record_config;
use ironbridge_core::Cloud;
use libtest_mimic::Trial;
use scenario::{Batch, FORMER_NAMES, Scenario, batches};
use transition::transitions;

use crate::sampling::{create_rng, is_exhaustive, sample_trials};
use crate::{EngineKind, Served, Tier, fallible_trial};

/// Number of changes that each case makes on the lab in a sampled run.
const LAB_TRANSITION_COUNT: usize = 1;

/// All of the harness's trials for one cloud.
pub fn trials(cloud: &'static Cloud, cases: &[Case]) -> Vec<Trial> {
    let own_cases = cases.to_vec();
    let mut trials = vec![trial(cloud, "coverage", move || check_coverage(cloud, &own_cases))];
    // A case that does not fit the schema fails `coverage`, and must not stop the whole suite here.
    let fits = |case: &&Case| {
        catch_unwind(AssertUnwindSafe(|| batches(cloud, std::slice::from_ref(case)))).is_ok()
    };
    let fitting: Vec<_> = cases.iter().filter(fits).cloned().collect();
    let batches = batches(cloud, &fitting);
    for batch in &batches {
        batch.scenarios.iter().for_each(external::register_delegations);
        // A former name runs the same code. Only the engines tell the two apart.
        let is_repeat = batch.name.contains(FORMER_NAMES) && !is_exhaustive();
        trials.extend(batch.scenarios.iter().map(|scenario| {
            create_in_process_trial(cloud, scenario.clone()).with_ignored_flag(is_repeat)
        }));
    }
    for kind in EngineKind::ALL {
        for is_lab in [false, true] {
            let batches = batches.iter().filter(|batch| batch.back_end.is_slow() == is_lab);
            let sample_size = match (kind, is_lab) {
                (EngineKind::Tofu, true) => 0,
                (EngineKind::Tofu, false) | (_, true) => 1,
                (_, false) => 3,
            };
            let engine_trials = batches.map(|batch| create_engine_trial(kind, batch.clone()));
            trials.extend(sample_trials(sample_size, engine_trials));
        }
    }
    trials
}

fn create_in_process_trial(cloud: &'static Cloud, scenario: Scenario) -> Trial {
    let (name, back_end) =
        (format!("in_process::{}", scenario.subject.name), scenario.case.back_end);
    back_end.get_tier(Tier::Base).assign(trial(cloud, &name, move || {
        let mut transitions = transitions(&scenario);
        if back_end.is_slow() && !is_exhaustive() {
            let mut rng = create_rng(&scenario.subject.name);
            transitions = rng.choose_multiple(transitions, LAB_TRANSITION_COUNT);
        }
        in_process::life_cycle(&(back_end.start)(cloud), &scenario, &transitions)
    }))
}

fn create_engine_trial(kind: EngineKind, batch: Batch) -> Trial {
    let name = format!("{}::{}", kind.program(), batch.name);
    batch.back_end.get_tier(Tier::Engines).assign(trial(batch.cloud, &name, move || {
        let world = (batch.back_end.start)(batch.cloud);
        under_engine::life_cycle(&world, &*kind.project(&world), &batch)
    }))
}

fn trial(cloud: &Cloud, name: &str, test: impl FnOnce() -> Result<()> + Send + 'static) -> Trial {
    fallible_trial(format!("life_cycle::{}::{name}", cloud.name), test)
}

/// Fails if `cases` leave a type or an attribute of the cloud untested.
pub fn check_coverage(cloud: &'static Cloud, cases: &[Case]) -> Result<()> {
    let gaps = coverage::gaps(Served::all(cloud), &batches(cloud, cases));
    anyhow::ensure!(gaps.is_empty(), "add to the cloud's cases:\n{}", gaps.join("\n"));
    Ok(())
}

/// Takes one case through its life cycle in process.
pub fn check_in_process(cloud: &'static Cloud, case: Case) -> Result<()> {
    let world = (case.back_end.start)(cloud);
    let scenario = &batches(cloud, &[case])[0].scenarios[0];
    in_process::life_cycle(&world, scenario, &transitions(scenario))
}
