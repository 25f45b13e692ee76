//! The end-to-end suite. Each module gives its trials; one binary keeps linking short.

mod adopt;
mod cases;
mod differences;
mod distribution;
mod docs;
mod estates;
mod examples;
mod faults;
mod google;
mod harness_itself;
mod install;
mod modules;
mod nothing_is_lost;
mod openstack;
mod openstack_workloads;
mod plugin_process;
mod proxmox;
mod pulumi_engine;
mod sandbox_command;
mod schemas;
mod sdk_programs;
mod sdks;
mod volcengine;
mod warnings;

use std::process::ExitCode;

fn main() -> ExitCode {
    let modules = [
        adopt::trials(),
        cases::trials(),
        differences::trials(),
        docs::trials(),
        distribution::trials(),
        estates::trials(),
        examples::trials(),
        faults::trials(),
        modules::trials(),
        google::trials(),
        harness_itself::trials(),
        install::trials(),
        nothing_is_lost::trials(),
        openstack::trials(),
        openstack_workloads::trials(),
        plugin_process::trials(),
        proxmox::trials(),
        pulumi_engine::trials(),
        sandbox_command::trials(),
        schemas::trials(),
        sdk_programs::trials(),
        sdks::trials(),
        volcengine::trials(),
        warnings::trials(),
    ];
    let mut trials = Vec::from_iter(modules.into_iter().flatten());
    trials.push(ironbridge_tests::harness::create_delegation_trial(&trials));
    ironbridge_tests::run_suite(trials)
}
