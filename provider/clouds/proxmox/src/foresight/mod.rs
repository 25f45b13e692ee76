//! What several types look for at plan time. Each check gives its own findings, so that checks run
//! side by side, and one that may not look silences no other.

pub mod guests;
mod needs;

use ironbridge_core::prelude::*;

pub use self::needs::{Needs, expect_bridge};

/// Adds the findings of the checks that could look, and fails if any could not.
pub fn gather(
    findings: &mut Diagnostics,
    checks: impl IntoIterator<Item = Result<Diagnostics>>,
) -> Result<()> {
    let mut outcome = Ok(());
    for check in checks {
        match check {
            Ok(found) => findings.0.extend(found.0),
            Err(error) => outcome = Err(error),
        }
    }
    outcome
}
