//! Waiting for things to happen, from tests that are not async.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use tokio::runtime::Runtime;

/// Turns a hang into a failure. Nothing that works comes near it, even on a busy machine.
const PATIENCE: Duration = Duration::from_mins(5);
const POLL: Duration = Duration::from_millis(2);

/// Runs `work` on the one runtime, which also serves every sandbox.
pub fn block_on<T>(work: impl Future<Output = T>) -> T {
    static RUNTIME: LazyLock<Runtime> =
        LazyLock::new(|| Runtime::new().expect("cannot start tokio"));
    RUNTIME.block_on(work)
}

/// Asks `look` until it has an answer; `None` if it never does.
pub fn wait_for<T>(mut look: impl FnMut() -> Option<T>) -> Option<T> {
    let deadline = Instant::now() + PATIENCE;
    while Instant::now() < deadline {
        if let Some(answer) = look() {
            return Some(answer);
        }
        std::thread::sleep(POLL);
    }
    None
}
