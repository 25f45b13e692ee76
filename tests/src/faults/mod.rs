//! The fault matrix: each [`Fault`] at each request of each type's create, read, update and delete.
//!
//! It runs the [`Case`]s of the life-cycle harness, which every type must have, and learns their
//! requests from a first run. So a new type joins it unasked.
//!
//! A sampled run injects a few faults into every case on the sandbox, and one into a few types on
//! the lab. `IRONBRIDGE_FAULT=lost_reply` injects that fault at every request.

mod fault;
mod ledger;
mod matrix;
mod proxy;
mod request;
mod rig;
mod script;
pub mod under_engine;

use std::collections::HashSet;

use anyhow::{Result, ensure};
pub use fault::Fault;
use ironbridge_core::Cloud;
use libtest_mimic::Trial;
use matrix::Matrix;
pub use proxy::Proxy;
pub use request::Request;
pub use rig::use_logins_that_expire;
pub use script::{Aim, Attack, Script};

use crate::harness::Case;
use crate::harness::scenario::{Scenario, resource_scenarios};
use crate::sampling::{create_rng, is_exhaustive, sample_trials};
use crate::{Tier, fallible_trial};

/// What a create meets while somebody else's object just like it exists.
const BESIDE_A_TWIN: [Fault; 2] = [Fault::LostReply, Fault::Before(503)];

/// Number of faults that a sampled run injects into a case on the sandbox, and on the lab.
const SANDBOX_FAULT_COUNT: usize = 3;
const LAB_FAULT_COUNT: usize = 1;
/// Number of types on the lab in a sampled run.
const LAB_TYPE_COUNT: usize = 5;

pub fn trials(cloud: &'static Cloud, cases: &[Case]) -> Vec<Trial> {
    let selected_fault = std::env::var("IRONBRIDGE_FAULT").ok().map(|name| {
        let fault = Fault::ALL.into_iter().find(|fault| fault.name() == name);
        fault.unwrap_or_else(|| {
            panic!("IRONBRIDGE_FAULT is {name:?}; expected {:?}", Fault::ALL.map(Fault::name))
        })
    });
    let is_sampled = selected_fault.is_none() && !is_exhaustive();
    let create_trial = |scenario: Scenario| {
        let name = format!("faults::matrix::{}::{}", cloud.name, scenario.subject.name);
        let faults = selected_fault.map_or(Fault::ALL.to_vec(), |fault| vec![fault]);
        let rng = is_sampled.then(|| create_rng(&name));
        let tier = scenario.case.back_end.get_tier(Tier::Engines);
        tier.assign(fallible_trial(name, move || inject_faults(cloud, &scenario, faults, rng)))
    };
    let (mut on_lab, on_sandbox): (Vec<_>, Vec<_>) = resource_scenarios(cloud, cases)
        .into_iter()
        .partition(|scenario| scenario.case.back_end.is_slow());
    // The lab is slow, and a type's further cases there only vary what its requests hold.
    let mut type_names = HashSet::new();
    on_lab.retain(|scenario| type_names.insert(scenario.case.type_name));
    let lab_type_count = if is_sampled { LAB_TYPE_COUNT } else { usize::MAX };
    let mut trials = sample_trials(lab_type_count, on_lab.into_iter().map(create_trial));
    trials.extend(on_sandbox.into_iter().map(create_trial));
    trials
}

/// Injects each of `faults` at every request. With `rng` it injects them in random order, at one
/// request of each operation, until enough of them have taken effect: some do not apply to every
/// request, such as a failed task.
fn inject_faults(
    cloud: &'static Cloud,
    scenario: &Scenario,
    mut faults: Vec<Fault>,
    mut rng: Option<fastrand::Rng>,
) -> Result<()> {
    let (mut max_updates, mut remaining_count) = (usize::MAX, usize::MAX);
    if let Some(rng) = &mut rng {
        rng.shuffle(&mut faults);
        let is_lab = scenario.case.back_end.is_slow();
        (max_updates, remaining_count) =
            (1, if is_lab { LAB_FAULT_COUNT } else { SANDBOX_FAULT_COUNT });
    }
    let (mut matrix, mut failures) = (Matrix::survey(cloud, scenario, max_updates)?, Vec::new());
    for fault in faults {
        let prior_count = matrix.cases;
        let mut result = matrix.strike(fault, rng.as_mut());
        if result.is_ok() && BESIDE_A_TWIN.contains(&fault) {
            result = matrix.strike_beside_a_twin(fault).map_err(|it| it.context("beside a twin"));
        }
        if let Err(error) = result {
            // A whole run is long, so each failure shows at once.
            println!("{} fails under {}: {error:#}", scenario.subject.name, fault.name());
            failures.push(fault.name());
            if matrix.renew().is_err() {
                break;
            }
        }
        remaining_count -= usize::from(matrix.cases > prior_count);
        if remaining_count == 0 {
            break;
        }
    }
    if rng.is_none() {
        println!("{}: {} cases", scenario.subject.name, matrix.cases);
    }
    ensure!(failures.is_empty(), "it fails under {failures:?}; see above");
    ensure!(
        matrix.cases > 0,
        "no fault applied to any request of this case, so nothing was checked"
    );
    Ok(())
}
