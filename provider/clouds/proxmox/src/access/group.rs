use std::collections::BTreeSet;

use ironbridge_core::prelude::*;

use super::grants::{Grant, PREFER_ACL, Principal};
use super::text::{check_name, kept, same_text};
use crate::client::{Client, Entry, Form, Lock};
use crate::names::long_only;
use crate::section::{ConfigSection, Extent};

/// A group of users, to which an ACL can grant a role. Users join it through their `groups`.
///
/// Destroying it also removes its ACLs.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Group {
    /// Name of the group.
    #[schemars(transform = identity, transform = check(check_name))]
    group_id: String,
    /// A note for people.
    #[serde(default)]
    #[schemars(transform = same_if(same_text))]
    comment: String,
    /// Roles of the group. With one block or more, ACLs of the group that are not here are removed.
    #[serde(default)]
    #[schemars(transform = set, transform = deprecated(PREFER_ACL))]
    acl: Vec<Grant>,
    /// The users that were in the group when it was last read.
    #[serde(default)]
    #[schemars(transform = output)]
    members: BTreeSet<String>,
}

impl ConfigSection for Group {
    const PATH: &str = "access/groups";
    const LOCK: Lock = Lock::Access;
    const KEY: &str = "groupid";
    const LIST_EXTENT: Extent = Extent::Filtered;

    fn definition() -> Definition {
        long_only("group", "group", "Group")
            .imported_as(&["{group_id}"])
            .referred_to(&[Reference { attribute: "group_id", held_by: &["group_id", "groups"] }])
    }

    fn name(&self) -> &str {
        &self.group_id
    }

    fn to_form(&self) -> Form {
        Form::default().with("comment", kept(&self.comment))
    }

    fn from_entry(entry: &Entry) -> Result<Self> {
        Ok(Self {
            group_id: entry.required(Self::KEY)?,
            comment: entry.text("comment").unwrap_or_default(),
            acl: Vec::new(),
            // A direct read says `members`, and the list `users`.
            members: entry.list("members").into_iter().chain(entry.list("users")).collect(),
        })
    }

    async fn write_rest(&self, client: &Client, call: &Call, prior: Option<&Self>) -> Result<()> {
        let before = prior.map_or(&[][..], |prior| &prior.acl);
        Principal::Group(&self.group_id).write_blocks(client, call, before, &self.acl).await
    }

    async fn read_rest(self, client: &Client, call: &Call, prior: &Self) -> Result<Self> {
        let acl = Principal::Group(&self.group_id).read_blocks(client, call, &prior.acl).await?;
        Ok(Self { acl, ..self })
    }
}
