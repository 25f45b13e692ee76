use super::PORTS;
use super::rewrite::rewrite;
use crate::client::{Api, Client, Refusal};
use crate::prelude::*;

/// Puts security groups on a port that is managed elsewhere.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct PortGroups {
    #[serde(flatten)]
    region: Region,
    /// The port.
    #[schemars(transform = identity)]
    port_id: String,
    /// The groups that it must have.
    security_group_ids: BTreeSet<String>,
    /// Removes all other groups from the port, and on destroy leaves it with none.
    #[schemars(transform = default_to(false), transform = not_read_back)]
    enforce: Option<bool>,
    /// The groups that it has, whoever added them.
    #[serde(default)]
    #[schemars(transform = output)]
    all_security_group_ids: BTreeSet<String>,
}

#[async_trait]
impl Resource for PortGroups {
    type Client = Client;
    type Model = Self;

    fn definition() -> Definition {
        definition(
            "security groups of port",
            "networking_port_secgroup_associate_v2",
            "networking/PortSecGroupAssociate",
        )
        .imported_as(&["{port_id}"])
    }

    async fn list(_client: &Client, _call: &Call) -> Result<Listing> {
        Ok(Listing::skipping("ports' groups", "each port or server names its own"))
    }

    fn plan(_client: Option<&Client>, draft: &mut Draft) -> Result<()> {
        if draft.changes("security_group_ids") || draft.changes("enforce") {
            draft.set("all_security_group_ids", Value::Unknown);
        }
        Ok(())
    }

    async fn create(client: &Client, call: &Call, planned: Self) -> Result<Self> {
        let made = planned.write(client, call, &BTreeSet::new()).await;
        if made.as_ref().err().is_none_or(Error::is_uncertain) {
            call.created(&planned.port_id);
        }
        made
    }

    async fn read(
        client: &Client,
        call: &Call,
        id: &str,
        prior: Option<&Self>,
    ) -> Result<Option<Self>> {
        let imported = Self { port_id: id.to_owned(), ..Self::default() };
        let known = prior.unwrap_or(&imported);
        let api = known.region.api(client, call, Service::Network);
        Ok(api.read(&PORTS, id).await?.map(|port| known.seen(api, &port)))
    }

    async fn update(
        client: &Client,
        call: &Call,
        _id: &str,
        prior: Self,
        planned: Self,
    ) -> Result<Self> {
        planned.write(client, call, &prior.security_group_ids).await
    }

    async fn delete(client: &Client, call: &Call, _id: &str, prior: Self) -> Result<()> {
        let none = Self { security_group_ids: BTreeSet::new(), ..prior.clone() };
        none.write(client, call, &prior.security_group_ids).await.unless_missing().map(drop)
    }
}

impl PortGroups {
    /// `before` are the groups that were ours until now.
    async fn write(&self, client: &Client, call: &Call, before: &BTreeSet<String>) -> Result<Self> {
        let edit = |port: &Json| {
            let current = groups_of(port);
            let wanted = match self.enforce {
                Some(true) => self.security_group_ids.clone(),
                _ => &(&current - before) | &self.security_group_ids,
            };
            Ok((wanted != current).then(|| json!({ "security_groups": wanted })))
        };
        let api = self.region.api(client, call, Service::Network);
        Ok(self.seen(api, &rewrite(api, &PORTS, &self.port_id, edit).await?))
    }

    fn seen(&self, api: Api, port: &Json) -> Self {
        let all = groups_of(port);
        let ours =
            if self.enforce == Some(true) { all.clone() } else { &all & &self.security_group_ids };
        Self {
            region: api.into(),
            security_group_ids: ours,
            all_security_group_ids: all,
            ..self.clone()
        }
    }
}

fn groups_of(port: &Json) -> BTreeSet<String> {
    BTreeSet::deserialize(&port["security_groups"]).unwrap_or_default()
}
