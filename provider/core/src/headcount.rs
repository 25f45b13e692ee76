//! Counts the calls that are doing one thing at the same time.

use std::sync::atomic::{AtomicUsize, Ordering};

#[derive(Default)]
pub(crate) struct Headcount(AtomicUsize);

/// Is counted until it is dropped, so however its call ends.
pub(crate) struct Counted<'a>(&'a Headcount);

impl Headcount {
    pub fn join(&self) -> Counted<'_> {
        self.0.fetch_add(1, Ordering::SeqCst);
        Counted(self)
    }

    pub fn now(&self) -> usize {
        self.0.load(Ordering::SeqCst)
    }
}

impl Drop for Counted<'_> {
    fn drop(&mut self) {
        self.0.0.fetch_sub(1, Ordering::SeqCst);
    }
}
