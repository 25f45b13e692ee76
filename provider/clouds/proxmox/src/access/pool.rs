use ironbridge_core::prelude::*;

use super::text::{check_pool_id, kept, same_text};
use crate::client::{Entry, Form, Lock};
use crate::names::long_only;
use crate::section::{ConfigSection, Extent};

/// Groups guests and storages, so that one ACL on `/pool/NAME` covers them all.
///
/// Proxmox destroys only a pool that is empty.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Pool {
    /// Name of the pool. `lab/web` nests it in the pool `lab`, which must exist.
    #[schemars(transform = identity, transform = check(check_pool_id))]
    pool_id: String,
    /// A note for people.
    #[serde(default)]
    #[schemars(transform = same_if(same_text))]
    comment: String,
    /// The guests and storages that were in the pool when it was last read.
    #[serde(default)]
    #[schemars(transform = output, transform = as_attribute)]
    pub(super) members: Vec<Member>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Member {
    /// Such as `qemu/100`, `lxc/200` or `storage/pve1/local`.
    #[schemars(transform = output)]
    id: Option<String>,
    /// `qemu`, `lxc` or `storage`.
    #[schemars(transform = output)]
    r#type: Option<String>,
    /// The guest's node, or one that has the storage.
    #[schemars(transform = output)]
    node_name: Option<String>,
    /// The guest's id, or 0 for a storage.
    #[schemars(transform = output)]
    pub vm_id: Option<u32>,
    /// The storage's name, or empty for a guest.
    #[schemars(transform = output)]
    pub datastore_id: Option<String>,
}

impl ConfigSection for Pool {
    const PATH: &str = "pools";
    const LOCK: Lock = Lock::Access;
    const KEY: &str = "poolid";
    const LIST_EXTENT: Extent = Extent::Summaries;
    // The name of a nested pool has slashes.
    const NAMED_BY_PARAMETER: bool = true;

    fn definition() -> Definition {
        long_only("pool", "pool", "Pool")
            .imported_as(&["{pool_id}"])
            .referred_to(&[Reference { attribute: "pool_id", held_by: &["pool_id"] }])
    }

    fn name(&self) -> &str {
        &self.pool_id
    }

    fn to_form(&self) -> Form {
        Form::default().with("comment", kept(&self.comment))
    }

    fn from_entry(entry: &Entry) -> Result<Self> {
        let member = |entry: &Entry| Member {
            id: entry.text("id"),
            r#type: entry.text("type"),
            node_name: entry.text("node"),
            vm_id: entry.parsed("vmid"),
            datastore_id: entry.text("storage"),
        };
        let mut members = Vec::from_iter(entry.entries("members").iter().map(member));
        members.sort_by(|one, other| one.id.cmp(&other.id));
        Ok(Self {
            pool_id: entry.required(Self::KEY)?,
            comment: entry.text("comment").unwrap_or_default(),
            members,
        })
    }
}
