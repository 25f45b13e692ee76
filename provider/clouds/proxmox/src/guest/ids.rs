//! Hands out ids for new guests. Proxmox only says which are free, and reserves none.

use std::collections::BTreeSet;
use std::ops::Range;

use ironbridge_core::prelude::*;
use tokio::sync::Mutex;

use crate::client::{ApiError, Client, Form, error_text};

/// How many ids in use to step over before giving up.
const TRIES: u32 = 10_000;

#[derive(Deserialize, JsonSchema)]
pub struct IdSettings {
    /// Gives guests that have no `vm_id` a random id instead of the lowest free one.
    #[schemars(transform = kept_in_sandbox)]
    random_vm_ids: Option<bool>,
    /// Lowest random guest id; 10000 if not set.
    #[schemars(range(min = 100, max = 999_999_999), transform = kept_in_sandbox)]
    random_vm_id_start: Option<u32>,
    /// Random guest ids stay below this; 99999 if not set.
    #[schemars(range(min = 100, max = 999_999_999), transform = kept_in_sandbox)]
    random_vm_id_end: Option<u32>,
}

pub struct GuestIds {
    random: Option<Range<u32>>,
    /// Ids of guests that this provider has made or is making.
    claimed: Mutex<BTreeSet<u32>>,
}

impl GuestIds {
    pub fn new(settings: &IdSettings) -> Result<Self> {
        let start = settings.random_vm_id_start.unwrap_or(10_000);
        let range = start..settings.random_vm_id_end.unwrap_or(99_999);
        let random = settings.random_vm_ids.unwrap_or_default().then_some(range);
        if random.as_ref().is_some_and(Range::is_empty) {
            let reason = format!("Random guest ids must end above their start, {start}.");
            return Err(Error::new(reason).at("random_vm_id_end"));
        }
        Ok(Self { random, claimed: Mutex::default() })
    }

    /// Keeps an id that the user chose from being handed out.
    pub async fn reserve(&self, id: u32) {
        self.claimed.lock().await.insert(id);
    }

    /// An id that is free in the cluster and that no other call has been given.
    pub async fn take(&self, client: &Client, call: &Call) -> Result<u32> {
        let mut claimed = call.waiting_for("a free guest id", self.claimed.lock()).await?;
        let (first, range) = match self.random.clone() {
            Some(range) => (fastrand::u32(range.clone()), range),
            None => {
                let lowest = ask(client, call, None).await?;
                if claimed.insert(lowest) {
                    return Ok(lowest);
                }
                (lowest, lowest..1_000_000_000)
            }
        };
        let candidates = (first..range.end).chain(range.start..first);
        for id in candidates.take(TRIES as usize).filter(|id| claimed.insert(*id)) {
            if get_id_status(client, call, id).await? == IdStatus::Free {
                return Ok(id);
            }
        }
        Err(Error::new(format!("No guest id is free from {} to {}.", range.start, range.end - 1))
            .next_step("Set `vm_id`, or widen the provider's range of random ids."))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum IdStatus {
    Free,
    InUse,
    /// No guest has the id, and the `next-id` datacenter option forbids it for a new one.
    Forbidden,
}

/// Needs no privilege, and also covers guests that the login may not see.
pub async fn get_id_status(client: &Client, call: &Call, id: u32) -> Result<IdStatus> {
    match ask(client, call, Some(id)).await {
        Ok(_) => Ok(IdStatus::Free),
        Err(error) if error_text::is_id_forbidden_by_policy(&error) => Ok(IdStatus::Forbidden),
        Err(error) if error.has_invalid_parameter("vmid") => Ok(IdStatus::InUse),
        Err(error) => Err(error),
    }
}

/// The lowest free id, or `id` if that is free.
async fn ask(client: &Client, call: &Call, id: Option<u32>) -> Result<u32> {
    let query = Form::default().with_some("vmid", id);
    let answer: serde_json::Value = client.get(call, "cluster/nextid", &query).await?;
    let id = answer.to_string().trim_matches('"').parse();
    id.map_err(|_| Error::new(format!("Proxmox offers {answer} as a guest id.")))
}
