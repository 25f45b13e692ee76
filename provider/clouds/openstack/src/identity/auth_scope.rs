use crate::client::Client;
use crate::collection::Wire;
use crate::prelude::*;

/// Who the provider is logged in as, where, and with which roles and services.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct AuthScope {
    /// Any text. It becomes the result's id.
    name: String,
    #[serde(flatten)]
    region: Region,
    /// Fills in `token_id`, and so puts a working token in the state.
    set_token_id: Option<bool>,
    /// The provider's token.
    #[schemars(transform = output)]
    token_id: Option<Secret>,
    /// Id of the user.
    #[schemars(transform = output)]
    user_id: Option<String>,
    /// Name of the user.
    #[schemars(transform = output)]
    user_name: Option<String>,
    /// Id of the user's domain.
    #[schemars(transform = output)]
    user_domain_id: Option<String>,
    /// Name of the user's domain.
    #[schemars(transform = output)]
    user_domain_name: Option<String>,
    /// Id of the domain, if the login is scoped to one.
    #[schemars(transform = output)]
    domain_id: Option<String>,
    /// Name of that domain.
    #[schemars(transform = output)]
    domain_name: Option<String>,
    /// Id of the project, if the login is scoped to one.
    #[schemars(transform = output)]
    project_id: Option<String>,
    /// Name of that project.
    #[schemars(transform = output)]
    project_name: Option<String>,
    /// Id of that project's domain.
    #[schemars(transform = output)]
    project_domain_id: Option<String>,
    /// Name of that project's domain.
    #[schemars(transform = output)]
    project_domain_name: Option<String>,
    /// The user's roles in the scope.
    #[serde(default)]
    #[schemars(transform = output)]
    roles: Vec<Role>,
    /// The cloud's services.
    #[serde(default)]
    #[schemars(transform = output)]
    service_catalog: Vec<CatalogEntry>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Role {
    /// Id of the role.
    role_id: Option<String>,
    /// Name of the role.
    role_name: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct CatalogEntry {
    /// Id of the service.
    id: Option<String>,
    /// Its name, such as `nova`.
    name: Option<String>,
    /// Its type, such as `compute`.
    r#type: Option<String>,
    /// Where it is reached.
    #[serde(default)]
    endpoints: Vec<Endpoint>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Endpoint {
    /// Id of the endpoint.
    id: Option<String>,
    /// An older name of `region_id`.
    region: Option<String>,
    /// Region that it serves.
    region_id: Option<String>,
    /// `public`, `internal` or `admin`.
    interface: Option<String>,
    /// Its address.
    url: Option<String>,
}

#[async_trait]
impl DataSource for AuthScope {
    type Client = Client;

    fn definition() -> Definition {
        definition("login", "identity_auth_scope_v3", "identity/getAuthScope")
    }

    async fn read(self, client: &Client, call: &Call) -> Result<Self> {
        let token = client.token(call).await?;
        let login = &token.details;
        let roles = items(&login["roles"]).iter();
        let mut fields = json!({
            "name": self.name,
            "token_id": (self.set_token_id == Some(true)).then_some(&token.id),
            "roles": roles.map(|it| json!({ "role_id": it["id"], "role_name": it["name"] })).collect::<Json>(),
            "service_catalog": login["catalog"],
        });
        for (name, part) in [
            ("user", &login["user"]),
            ("user_domain", &login["user"]["domain"]),
            ("domain", &login["domain"]),
            ("project", &login["project"]),
            ("project_domain", &login["project"]["domain"]),
        ] {
            fields[format!("{name}_id")] = part["id"].clone();
            fields[format!("{name}_name")] = part["name"].clone();
        }
        Wire::of(client).model(self.region.api(client, call, Service::Identity), fields, None)
    }

    fn id(&self) -> String {
        self.name.clone()
    }
}
