use crate::collection::take;
use crate::prelude::*;

/// A group of servers that the scheduler keeps together or apart. A server joins it with the
/// `group` scheduler hint.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ServerGroup {
    #[serde(flatten)]
    region: Region,
    /// Name of the group. It need not be unique.
    #[schemars(transform = replaces)]
    name: String,
    /// One of `affinity`, `anti-affinity`, `soft-affinity` and `soft-anti-affinity`.
    #[serde(default)]
    #[schemars(transform = replaces, length(max = 1))]
    policies: Vec<String>,
    /// Refines the `anti-affinity` policy.
    #[schemars(transform = computed, transform = replaces)]
    rules: Option<Rules>,
    /// Ids of the servers in it.
    #[serde(default)]
    #[schemars(transform = output)]
    members: Vec<String>,
    #[serde(flatten)]
    value_specs: ValueSpecs,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Rules {
    /// How many members may share a host. The default is one.
    #[schemars(transform = replaces, range(min = 1))]
    max_server_per_host: Option<u32>,
}

impl Member for ServerGroup {
    const KIND: Kind =
        Kind::new(Service::Compute, "server_group", "server_groups").under("os-server-groups");
    const MICROVERSION: Option<&str> = Some("2.64");

    fn definition() -> Definition {
        definition("server group", "compute_servergroup_v2", "compute/ServerGroup")
    }

    fn adjust_request(&self, body: &mut Json, _prior: Option<&Self>) -> Result<()> {
        if let Some(policies) = take(body, "policies") {
            body["policy"] = policies[0].clone();
        }
        Ok(())
    }

    fn adjust_reply(group: &mut Json, _known: Option<&Self>) {
        group["policies"] = json!([group["policy"]]);
    }
}
