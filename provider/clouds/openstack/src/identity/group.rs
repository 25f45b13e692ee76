use crate::client::{Api, Query};
use crate::listing;
use crate::prelude::*;

/// A group of users, who all have the roles that it is given.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Group {
    #[serde(flatten)]
    region: Region,
    /// Name of the group, unique in its domain.
    name: String,
    /// Who the group is for.
    description: Option<String>,
    /// Domain that holds it. Keystone chooses one by default.
    #[schemars(transform = computed, transform = replaces)]
    domain_id: Option<String>,
}

#[async_trait]
impl Member for Group {
    const KIND: Kind = Kind::new(Service::Identity, "group", "groups");
    const KNOWN_BY: &[&str] = &["name", "domain_id"];

    fn definition() -> Definition {
        definition("group", "identity_group_v3", "identity/GroupV3")
            .referred_to(&[Reference { attribute: "id", held_by: &["group_id"] }])
    }

    async fn list(api: Api<'_>) -> Result<Listing> {
        let groups = api.all_shared(&Self::KIND, &Query::default()).await?;
        Ok(listing::sort_out(groups.iter(), |_| None))
    }
}
