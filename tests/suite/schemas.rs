//! `schemas/` holds what `ironbridge schema` prints, with examples and notes added for Pulumi's
//! SDKs. `make schemas` rewrites it.

use std::fs;

use ironbridge_core::Cloud;
use ironbridge_tests::{Run, Tier, World, programs, trial, write_file};
use libtest_mimic::Trial;

pub fn trials() -> Vec<Trial> {
    let of_cloud = |cloud: &'static Cloud| {
        ["terraform", "pulumi"].map(|engine| {
            let name = format!("schemas::is_current::{engine}::{}", cloud.name);
            // Pulumi's schema holds the examples, which the SDK generator translates.
            let tier = if engine == "pulumi" { Tier::Sdks } else { Tier::Base };
            tier.assign(trial(name, move || is_current(engine, cloud)))
        })
    };
    ironbridge::clouds().into_iter().flat_map(of_cloud).collect()
}

fn is_current(engine: &str, cloud: &'static Cloud) {
    let printed = if engine == "pulumi" {
        format!("{:#}\n", ironbridge_docs::package::documented(crate::docs::translation(cloud)))
    } else {
        let world = World::reaching(cloud, [].into());
        Run::of(world.ironbridge(&["schema", engine, cloud.name])).succeeded().stdout
    };
    let file = programs::repository().join(format!("schemas/{engine}/{}.json", cloud.name));
    if programs::is_on("IRONBRIDGE_BLESS") {
        write_file(&file, &printed);
    }
    let is_current = fs::read_to_string(&file).is_ok_and(|stored| stored == printed);
    assert!(is_current, "{} is stale or missing: run `make schemas`", file.display());
}
