//! Seeded samples of the suites that are too slow to run in full.
//!
//! A sample has a fixed size, so a run takes no longer when types are added. `IRONBRIDGE_SEED`
//! selects the sample, and `IRONBRIDGE_TEST_ALL=1` disables sampling.

use std::hash::{DefaultHasher, Hash, Hasher};

use fastrand::Rng;
use libtest_mimic::Trial;

use crate::programs;

const DEFAULT_SEED: u64 = 1;

pub fn is_exhaustive() -> bool {
    programs::is_on("IRONBRIDGE_TEST_ALL")
}

pub fn get_seed() -> u64 {
    let seed = std::env::var("IRONBRIDGE_SEED").ok().filter(|seed| !seed.is_empty());
    seed.map_or(DEFAULT_SEED, |seed| seed.parse().expect("IRONBRIDGE_SEED must be an integer"))
}

/// A generator whose sequence depends only on `name` and the seed.
pub fn create_rng(name: &str) -> Rng {
    let mut hasher = DefaultHasher::new();
    (name, get_seed()).hash(&mut hasher);
    Rng::with_seed(hasher.finish())
}

/// Marks all but `sample_size` of the runnable `trials` as ignored.
pub fn sample_trials(sample_size: usize, trials: impl IntoIterator<Item = Trial>) -> Vec<Trial> {
    let mut trials = Vec::from_iter(trials);
    if is_exhaustive() {
        return trials;
    }
    trials.sort_by_cached_key(|trial| (trial.has_ignored_flag(), create_rng(trial.name()).u64(..)));
    let excluded = trials.split_off(sample_size.min(trials.len()));
    trials.extend(excluded.into_iter().map(|trial| trial.with_ignored_flag(true)));
    trials
}
