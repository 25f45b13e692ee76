//! Runs the trials of the tiers that `IRONBRIDGE_TIER` selects.

use std::process::ExitCode;

use anyhow::{Context, Result};
use libtest_mimic::{Arguments, Trial};

use crate::{Tier, sampling, trial};

const REPORTED_DURATION_COUNT: usize = 10;

pub fn run_suite(mut trials: Vec<Trial>) -> ExitCode {
    let mut arguments = Arguments::from_args();
    let tiers = match select_tiers(&arguments) {
        Ok(tiers) => tiers,
        Err(error) => {
            eprintln!("Cannot run the tests: {error:#}");
            return ExitCode::FAILURE;
        }
    };
    Tier::set_running(&tiers);
    trials.retain(|trial| tiers.contains(&Tier::from_trial(trial)));
    // Tests spend much of their time waiting for engines and services.
    let core_count = std::thread::available_parallelism().map_or(1, usize::from);
    arguments.test_threads.get_or_insert(core_count + 2);
    if !arguments.list {
        let names = Vec::from_iter(tiers.iter().map(|tier| tier.name())).join(",");
        println!("IRONBRIDGE_TIER={names} IRONBRIDGE_SEED={}", sampling::get_seed());
    }
    let conclusion = libtest_mimic::run(&arguments, trials);
    for (duration, name) in trial::list_durations().iter().take(REPORTED_DURATION_COUNT) {
        println!("{:6.1} s  {name}", duration.as_secs_f64());
    }
    conclusion.exit_code()
}

fn select_tiers(arguments: &Arguments) -> Result<Vec<Tier>> {
    let names = std::env::var("IRONBRIDGE_TIER").unwrap_or_else(|_| Tier::Base.name().to_owned());
    let select_tier = |name| {
        let tier = Tier::from_name(name).with_context(|| {
            format!("IRONBRIDGE_TIER has {name:?}; expected {:?}.", Tier::ALL.map(Tier::name))
        })?;
        if !arguments.list {
            tier.check_prerequisites()?;
        }
        Ok(tier)
    };
    names.split(',').map(select_tier).collect()
}
