use super::project::domains;
use crate::client::{Api, Query};
use crate::listing;
use crate::prelude::*;

/// The roles that Keystone starts with.
const STOCK: [&str; 5] = ["admin", "manager", "member", "reader", "service"];

/// A name that the services' policies attach rights to.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Role {
    #[serde(flatten)]
    region: Region,
    /// Name of the role, unique in the cloud or in its domain.
    name: String,
    /// Confines the role to one domain.
    #[schemars(transform = computed, transform = replaces)]
    domain_id: Option<String>,
}

#[async_trait]
impl Member for Role {
    const KIND: Kind = Kind::new(Service::Identity, "role", "roles");
    const KNOWN_BY: &[&str] = &["name", "domain_id"];

    fn definition() -> Definition {
        definition("role", "identity_role_v3", "identity/Role")
            .referred_to(&[Reference { attribute: "id", held_by: &["role_id"] }])
    }

    async fn list(api: Api<'_>) -> Result<Listing> {
        let mut roles = api.all(&Self::KIND, &Query::default()).await?;
        // Those that are confined to a domain are listed only for that domain.
        for domain in domains(api).await?.iter() {
            let confined = Query::default().with("domain_id", text(&domain["id"]));
            roles.extend(api.all(&Self::KIND, &confined).await?);
        }
        Ok(listing::sort_out(&roles, |role| {
            let is_stock = role["domain_id"].is_null() && STOCK.contains(&text(&role["name"]));
            is_stock.then_some(super::CLOUDS_OWN)
        }))
    }
}
