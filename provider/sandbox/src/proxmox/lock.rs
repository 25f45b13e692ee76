//! Cluster locks. They have no queue: a writer that finds one taken sleeps a whole second, which
//! is why a client that races its writes is slower than one that sends them in turn.

use std::{collections::HashMap, sync::Arc, time::Duration};

use tokio::{
    sync::{Mutex, Semaphore},
    time::sleep,
};

use super::error::{Error, Result};
use crate::server::lock;

/// Stands for reading, checking and replicating a configuration file.
const HOLD_TIME: Duration = Duration::from_millis(4);
const RETRY_SLEEP: Duration = Duration::from_secs(1);
/// Ten sleeps make Proxmox's timeout of ten seconds.
const TRIES: u32 = 10;
/// Proxmox's daemon serves this many writes at once, and a sleeping one keeps its worker.
const WORKERS: usize = 3;

pub struct ClusterLocks {
    by_name: std::sync::Mutex<HashMap<&'static str, Arc<Mutex<()>>>>,
    workers: Semaphore,
}

pub struct Attempt {
    pub result: Result<()>,
    pub waited: bool,
}

impl ClusterLocks {
    pub fn new() -> ClusterLocks {
        ClusterLocks { by_name: Default::default(), workers: Semaphore::new(WORKERS) }
    }

    pub fn get(&self, name: &'static str) -> Arc<Mutex<()>> {
        lock(&self.by_name).entry(name).or_default().clone()
    }

    /// Runs `write` under the lock `name`, which is free again when this returns.
    pub async fn run(&self, name: &'static str, write: impl FnOnce() -> Result<()>) -> Attempt {
        let _worker = self.workers.acquire().await;
        let cluster_lock = self.get(name);
        for sleeps in 0..TRIES {
            if let Ok(_held) = cluster_lock.try_lock() {
                sleep(HOLD_TIME).await;
                return Attempt { result: write(), waited: sleeps > 0 };
            }
            sleep(RETRY_SLEEP).await;
        }
        let timeout = Error::Failed(format!("cfs-lock '{name}' error: got lock request timeout"));
        Attempt { result: Err(timeout), waited: true }
    }
}
