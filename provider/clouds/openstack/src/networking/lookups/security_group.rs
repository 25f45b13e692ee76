use super::Common;
use crate::collection::Lookup;
use crate::networking::SECURITY_GROUPS;
use crate::prelude::*;

/// Finds one security group.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct SecurityGroupLookup {
    #[serde(flatten)]
    region: Region,
    /// Its id.
    secgroup_id: Option<String>,
    /// Its name.
    name: Option<String>,
    /// Its description.
    description: Option<String>,
    /// Project that owns it.
    #[schemars(transform = computed)]
    tenant_id: Option<String>,
    /// Whether replies to allowed traffic are allowed too.
    #[schemars(transform = computed)]
    stateful: Option<bool>,
    #[serde(flatten)]
    common: Common,
}

impl Lookup for SecurityGroupLookup {
    const KIND: Kind = SECURITY_GROUPS;
    const RENAMED: &[(&str, &str)] = &[("secgroup_id", "id")];
    const FILTERS: &[&str] =
        &["secgroup_id", "name", "description", "tenant_id", "stateful", "tags"];

    fn definition() -> Definition {
        definition("security group", "networking_secgroup_v2", "networking/getSecGroup")
    }
}
