use crate::client::Api;
use crate::listing;
use crate::prelude::*;

const OBJECT_TYPES: &[&str] = &[
    "address_group",
    "address_scope",
    "bgpvpn",
    "network",
    "qos_policy",
    "security_group",
    "subnetpool",
];

/// Lets another project use a network or another Neutron object.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct RbacPolicy {
    #[serde(flatten)]
    region: Region,
    /// Whether the other project may use the object as its own, or as an external network.
    #[schemars(transform = replaces, transform = one_of(&["access_as_shared", "access_as_external"]))]
    action: String,
    /// Kind of object.
    #[schemars(transform = replaces, transform = one_of(OBJECT_TYPES))]
    object_type: String,
    /// Id of the object.
    #[schemars(transform = replaces)]
    object_id: String,
    /// Id of the other project. An admin may give `*` for all.
    target_tenant: String,
    /// Project that owns the policy.
    #[schemars(transform = output)]
    project_id: Option<String>,
}

#[async_trait]
impl Member for RbacPolicy {
    const KIND: Kind =
        Kind::new(Service::Network, "rbac_policy", "rbac_policies").under("rbac-policies");
    const KNOWN_BY: &[&str] = &["object_id", "action", "target_tenant"];

    fn definition() -> Definition {
        definition("RBAC policy", "networking_rbac_policy_v2", "networking/RbacPolicyV2")
    }

    async fn list(api: Api<'_>) -> Result<Listing> {
        let mut listing = Listing::default();
        for policy in listing::owned(api, &Self::KIND).await?.iter() {
            let [id, kind, action] = ["id", "object_type", "action"].map(|it| text(&policy[it]));
            match kind == "network" && policy["target_tenant"] == "*" {
                true => listing.skip(id, "its network's `shared` or `external` stands for it"),
                false => listing.add(id, format!("{kind} {action}")),
            }
        }
        Ok(listing)
    }
}
