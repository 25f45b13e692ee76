//! Decides on which node a clone is made.

use ironbridge_core::prelude::*;

use super::Guest;
use crate::client::{Entry, Form, node_path};

/// Proxmox clones to another node only if every storage involved is shared.
#[derive(Clone, Copy, PartialEq)]
pub enum CloneRoute {
    /// One request makes the clone on its node, or reports why that cannot be done.
    Direct,
    /// The clone is made on its source's node, and then migrated.
    ViaSourceNode,
    /// The login may not see some of the storages. A rejected direct clone is tried the other way.
    Unknown,
}

impl Guest<'_> {
    /// The route for a clone of this guest to `target_node`. `target_storage` gets the copies, and
    /// `source_storages` must also be shared; `None` if the configuration cannot be read.
    pub async fn get_clone_route(
        &self,
        call: &Call,
        target_node: &str,
        target_storage: Option<&str>,
        source_storages: Option<Vec<String>>,
    ) -> Result<CloneRoute> {
        if target_node == self.node {
            return Ok(CloneRoute::Direct);
        }
        // This fails for a node that does not exist, to which no clone could be migrated either.
        let (path, query) =
            (node_path(target_node, "storage")?, Form::default().with("enabled", 1));
        let storages: Vec<Entry> = self.client.get(call, &path, &query).await?;
        let is_shared = |name: &str| {
            let storage = storages.iter().find(|it| it.text("storage").as_deref() == Some(name));
            storage.map(|storage| storage.flag("shared") == Some(true))
        };
        if target_storage.is_some_and(|name| is_shared(name).is_none()) {
            return Ok(CloneRoute::Direct);
        }
        let names = source_storages.iter().flatten().map(String::as_str).chain(target_storage);
        let flags = Vec::from_iter(names.map(is_shared));
        Ok(if flags.contains(&Some(false)) {
            CloneRoute::ViaSourceNode
        } else if flags.contains(&None) || source_storages.is_none() {
            CloneRoute::Unknown
        } else {
            CloneRoute::Direct
        })
    }
}
