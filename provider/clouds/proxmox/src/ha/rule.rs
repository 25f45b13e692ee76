use std::collections::BTreeSet;

use ironbridge_core::prelude::*;

use super::affinity::{self, NEGATIVE, POSITIVE};
use super::nodes::{self, RankedNodes, check_node_name};
use super::{comment, foresee, manager};
use crate::client::{ApiError, Client, Entry, Form, Lock};
use crate::guest_id::GuestId;
use crate::names::short_and_long;
use crate::section::{ConfigSection, check_section_name};

pub const NODE_AFFINITY: &str = "node-affinity";
const RESOURCE_AFFINITY: &str = "resource-affinity";

/// Keeps HA-managed guests on or off chosen nodes, together, or apart. Needs Proxmox VE 9.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct HaRule {
    /// Name of the rule.
    #[schemars(transform = identity, transform = check(check_section_name))]
    rule: String,
    /// Whether the rule ties guests to nodes or to each other.
    #[schemars(transform = replaces, transform = one_of(&[NODE_AFFINITY, RESOURCE_AFFINITY]))]
    r#type: String,
    /// Guests that the rule governs, such as `vm:100`. Each must be an HA resource already.
    #[schemars(length(min = 1))]
    resources: BTreeSet<GuestId>,
    /// For `node-affinity`: priority by node name. The highest wins, and null counts as 0. A
    /// negative rule takes no priorities.
    #[schemars(transform = at_least(1), transform = check_keys(check_node_name))]
    nodes: Option<RankedNodes>,
    /// For `node-affinity`: stops the guests rather than run them on a node that the rule excludes.
    #[serde(default)]
    strict: bool,
    /// For `resource-affinity`: `positive` keeps the guests together, `negative` apart. For
    /// `node-affinity`: `positive`, the default, keeps them on `nodes`, and `negative` off them,
    /// which needs Proxmox VE 9.3 or an updated 9.2.
    #[schemars(transform = one_of(&[POSITIVE, NEGATIVE]), transform = same_if(affinity::is_same))]
    affinity: Option<String>,
    /// A note for people.
    #[schemars(transform = check(comment::check_for_rule), transform = same_if(comment::same_on_rule))]
    comment: Option<String>,
    /// Keeps the rule without enforcing it.
    #[serde(default)]
    disable: bool,
}

impl ConfigSection for HaRule {
    const PATH: &str = "cluster/ha/rules";
    const LOCK: Lock = Lock::Ha;
    const KEY: &str = "rule";
    const SINCE: Option<u8> = Some(9);

    fn definition() -> Definition {
        // A renamed rule would contradict its old self: a guest may be in one node rule only.
        short_and_long("HA rule", "harule", "Harule").deletes_first().imported_as(&["{rule}"])
    }

    fn validate(config: &Value, problems: &mut Diagnostics) {
        let Some(kind) = config["type"].as_str() else { return };
        let (needed, foreign) = match kind {
            NODE_AFFINITY => ("nodes", &[][..]),
            _ => ("affinity", &["nodes", "strict"][..]),
        };
        if config[needed].is_null() {
            problems.refuse(needed, format!("must be set on a {kind} rule"));
        }
        for &name in foreign {
            if config[name].is_set() && config[name] != Value::Bool(false) {
                problems.refuse(name, format!("must not be set on a {kind} rule"));
            }
        }
        // Proxmox does not check a disabled rule, so an imported one may have priorities.
        let is_negative = config["affinity"].as_str() == Some(NEGATIVE);
        let has_priorities = config["nodes"].children().any(|it| it.as_i64() > Some(0));
        if kind == NODE_AFFINITY && is_negative && has_priorities && config["disable"].is_zero() {
            problems.refuse("nodes", "must have only null or 0 as priorities on a negative rule");
        }
    }

    fn note_plan(client: &Client, draft: &Draft) {
        foresee::note_renaming(client, draft);
    }

    async fn foresee(
        client: &Client,
        call: &Call,
        proposal: &Proposal<'_>,
        findings: &mut Diagnostics,
    ) -> Result<()> {
        foresee::look(client, call, proposal, findings).await
    }

    fn name(&self) -> &str {
        &self.rule
    }

    fn to_form(&self) -> Form {
        let resources: Vec<_> = self.resources.iter().map(|guest| guest.0.as_str()).collect();
        Form::default()
            .with("type", &self.r#type)
            .with("resources", resources.join(","))
            .with_some("nodes", self.nodes.as_ref().map(nodes::encode))
            .with_switch("strict", self.strict)
            .with_some("affinity", omit_default_affinity(&self.r#type, self.affinity.clone()))
            .with_some(
                "comment",
                comment::kept(self.comment.as_deref()).map(comment::encode_for_rule),
            )
            .with_switch("disable", self.disable)
    }

    async fn run_write<F: Future<Output = Result<()>> + Send>(
        &self,
        client: &Client,
        call: &Call,
        write: impl Fn() -> F + Send + Sync,
    ) -> Result<()> {
        if self.affinity.as_deref() != Some(NEGATIVE) {
            return write().await;
        }
        match manager::retry_until_active(client, call, &self.resources, write).await {
            Err(error) if error.is_rejection() && self.r#type == NODE_AFFINITY => {
                Err(affinity::explain_rejection(client, call, error).await)
            }
            result => result,
        }
    }

    fn from_entry(entry: &Entry) -> Result<Self> {
        let r#type = entry.required("type")?;
        Ok(Self {
            rule: entry.required("rule")?,
            resources: entry.list("resources").into_iter().map(GuestId).collect(),
            nodes: Some(nodes::decode(entry)?).filter(|nodes| !nodes.is_empty()),
            strict: entry.flag("strict").unwrap_or_default(),
            affinity: omit_default_affinity(&r#type, entry.text("affinity")),
            r#type,
            comment: entry.text("comment"),
            disable: entry.flag("disable").unwrap_or_default(),
        })
    }
}

/// Older versions reject `affinity` on a node rule, and newer ones report it even if it is not set.
fn omit_default_affinity(rule_type: &str, affinity: Option<String>) -> Option<String> {
    affinity.filter(|affinity| rule_type != NODE_AFFINITY || affinity != POSITIVE)
}
