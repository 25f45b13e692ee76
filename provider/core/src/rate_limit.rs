//! Keeps requests within an API's quota, so that the cloud need not refuse them.

use std::time::Duration;

use leaky_bucket::RateLimiter;

use crate::{Call, Result};

/// Calls take their turns in the order in which they came.
pub struct RateLimit(RateLimiter);

impl RateLimit {
    /// `rate` requests a second, after a first `burst` that need not wait.
    pub fn per_second(rate: u32, burst: usize) -> Self {
        let interval = Duration::from_secs(1) / rate;
        Self(RateLimiter::builder().max(burst).initial(burst).refill(1).interval(interval).build())
    }

    /// Waits until one more request may be sent.
    pub async fn take_turn(&self, call: &Call) -> Result<()> {
        call.waiting_for("the API's rate limit", self.0.acquire_one()).await
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::Instant;

    use super::*;
    use crate::call::tests::call;

    #[tokio::test(start_paused = true)]
    async fn a_burst_passes_at_once_and_the_rest_at_the_rate() {
        let (limit, started) = (RateLimit::per_second(4, 10), Instant::now());
        let mut times = Vec::new();
        for _ in 0..14 {
            limit.take_turn(&call()).await.unwrap();
            times.push(started.elapsed().as_millis());
        }
        assert_eq!(times[9..], [0, 250, 500, 750, 1000]);
    }
}
