use ironbridge_core::http::path_segment;

use super::project::Project;
use crate::client::{Api, Query};
use crate::collection::{Found, Lookup};
use crate::prelude::*;

/// Finds one project. A user who may not list all projects finds those that they have a role in.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ProjectLookup {
    #[serde(flatten)]
    found: Found,
    #[serde(flatten)]
    region: Region,
    /// Its id, in place of all other arguments.
    #[schemars(transform = conflicts_with(&["name", "domain_id", "parent_id", "enabled", "is_domain"]))]
    project_id: Option<String>,
    /// Its name.
    name: Option<String>,
    /// Domain that holds it.
    #[schemars(transform = computed)]
    domain_id: Option<String>,
    /// Project above it.
    parent_id: Option<String>,
    /// Whether anybody may log in to it. Without this, only an enabled project is found.
    #[schemars(transform = false_is_a_choice)]
    enabled: Option<bool>,
    /// Finds a domain instead.
    is_domain: Option<bool>,
    /// What the project is for.
    #[schemars(transform = output)]
    description: Option<String>,
    /// Its tags.
    #[serde(default)]
    #[schemars(transform = output)]
    tags: BTreeSet<String>,
}

#[async_trait]
impl Lookup for ProjectLookup {
    const KIND: Kind = Project::KIND;
    const RENAMED: &[(&str, &str)] = &[("project_id", "id")];
    const FILTERS: &[&str] = &["name", "domain_id", "parent_id", "is_domain"];

    fn definition() -> Definition {
        definition("project", "identity_project_v3", "identity/getProject")
    }

    async fn candidates(&self, api: Api<'_>, query: Query) -> Result<Vec<Json>> {
        if let Some(id) = &self.project_id {
            return Ok(api.read_alone(&Self::KIND, id).await?.into_iter().collect());
        }
        let query = query.with("enabled", self.enabled.unwrap_or(true));
        match api.all(&Self::KIND, &query).await {
            Err(error) if error.code() == Some("403") => {
                let user = path_segment(api.client.token(api.call).await?.user_id())?;
                let mut own =
                    api.list(&format!("users/{user}/projects"), "projects", &query).await?;
                // This list ignores the filter.
                own.retain(|it| self.parent_id.as_ref().is_none_or(|id| it["parent_id"] == **id));
                Ok(own)
            }
            all => all,
        }
    }
}
