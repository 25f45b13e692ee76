//! A guest's notes, and the mark in them by which a guest that is being made is known as ours.

use ironbridge_core::prelude::*;

use crate::client::Entry;

const MARK: &str = "Being created by Ironbridge, run ";

/// A description as Proxmox gives it back.
pub fn tidy(description: &str) -> String {
    description.trim().replace("\r\n", "\n")
}

/// For `same_if`.
pub fn same(ours: &Value, theirs: &Value) -> bool {
    tidy(ours.as_str().unwrap_or_default()) == tidy(theirs.as_str().unwrap_or_default())
}

/// Ends the description of a new guest that has no other way to show whose it is.
pub struct Mark(String);

impl Mark {
    pub fn new() -> Self {
        Self(format!("{MARK}{}", uuid::Uuid::new_v4()))
    }

    pub fn added_to(&self, description: &str) -> String {
        format!("{}\n\n{}", tidy(description), self.0).trim_start().to_owned()
    }

    pub fn is_on(&self, config: &Entry) -> bool {
        config.text("description").is_some_and(|description| description.contains(&self.0))
    }
}

/// The description of a guest without our mark, if it still has that.
pub fn unmarked(config: &Entry) -> Option<String> {
    let description = config.text("description")?;
    description.rsplit_once(MARK).map(|(own, _)| tidy(own))
}
