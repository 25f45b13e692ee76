use super::group::Group;
use super::link::Link;
use crate::client::{Api, List, Query};
use crate::listing;
use crate::prelude::*;

/// Puts a user in a group.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Membership {
    /// The user.
    #[schemars(transform = identity)]
    user_id: String,
    /// The group.
    #[schemars(transform = identity)]
    group_id: String,
    #[serde(flatten)]
    region: Region,
}

#[async_trait]
impl Link for Membership {
    fn definition() -> Definition {
        definition("membership", "identity_user_membership_v3", "identity/UserMembershipV3")
            .imported_as(&["{user_id}/{group_id}"])
    }

    fn region(&self) -> &Region {
        &self.region
    }

    fn id(&self) -> String {
        format!("{}/{}", self.user_id, self.group_id)
    }

    fn from_id(id: &str, region: Region) -> Option<Self> {
        let (user, group) = id.split_once('/')?;
        Some(Self { user_id: user.to_owned(), group_id: group.to_owned(), region })
    }

    fn segments(&self) -> Vec<&str> {
        vec!["groups", &self.group_id, "users", &self.user_id]
    }

    fn list(&self) -> Result<List> {
        let path = format!("{}/users", Group::KIND.at(&self.group_id)?);
        Ok(List { path, plural: "users", query: Query::default() })
    }

    fn id_in_list(&self, user: &Json) -> Option<String> {
        Some(format!("{}/{}", user["id"].as_str()?, self.group_id))
    }

    async fn all(api: Api<'_>) -> Result<Listing> {
        let groups = api.all_shared(&Group::KIND, &Query::default()).await?;
        let mut listing = Listing::default();
        for (group, users) in
            listing::children(api, &Group::KIND, &*groups, "users", "users").await?
        {
            for user in users {
                let joined = |key: &str, by| [&user, group].map(|it| text(&it[key])).join(by);
                listing.add(joined("id", "/"), joined("name", " "));
            }
        }
        Ok(listing)
    }
}
