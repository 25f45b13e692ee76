//! A guest's tags, which Proxmox sorts, folds to lower case and deduplicates.

use std::collections::BTreeSet;

use ironbridge_core::prelude::*;

use crate::client::Entry;

/// The `tags` option; empty for none.
pub fn encode(tags: &[String]) -> String {
    let tags = BTreeSet::from_iter(tags.iter().map(|tag| tag.trim()).filter(|tag| !tag.is_empty()));
    Vec::from_iter(tags).join(";")
}

pub fn decode(guest: &Entry) -> Vec<String> {
    let text = guest.text("tags").unwrap_or_default();
    let tags = BTreeSet::from_iter(text.split([';', ',', ' ']).filter(|tag| !tag.is_empty()));
    tags.into_iter().map(str::to_owned).collect()
}

/// For `same_if`: whether Proxmox would store two lists alike.
pub fn same(ours: &Value, theirs: &Value) -> bool {
    let stored = |tags: &Value| {
        let folded = tags.strings().into_iter().map(|tag| tag.trim().to_lowercase());
        BTreeSet::from_iter(folded.filter(|tag| !tag.is_empty()))
    };
    stored(ours) == stored(theirs)
}

/// Whether a new guest gets its tags only once it exists. Proxmox checks them against privileges on
/// the guest alone, and those on `pool_id` apply only after it has joined that pool.
pub fn are_set_after_create(pool_id: &str) -> bool {
    !pool_id.is_empty()
}
