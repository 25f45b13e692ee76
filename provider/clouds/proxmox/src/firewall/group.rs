use ironbridge_core::Path;
use ironbridge_core::prelude::*;

use super::named::Item;
use super::rule::Rule;
use super::rules::RuleList;
use super::scope::Scope;
use super::text::{check_lower_case_name, kept, one_line_comment};
use crate::client::{Client, Entry, Form};

/// A named list of rules, which the rules of the cluster, nodes and guests can apply.
///
/// While the list is being changed, each packet is treated as either the old or the new list would.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct SecurityGroup {
    /// Name of the group. A change renames it, also in the rules that apply it.
    #[schemars(length(max = 18), transform = check(check_lower_case_name))]
    name: String,
    /// A note for people, on one line.
    #[serde(default)]
    #[schemars(transform = one_line_comment)]
    comment: String,
    /// The rules in order. Proxmox allows no `security_group` or `iface` in them.
    #[serde(default)]
    rule: Vec<Rule>,
    /// Has no effect, and draws a warning: a group belongs to the whole cluster.
    #[schemars(transform = local)]
    node_name: Option<String>,
    /// Has no effect. To apply the group to a VM, name it in that VM's rules.
    #[schemars(transform = local)]
    vm_id: Option<u32>,
    /// Has no effect. To apply the group to a container, name it in that container's rules.
    #[schemars(transform = local)]
    container_id: Option<u32>,
}

#[async_trait]
impl Item for SecurityGroup {
    const FOLDER: &str = "groups";
    const KEY: &str = "group";
    const IS_SCOPED: bool = false;

    fn definition() -> Definition {
        let pulumi = "cluster/firewall/security/groupLegacy:GroupLegacy";
        super::definition("security group", "cluster_firewall_security_group", pulumi)
            .imported_as(&["{name}"])
            .referred_to(&[Reference { attribute: "name", held_by: &["security_group"] }])
    }

    fn validate(config: &Value, problems: &mut Diagnostics) {
        Rule::validate_all(config, problems);
        for name in ["node_name", "vm_id", "container_id"] {
            if config[name].is_set() && !config[name].is_zero() {
                problems.warn(
                    Path::from(name),
                    format!("A security group ignores {name}"),
                    "It belongs to the cluster. To apply it, name it as a rule's `security_group`.",
                );
            }
        }
    }

    fn scope(&self) -> Scope {
        Scope::default()
    }

    fn name(&self) -> &str {
        &self.name
    }

    fn heading(&self) -> Form {
        Form::default().with("comment", kept(&self.comment))
    }

    fn from_heading(_: Scope, entry: &Entry) -> Result<Self> {
        let comment = entry.text("comment").unwrap_or_default();
        Ok(Self { name: entry.required("group")?, comment, ..Self::default() })
    }

    async fn read_members(&mut self, client: &Client, call: &Call, path: String) -> Result<()> {
        self.rule = RuleList::of_group(client, path).read(call).await?;
        Ok(())
    }

    async fn write_members(&mut self, client: &Client, call: &Call, path: String) -> Result<()> {
        self.rule = RuleList::of_group(client, path).set(call, &self.rule).await?;
        Ok(())
    }

    /// Proxmox deletes only an empty group.
    async fn before_deleting(client: &Client, call: &Call, path: String) -> Result<Form> {
        RuleList::of_group(client, path).set(call, &[]).await.map(|_| Form::default())
    }
}
