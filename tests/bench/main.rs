//! The benchmark: the provider's start-up, then whole workloads beside the upstream provider.
//!
//! `make bench` runs it on the release binary. It reads `/proc`, so it needs Linux.

mod back_end;
mod commands;
mod comparison;
mod growth;
mod probe;
mod project;
mod results;
mod spread;
mod startup;
mod summary;
mod sweep;
mod workloads;

use std::process::ExitCode;

use clap::Parser;
use comparison::Contest;
use ironbridge_tests::{isolation, programs};

#[derive(Parser)]
struct Arguments {
    /// Takes only the measurements whose name holds this text, such as `startup` or `tofu`, or
    /// each of several texts that commas part.
    #[arg(default_value = "")]
    filter: String,
    /// How often each provider is timed on each workload.
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..))]
    rounds: u16,
}

fn main() -> ExitCode {
    if let Some(status) = probe::run_if_launched() {
        return status;
    }
    let Arguments { filter, rounds } = Arguments::parse();
    let is_named = |name: &str| filter.split(',').all(|part| name.contains(part));
    let mut names = Vec::new();
    let mut is_chosen = |name: &str| {
        names.push(name.to_owned());
        is_named(name)
    };

    let mut is_met = true;
    if is_chosen("startup/built") {
        is_met &= startup::report("built by `make build`", &programs::ironbridge());
    }
    if is_chosen("startup/installed") {
        let folder = tempfile::tempdir().expect("cannot make a temporary folder");
        let binary = ironbridge_tests::installed::install_as_the_readme_says(folder.path());
        is_met &= startup::report("built by the README's install command", &binary);
    }
    if is_chosen("growth/resources") {
        is_met &= growth::with_resources();
    }
    if is_chosen("growth/upload") {
        is_met &= growth::with_an_upload();
    }
    if is_chosen("commands/import") {
        is_met &= commands::report_imports(rounds);
    }
    if is_chosen("commands/others") {
        commands::report_others(rounds);
    }
    let sweeps = filter.starts_with(sweep::GROUP);
    for family in ironbridge::clouds().into_iter().flat_map(sweep::families) {
        if sweeps && is_chosen(&format!("{}/import/{}", sweep::GROUP, family.name)) {
            commands::report_import_of(&family, rounds);
        }
    }
    let swept = sweep::all().into_iter().filter(|_| sweeps);
    for workload in &Vec::from_iter(workloads::all().into_iter().chain(swept)) {
        for contest in workload.engines.iter().map(|&engine| Contest { workload, engine }) {
            if !is_chosen(&contest.name()) {
                continue;
            }
            if isolation::is_needed_for_peer(workload.cloud) && !isolation::is_in_force() {
                report_with_only_loopback(&contest.name(), rounds);
            } else {
                contest.run(rounds).publish();
            }
        }
    }
    if !isolation::is_in_force() {
        summary::publish();
    }

    if !names.iter().any(|name| is_named(name)) {
        eprintln!("No measurement has {filter:?} in its name. They are: {}.", names.join(", "));
        return ExitCode::FAILURE;
    }
    if is_met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// For a workload whose upstream provider calls outside hosts.
fn report_with_only_loopback(name: &str, rounds: u16) {
    if !isolation::is_possible() {
        return println!("\n{name}: skipped, since this user cannot make a network namespace");
    }
    let status = isolation::this_program().args([name, "--rounds", &rounds.to_string()]).status();
    assert!(status.is_ok_and(|status| status.success()), "{name} failed");
}
