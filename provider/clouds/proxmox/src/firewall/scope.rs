//! Whose firewall something is in.

use ironbridge_core::prelude::*;

use crate::client::{ApiError, Client, Lock, node_path};
use crate::guest::{IdStatus, get_id_status};

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Scope {
    /// The node of the guest. Without it and a guest, this is in the cluster's firewall.
    pub node_name: Option<String>,
    /// The VM whose firewall this is in.
    #[schemars(range(min = 100), transform = replaces)]
    #[schemars(transform = required_with(&["node_name"]))]
    #[schemars(transform = conflicts_with(&["container_id"]))]
    pub vm_id: Option<u32>,
    /// The container whose firewall this is in.
    #[schemars(range(min = 100), transform = replaces)]
    #[schemars(transform = required_with(&["node_name"]))]
    pub container_id: Option<u32>,
}

impl Scope {
    /// The path of `leaf`, such as `rules`.
    pub fn path(&self, leaf: &str) -> Result<String> {
        let Some(node) = &self.node_name else { return Ok(format!("cluster/firewall/{leaf}")) };
        let guest = match (self.vm_id, self.container_id) {
            (Some(id), _) => format!("qemu/{id}/"),
            (_, Some(id)) => format!("lxc/{id}/"),
            _ => String::new(),
        };
        node_path(node, &format!("{guest}firewall/{leaf}"))
    }

    pub fn guest(&self) -> Option<u32> {
        self.vm_id.or(self.container_id)
    }

    /// Turns a failed read into `None` if the firewall's guest does not exist. A login that is
    /// confined to a pool gets 403 for such a guest.
    pub async fn ignore_missing_guest<T>(
        &self,
        client: &Client,
        call: &Call,
        result: Result<T>,
    ) -> Result<Option<T>> {
        match (result, self.guest()) {
            (Err(error), Some(id)) if error.is_forbidden() || error.is_rejection() => {
                match get_id_status(client, call, id).await {
                    Ok(IdStatus::Free | IdStatus::Forbidden) => Ok(None),
                    _ => Err(error),
                }
            }
            (result, _) => result.map(Some),
        }
    }

    pub fn lock(&self) -> Lock {
        Lock::Firewall(match (self.guest(), &self.node_name) {
            (Some(id), _) => format!("guest {id}"),
            (_, Some(node)) => format!("node {node}"),
            _ => "the cluster".to_owned(),
        })
    }

    /// Upstream's id for something that a firewall has one of: a word, and a hash of its path.
    pub fn hashed_id(&self, word: &str, leaf: &str) -> Result<String> {
        Ok(format!("{word}-{}", crc32fast::hash(self.path(leaf)?.as_bytes())))
    }

    /// How an import id starts.
    pub fn import_prefix(&self) -> String {
        match (&self.node_name, self.vm_id, self.container_id) {
            (None, ..) => "cluster".to_owned(),
            (Some(node), Some(id), _) => format!("vm/{node}/{id}"),
            (Some(node), _, Some(id)) => format!("container/{node}/{id}"),
            (Some(node), ..) => format!("node/{node}"),
        }
    }

    /// Reads an [`Scope::import_prefix`].
    pub fn parse(prefix: &str) -> Option<Self> {
        let on = |node: &str| Self { node_name: Some(node.to_owned()), ..Self::default() };
        match Vec::from_iter(prefix.split('/'))[..] {
            ["cluster"] => Some(Self::default()),
            ["node", node] => Some(on(node)),
            ["vm", node, id] => Some(Self { vm_id: Some(id.parse().ok()?), ..on(node) }),
            ["container", node, id] => {
                Some(Self { container_id: Some(id.parse().ok()?), ..on(node) })
            }
            _ => None,
        }
    }

    /// For an import, which is read as `PREFIX/ID`: the scope in front of the id.
    pub fn of_import(import_id: &str) -> Option<Self> {
        Self::parse(import_id.rsplit_once('/')?.0)
    }

    /// A guest takes its firewall along to another node. A node's own stays behind.
    pub fn plan(draft: &mut Draft) {
        let is_of_guest = ["vm_id", "container_id"].iter().any(|id| !draft.prior[*id].is_zero());
        draft.replace_on_change("node_name", !is_of_guest);
    }

    /// For what only the cluster and guests have.
    pub fn refuse_node_alone(config: &Value, problems: &mut Diagnostics) {
        let is_given = |name: &str| super::text::is_given(&config[name]);
        if config["node_name"].is_set()
            && is_given("node_name")
            && !is_given("vm_id")
            && !is_given("container_id")
        {
            let reason = "needs `vm_id` or `container_id`: a node's firewall holds only rules";
            problems.refuse("node_name", reason);
        }
    }
}

/// What state keeps of `PREFIX/ID`.
pub fn last_segment(import_id: &str) -> &str {
    import_id.rsplit('/').next().unwrap_or_default()
}

pub fn bad_import_id(given: &str, definition: &Definition) -> Error {
    let forms = definition.import_forms.join(" or ");
    Error::new(format!("The import id must be {forms}, not {given:?}."))
}
