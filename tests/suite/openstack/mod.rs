//! What is particular to OpenStack. Nearly all of it runs against the lab.

mod clouds_yaml;
mod extension_attributes;
mod logins;
mod networking;
mod scale;
mod stub;
mod switching;
mod tls;
mod wire;

use libtest_mimic::Trial;

pub fn trials() -> Vec<Trial> {
    let modules = [
        clouds_yaml::trials,
        extension_attributes::trials,
        logins::trials,
        networking::trials,
        scale::trials,
        switching::trials,
        tls::trials,
        wire::trials,
    ];
    modules.into_iter().flat_map(|trials| trials()).collect()
}
