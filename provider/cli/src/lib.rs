//! The `ironbridge` binary: joins the clouds to the two engines, and adds the commands for users.

mod adopt;
mod attach;
mod clouds;
mod commands;
mod import;
mod install;
mod module;
mod plugin;
mod sandbox;

use std::process::ExitCode;

pub use clouds::clouds;

/// Runs the program, as a provider if it was started under a provider's name.
pub fn run() -> ExitCode {
    start_logging();
    // A provider mostly waits, so more threads would only make it slower to start.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let outcome = runtime.map_err(anyhow::Error::from).and_then(|runtime| {
        let outcome = runtime.block_on(async {
            match plugin::named_by_program() {
                Some(cloud) => plugin::serve(cloud, std::env::args().skip(1).collect()).await,
                None => commands::run().await,
            }
        });
        // A name lookup that hangs must not hold up the exit.
        runtime.shutdown_background();
        outcome
    });
    outcome.unwrap_or_else(|error| {
        eprintln!("ironbridge: {error:#}");
        ExitCode::FAILURE
    })
}

/// Logs our own requests when asked to. Libraries stay silent, since they would log credentials.
fn start_logging() {
    let asks = |name| {
        std::env::var(name)
            .is_ok_and(|level| ["debug", "trace", "json"].contains(&&*level.to_lowercase()))
    };
    if ["IRONBRIDGE_LOG", "TF_LOG_PROVIDER", "TF_LOG"].into_iter().any(asks) {
        use std::io::Write;
        env_logger::Builder::new()
            .filter_module("ironbridge", log::LevelFilter::Debug)
            // Terraform reads the level from this prefix.
            .format(|out, record| writeln!(out, "[{}] {}", record.level(), record.args()))
            .init();
    }
}
