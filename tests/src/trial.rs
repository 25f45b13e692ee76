//! Constructors of trials. A trial that lacks an optional input is reported as ignored.

use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::Result;
use ironbridge_core::Cloud;
use libtest_mimic::Trial;

use crate::harness::external;
use crate::{Cli, Tier, isolation, programs};

static DURATIONS: Mutex<Vec<(Duration, String)>> = Mutex::new(Vec::new());

/// A trial that fails by panicking.
pub fn trial(name: impl Into<String>, test: impl FnOnce() + Send + 'static) -> Trial {
    fallible_trial(name, || {
        test();
        Ok(())
    })
}

/// A trial that fails by returning an error or by panicking.
pub fn fallible_trial(
    name: impl Into<String>,
    test: impl FnOnce() -> Result<()> + Send + 'static,
) -> Trial {
    let name = name.into();
    Trial::test(name.clone(), move || {
        let start = Instant::now();
        let result = external::run_and_verify(&name, test);
        DURATIONS.lock().expect("no holder panics").push((start.elapsed(), name));
        result.map_err(|error| format!("{error:#}").into())
    })
}

/// The duration and name of each finished trial, slowest first.
pub(crate) fn list_durations() -> Vec<(Duration, String)> {
    let mut durations = DURATIONS.lock().expect("no holder panics").clone();
    durations.sort_by(|left, right| right.cmp(left));
    durations
}

/// A trial for each of the listed functions, named after the module and the function.
/// `test as Engines` assigns that trial to [`Tier::Engines`](crate::Tier::Engines).
#[macro_export]
macro_rules! trials {
    ($($test:ident $(as $tier:ident)?),* $(,)?) => {
        vec![$({
            let trial = $crate::trial($crate::name_of!($test), $test);
            $(let trial = $crate::Tier::$tier.assign(trial);)?
            trial
        }),*]
    };
}

/// The name of the trial that runs a function of the current module.
#[macro_export]
macro_rules! name_of {
    ($test:ident) => {
        concat!(module_path!(), "::", stringify!($test)).trim_start_matches("suite::")
    };
}

/// One trial under Terraform and one under OpenTofu.
pub fn under_both_clis(name: &str, test: fn(Cli)) -> [Trial; 2] {
    let create_trial = |cli: Cli| trial(format!("{name}::{}", cli.program()), move || test(cli));
    Cli::BOTH.map(|cli| Tier::Engines.assign(create_trial(cli)))
}

/// A trial that is given the folder of upstream's schemas and recordings.
pub fn with_reference(
    name: impl Into<String>,
    test: impl FnOnce(PathBuf) + Send + 'static,
) -> Trial {
    trial(name, || test(programs::reference().expect("IRONBRIDGE_REFERENCE is not set")))
        .with_ignored_flag(programs::reference().is_none())
}

/// A trial that runs the upstream provider. Some call outside hosts even when given an endpoint,
/// and so run [`with_only_loopback`].
pub fn with_peer(
    name: impl Into<String>,
    cloud: &Cloud,
    test: impl FnOnce() + Send + 'static,
) -> Trial {
    let runnable = match isolation::is_needed_for_peer(cloud) {
        true => with_only_loopback(name, test),
        false => trial(name, test),
    };
    let is_ignored = runnable.has_ignored_flag() || programs::peer(cloud).is_none();
    Tier::Engines.assign(runnable).with_ignored_flag(is_ignored)
}

/// A trial that runs again, alone, in a process that has no network but loopback.
pub fn with_only_loopback(name: impl Into<String>, test: impl FnOnce() + Send + 'static) -> Trial {
    let name = name.into();
    if isolation::is_in_force() {
        return Tier::Engines.assign(trial(name, test));
    }
    let mut again = isolation::this_program();
    again.args(["--exact", &name]);
    // Each of its commands has a time limit. Killing it from here would leave them running.
    let run = move || {
        let output = again.output().expect("`unshare` has run before");
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(output.status.success() && said.contains("1 passed"), "{said}");
    };
    Tier::Engines.assign(trial(name, run))
}
