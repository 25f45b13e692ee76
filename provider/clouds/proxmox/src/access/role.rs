use std::collections::BTreeSet;

use ironbridge_core::prelude::*;

use super::text::check_name;
use crate::client::{Entry, Form, Lock};
use crate::names::long_only;
use crate::section::ConfigSection;

/// A named set of privileges, which an ACL grants to a user, group or API token.
///
/// Destroying it also removes every ACL that grants it.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Role {
    /// Name of the role. Proxmox reserves those that start with `PVE`.
    #[schemars(transform = identity, transform = check(check_name))]
    role_id: String,
    /// What the role allows, such as `VM.Audit` or `Datastore.AllocateSpace`.
    #[schemars(transform = each(check(check_name)))]
    privileges: BTreeSet<String>,
}

impl ConfigSection for Role {
    const PATH: &str = "access/roles";
    const LOCK: Lock = Lock::Access;
    const KEY: &str = "roleid";

    fn definition() -> Definition {
        long_only("role", "role", "Role")
            .imported_as(&["{role_id}"])
            .referred_to(&[Reference { attribute: "role_id", held_by: &["role_id"] }])
    }

    fn why_not_imported(entry: &Entry) -> Option<&'static str> {
        (entry.flag("special") == Some(true)).then_some("it is built into Proxmox")
    }

    fn name(&self) -> &str {
        &self.role_id
    }

    fn to_form(&self) -> Form {
        Form::default().with_list("privs", &self.privileges)
    }

    fn from_entry(entry: &Entry) -> Result<Self> {
        // A direct read has a key for each privilege, where the list has `privs`.
        let keys = entry.keys().filter(|key| key.contains('.')).map(str::to_owned);
        let privileges = keys.chain(entry.list("privs")).collect();
        Ok(Self { role_id: entry.required(Self::KEY)?, privileges })
    }
}
