use super::flavor::Flavor;
use crate::client::{Api, Client, Query, Refusal};
use crate::listing;
use crate::prelude::*;

/// Lets a project use a private flavor. Only an admin may grant this.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct FlavorAccess {
    #[serde(flatten)]
    region: Region,
    /// The private flavor.
    #[schemars(transform = identity)]
    flavor_id: String,
    /// Id of the project.
    #[schemars(transform = identity)]
    tenant_id: String,
}

#[async_trait]
impl Resource for FlavorAccess {
    type Client = Client;
    type Model = Self;

    fn definition() -> Definition {
        definition("flavor access", "compute_flavor_access_v2", "compute/FlavorAccess")
            .imported_as(&["{flavor_id}/{tenant_id}"])
    }

    async fn list(client: &Client, call: &Call) -> Result<Listing> {
        let (api, kind) = (client.api(call, Service::Compute, None), &Flavor::KIND);
        listing::require_admin(api).await?;
        let private = Query::default().with("is_public", false);
        let flavors = api.all(kind, &private).await?;
        let mut listing = Listing::default();
        for (flavor, grants) in
            listing::children(api, kind, &flavors, "os-flavor-access", "flavor_access").await?
        {
            for project in grants.iter().map(|grant| text(&grant["tenant_id"])) {
                listing.add(format!("{}/{project}", text(&flavor["id"])), text(&flavor["name"]));
            }
        }
        Ok(listing)
    }

    async fn create(client: &Client, call: &Call, planned: Self) -> Result<Self> {
        let api = planned.region.api(client, call, Service::Compute);
        let id = format!("{}/{}", planned.flavor_id, planned.tenant_id);
        planned.act(api, "addTenantAccess").await.map_err(|error| may_exist_as(error, &id))?;
        call.created(id);
        Ok(Self { region: api.into(), ..planned })
    }

    async fn read(
        client: &Client,
        call: &Call,
        id: &str,
        prior: Option<&Self>,
    ) -> Result<Option<Self>> {
        let (flavor_id, tenant_id) = split_id(id, "FLAVOR/PROJECT")?;
        let api =
            client.api(call, Service::Compute, prior.and_then(|it| it.region.region.as_deref()));
        let reply = api.find(&format!("{}/os-flavor-access", Flavor::KIND.at(flavor_id)?)).await?;
        let is_listed = |reply: Json| {
            items(&reply["flavor_access"]).iter().any(|it| it["tenant_id"] == tenant_id)
        };
        Ok(reply.is_some_and(is_listed).then(|| Self {
            region: api.into(),
            flavor_id: flavor_id.to_owned(),
            tenant_id: tenant_id.to_owned(),
        }))
    }

    /// Every argument replaces the grant, and a create is a single request.
    async fn update(_: &Client, _: &Call, _: &str, prior: Self, _: Self) -> Result<Self> {
        Ok(prior)
    }

    async fn delete(client: &Client, call: &Call, _id: &str, prior: Self) -> Result<()> {
        let api = prior.region.api(client, call, Service::Compute);
        prior.act(api, "removeTenantAccess").await.unless_missing().map(drop)
    }
}

impl FlavorAccess {
    async fn act(&self, api: Api<'_>, action: &str) -> Result<Json> {
        let path = format!("{}/action", Flavor::KIND.at(&self.flavor_id)?);
        api.post(&path, &json!({ action: { "tenant": self.tenant_id } })).await
    }
}
