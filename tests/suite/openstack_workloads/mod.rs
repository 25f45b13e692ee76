//! OpenStack's servers, volumes, images and databases, beyond their life cycles.

mod images;
mod importing;
mod interruptions;
mod programs;
mod project;
mod servers;
mod simulation;
mod trove;
mod volumes;

use libtest_mimic::Trial;

pub fn trials() -> Vec<Trial> {
    let modules = [
        images::trials(),
        importing::trials(),
        interruptions::trials(),
        programs::trials(),
        servers::trials(),
        simulation::trials(),
        trove::trials(),
        volumes::trials(),
    ];
    modules.into_iter().flatten().collect()
}
