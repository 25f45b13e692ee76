//! One answer that many objects of a plan need, such as the names of a cluster's nodes.

use std::sync::Arc;

use tokio::sync::Mutex;
use tokio::time::Instant;

use crate::batch::KEPT_FOR;
use crate::{Call, Result};

/// It is kept on the terms of a [`crate::Batch`]'s list. So is a refusal, or credentials that may
/// not look would ask once for each object.
pub struct Kept<T>(Mutex<Option<(Instant, Result<Arc<T>>)>>);

impl<T> Default for Kept<T> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<T> Kept<T> {
    pub async fn get(&self, call: &Call, fetch: impl Future<Output = Result<T>>) -> Result<Arc<T>> {
        if !call.may_use_kept_list() {
            return fetch.await.map(Arc::new);
        }
        let mut kept = call.waiting_for("a shared read", self.0.lock()).await?;
        match &*kept {
            Some((received, answer)) if received.elapsed() < KEPT_FOR => answer.clone(),
            _ => {
                let answer = fetch.await.map(Arc::new);
                kept.insert((Instant::now(), answer)).1.clone()
            }
        }
    }
}
