use super::link::Link;
use crate::client::{Api, List, Query};
use crate::prelude::*;

/// Gives a user or a group a role in a project or a domain.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct RoleAssignment {
    /// The domain in which the role holds.
    #[schemars(transform = identity)]
    domain_id: Option<String>,
    /// The project in which the role holds.
    #[schemars(transform = identity, transform = exactly_one_of(&["project_id", "domain_id"]))]
    project_id: Option<String>,
    /// The group that gets the role.
    #[schemars(transform = identity)]
    group_id: Option<String>,
    /// The user who gets the role.
    #[schemars(transform = identity, transform = exactly_one_of(&["user_id", "group_id"]))]
    user_id: Option<String>,
    /// The role.
    #[schemars(transform = identity)]
    role_id: String,
    #[serde(flatten)]
    region: Region,
}

#[async_trait]
impl Link for RoleAssignment {
    fn definition() -> Definition {
        definition("role assignment", "identity_role_assignment_v3", "identity/RoleAssignment")
            .imported_as(&["{domain_id}/{project_id}/{group_id}/{user_id}/{role_id}"])
    }

    fn region(&self) -> &Region {
        &self.region
    }

    fn id(&self) -> String {
        let parts = [&self.domain_id, &self.project_id, &self.group_id, &self.user_id];
        format!("{}/{}", parts.map(|id| id.as_deref().unwrap_or_default()).join("/"), self.role_id)
    }

    fn from_id(id: &str, region: Region) -> Option<Self> {
        let parts = id.split('/').map(|part| (!part.is_empty()).then(|| part.to_owned()));
        let [domain_id, project_id, group_id, user_id, role_id] =
            parts.collect::<Vec<_>>().try_into().ok()?;
        let is_whole =
            domain_id.is_some() != project_id.is_some() && group_id.is_some() != user_id.is_some();
        is_whole.then_some(Self {
            domain_id,
            project_id,
            group_id,
            user_id,
            role_id: role_id?,
            region,
        })
    }

    fn segments(&self) -> Vec<&str> {
        let parts = [
            ("domains", &self.domain_id),
            ("projects", &self.project_id),
            ("groups", &self.group_id),
            ("users", &self.user_id),
        ];
        let given = parts.into_iter().filter_map(|(kind, id)| Some([kind, id.as_deref()?]));
        given.flatten().chain(["roles", &self.role_id]).collect()
    }

    fn list(&self) -> Result<List> {
        let query = Query::default().with("role.id", &self.role_id);
        Ok(List { path: "role_assignments".to_owned(), plural: "role_assignments", query })
    }

    fn id_in_list(&self, entry: &Json) -> Option<String> {
        is_direct(entry).then(|| parts(entry, "id").join("/"))
    }

    async fn all(api: Api<'_>) -> Result<Listing> {
        let mut listing = Listing::default();
        for entry in super::assignments(api).await?.iter() {
            let names = parts(entry, "name").into_iter().filter(|name| !name.is_empty());
            let name = names.collect::<Vec<_>>().join(" ");
            if !is_direct(entry) || !entry["scope"]["system"].is_null() {
                listing.skip(name, "no type manages an inherited or a system-wide role");
            } else if super::is_service_project(&entry["scope"]["project"]) {
                listing.skip(name, super::CLOUDS_OWN);
            } else {
                listing.add(parts(entry, "id").join("/"), name);
            }
        }
        Ok(listing)
    }
}

/// One field of each part of a listed assignment, in the order of an id.
fn parts<'a>(entry: &'a Json, field: &str) -> [&'a str; 5] {
    let scope = &entry["scope"];
    [&scope["domain"], &scope["project"], &entry["group"], &entry["user"], &entry["role"]]
        .map(|part| text(&part[field]))
}

/// One that is handed down to the projects below is another assignment.
fn is_direct(entry: &Json) -> bool {
    entry["scope"]["OS-INHERIT:inherited_to"].is_null()
}
