//! The laws of the core, on random values and on a cloud that has every shape of attribute.

mod decoders;
mod engines;
mod fixture;
mod generate;
mod planner;
mod rules;

use std::process::ExitCode;

fn main() -> ExitCode {
    let modules = [planner::trials(), engines::trials(), decoders::trials()];
    ironbridge_tests::run_suite(modules.into_iter().flatten().collect())
}
