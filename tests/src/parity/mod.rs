//! Holds each cloud to its upstream providers. Whatever differs must be in `docs/differences.toml`,
//! and whatever is listed there must still differ.

mod differences;
mod facts;
mod plans;
mod pulumi_schema;
mod terraform_schema;

pub use differences::manual_page;
use differences::{Compared, expect_listed};
use ironbridge_core::Cloud;
use libtest_mimic::Trial;
pub use terraform_schema::upstream_types;

use crate::harness::Case;
use crate::{Tier, trial, with_peer, with_reference};

/// All comparisons for one cloud. The plans are those of the life-cycle cases.
pub fn trials(cloud: &'static Cloud, cases: &[Case]) -> Vec<Trial> {
    let (name, cases) = (|test: &str| format!("parity::{}::{test}", cloud.name), cases.to_vec());
    let uses_lab = cases.iter().any(|case| case.back_end.is_slow());
    let plans_tier = if uses_lab { Tier::OpenStack } else { Tier::Engines };
    vec![
        Tier::Engines.assign(with_reference(name("terraform_schema"), move |reference| {
            let found = terraform_schema::compare(cloud, &reference);
            expect_listed(cloud, &[Compared::TerraformSchema], found);
        })),
        with_reference(name("pulumi_schema"), move |reference| {
            let found = pulumi_schema::compare(cloud, &reference);
            expect_listed(cloud, &[Compared::PulumiSchema], found);
        }),
        Tier::Engines
            .assign(trial(name("pulumi_accepts_the_schema"), move || pulumi_schema::check(cloud))),
        plans_tier.assign(with_peer(name("plans"), cloud, move || {
            let found = plans::compare(cloud, &cases);
            expect_listed(cloud, &[Compared::Default, Compared::Action], found);
        })),
    ]
}
