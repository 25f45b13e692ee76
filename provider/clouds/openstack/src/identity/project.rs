use std::sync::Arc;

use crate::client::{Api, Query, Refusal};
use crate::listing;
use crate::prelude::*;

/// A project, which owns servers, networks and volumes; or a domain, which holds projects and users.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Project {
    #[serde(flatten)]
    region: Region,
    /// Name of the project, unique in its domain.
    name: Option<String>,
    /// What the project is for.
    description: Option<String>,
    /// Domain that holds it. Keystone chooses one by default.
    #[schemars(transform = computed, transform = replaces)]
    domain_id: Option<String>,
    /// Project above it. The default is its domain.
    #[schemars(transform = computed, transform = replaces)]
    parent_id: Option<String>,
    /// Whether anybody may log in to it.
    #[schemars(transform = default_to(true))]
    enabled: Option<bool>,
    /// Makes it a domain. Destroying a domain deletes its projects, users and groups too.
    #[schemars(transform = default_to(false), transform = replaces)]
    is_domain: Option<bool>,
    /// All of its tags.
    #[serde(default)]
    tags: BTreeSet<String>,
}

#[async_trait]
impl Member for Project {
    const KIND: Kind = Kind::new(Service::Identity, "project", "projects");
    const KNOWN_BY: &[&str] = &["name", "domain_id", "is_domain"];

    fn definition() -> Definition {
        definition("project", "identity_project_v3", "identity/Project")
            .unwritten(|state| {
                let is_at_top = state["parent_id"] == state["domain_id"];
                listing::unwritten(state, is_at_top.then_some("parent_id").as_slice(), &[])
            })
            .referred_to(&[Reference {
                attribute: "id",
                held_by: &[
                    "project_id",
                    "domain_id",
                    "parent_id",
                    "default_project_id",
                    "tenant_id",
                    "target_tenant",
                ],
            }])
    }

    async fn list(api: Api<'_>) -> Result<Listing> {
        let every = Query::default();
        let (projects, domains) = tokio::try_join!(api.all(&Self::KIND, &every), domains(api))?;
        Ok(listing::sort_out(domains.iter().chain(&projects), |project| {
            let is_stock = project["id"] == "default" || super::is_service_project(project);
            is_stock.then_some(super::CLOUDS_OWN)
        }))
    }

    fn validate(config: &Value, problems: &mut Diagnostics) {
        super::require_name(config, problems);
    }

    async fn remove(&self, api: Api<'_>, id: &str) -> Result<()> {
        // Keystone refuses to delete a domain that is enabled.
        if self.is_domain == Some(true) {
            api.update(&Self::KIND, id, json!({ "enabled": false })).await.unless_missing()?;
        }
        api.delete(&Self::KIND.at(id)?).await
    }
}

pub async fn domains(api: Api<'_>) -> Result<Arc<Vec<Json>>> {
    api.all_shared(&Project::KIND, &Query::default().with("is_domain", true)).await
}
