//! The manual's page of differences follows from the list that the comparisons use.

use ironbridge_tests::{expect_current, parity, trials};
use libtest_mimic::Trial;

pub fn trials() -> Vec<Trial> {
    trials![the_manuals_page_is_current]
}

fn the_manuals_page_is_current() {
    expect_current("docs/differences.md", &parity::manual_page());
}
