//! The sandbox, driven over HTTPS as a client would.

mod client;
mod data;
mod faults;
mod ha;
mod lock;
mod logins;
mod manual;
mod permissions;
mod reference;
mod scenarios;
mod schema;
mod tasks;
mod transcripts;
mod wire;

use libtest_mimic::{Arguments, Trial};

/// Makes a trial of each named async function.
macro_rules! trials {
    ($($test:ident),+ $(,)?) => {
        vec![$(crate::trial(module_path!(), stringify!($test), $test())),+]
    };
}
use trials;

/// Each trial has a current-thread runtime, the least that the sandbox must work on.
fn trial(module: &str, name: &str, test: impl Future<Output = ()> + Send + 'static) -> Trial {
    Trial::test(format!("{}::{name}", module.trim_start_matches("sandbox::")), || {
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(test);
        Ok(())
    })
}

fn main() -> std::process::ExitCode {
    // The lock's trials sleep as Proxmox does, so they start first.
    let trials = [
        lock::all(),
        data::all(),
        faults::all(),
        ha::all(),
        logins::all(),
        manual::all(),
        permissions::all(),
        scenarios::all(),
        tasks::all(),
        schema::all(),
        transcripts::all(),
        wire::all(),
    ];
    libtest_mimic::run(&Arguments::from_args(), trials.into_iter().flatten().collect()).exit_code()
}
