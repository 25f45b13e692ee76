use std::time::Duration;

use super::SECURITY_GROUPS;
use super::security_rule::SecurityRule;
use crate::client::{Api, id_of};
use crate::collection::take;
use crate::listing;
use crate::prelude::*;

/// Neutron gives each project one of this name, and lets no other have it.
pub const DEFAULT_GROUP: &str = "default";
pub const DELETE_TIMEOUT: Timeouts =
    Timeouts { create: None, read: None, update: None, delete: Some(Duration::from_mins(10)) };

/// A set of firewall rules for ports. The rules are resources of their own.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct SecurityGroup {
    #[serde(flatten)]
    region: Region,
    /// Name of the group. It need not be unique.
    name: String,
    /// What the group is for.
    #[schemars(transform = computed)]
    description: Option<String>,
    /// Project that owns it. Only an admin may name another than the login's.
    #[schemars(transform = computed, transform = replaces)]
    tenant_id: Option<String>,
    /// Removes the rules that Neutron gives a new group, which allow all outgoing traffic.
    #[schemars(transform = replaces, transform = not_read_back)]
    delete_default_rules: Option<bool>,
    /// Whether replies to allowed traffic are allowed too.
    #[schemars(transform = computed)]
    stateful: Option<bool>,
    #[serde(flatten)]
    tags: Tags,
}

#[async_trait]
impl Member for SecurityGroup {
    const KIND: Kind = SECURITY_GROUPS;

    fn definition() -> Definition {
        definition("security group", "networking_secgroup_v2", "networking/SecGroup")
            .spelled_out(&["stateful"])
            .unwritten(|state| listing::unwritten(state, &[], &["stateful"]))
            .referred_to(&[
                Reference {
                    attribute: "id",
                    held_by: &[
                        "security_group_id",
                        "remote_group_id",
                        "security_group_ids",
                        "object_id",
                    ],
                },
                Reference { attribute: "name", held_by: &["security_groups"] },
            ])
            .timeouts(DELETE_TIMEOUT)
    }

    async fn list(api: Api<'_>) -> Result<Listing> {
        let groups = listing::owned(api, &SECURITY_GROUPS).await?;
        let is_default = |group: &Json| group["name"] == DEFAULT_GROUP;
        Ok(listing::sort_out(groups.iter(), |it| is_default(it).then_some("Neutron owns it")))
    }

    fn adjust_request(&self, body: &mut Json, _prior: Option<&Self>) -> Result<()> {
        take(body, "delete_default_rules");
        Ok(())
    }

    async fn finish(&self, api: Api<'_>, group: Json, prior: Option<&Self>) -> Result<Json> {
        let is_new = prior.is_none() || api.call.is_unfinished();
        if is_new && self.delete_default_rules == Some(true) {
            for rule in items(&group["security_group_rules"]).iter() {
                api.delete(&SecurityRule::KIND.at(id_of(rule)?)?).await?;
            }
        }
        Ok(group)
    }
}
