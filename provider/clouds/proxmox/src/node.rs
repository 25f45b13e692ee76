//! Look-ups of the cluster's nodes.

use ironbridge_core::prelude::*;

use crate::client::{Client, Entry, Form, node_path};

/// Lists the nodes by name. Each list has one item for each node, in the order of `names`.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Nodes {
    /// Names of the nodes.
    #[serde(default)]
    #[schemars(transform = output)]
    names: Vec<String>,
    /// Whether each is up and part of the cluster.
    #[serde(default)]
    #[schemars(transform = output)]
    online: Vec<bool>,
    /// Logical processors of each.
    #[serde(default)]
    #[schemars(transform = output)]
    cpu_count: Vec<u32>,
    /// Share of each one's processors in use, from 0 to 1.
    #[serde(default)]
    #[schemars(transform = output)]
    cpu_utilization: Vec<f64>,
    /// Bytes of memory that each has in all, whether in use or not.
    #[serde(default)]
    #[schemars(transform = output)]
    memory_available: Vec<u64>,
    /// Bytes of memory in use on each.
    #[serde(default)]
    #[schemars(transform = output)]
    memory_used: Vec<u64>,
    /// SHA-256 fingerprint of each one's TLS certificate.
    #[serde(default)]
    #[schemars(transform = output)]
    ssl_fingerprints: Vec<String>,
    /// Level of each one's subscription; empty for none.
    #[serde(default)]
    #[schemars(transform = output)]
    support_levels: Vec<String>,
    /// Seconds since each was booted.
    #[serde(default)]
    #[schemars(transform = output)]
    uptime: Vec<u64>,
}

#[async_trait]
impl DataSource for Nodes {
    type Client = Client;

    fn definition() -> Definition {
        let name = "proxmox_virtual_environment_nodes";
        Definition::new("nodes", name, "proxmoxve:index/getNodesLegacy:getNodesLegacy").legacy()
    }

    async fn read(self, client: &Client, call: &Call) -> Result<Self> {
        let mut nodes: Vec<Entry> = client.get(call, "nodes", &Form::default()).await?;
        nodes.sort_by_key(|node| node.text("node"));
        let texts = |key| Vec::from_iter(nodes.iter().map(|it| it.text(key).unwrap_or_default()));
        let numbers = |key| Vec::from_iter(nodes.iter().map(|it| it.parsed(key).unwrap_or(0)));
        Ok(Self {
            names: texts("node"),
            online: texts("status").iter().map(|status| status == "online").collect(),
            cpu_count: nodes.iter().map(|node| node.parsed("maxcpu").unwrap_or(1)).collect(),
            cpu_utilization: nodes.iter().map(load).collect(),
            memory_available: numbers("maxmem"),
            memory_used: numbers("mem"),
            ssl_fingerprints: texts("ssl_fingerprint"),
            support_levels: texts("level"),
            uptime: numbers("uptime"),
        })
    }

    fn id(&self) -> String {
        "nodes".to_owned()
    }
}

/// Reports one node's processors and memory.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Node {
    /// Name of the node.
    node_name: String,
    /// Its physical cores.
    #[schemars(transform = output)]
    cpu_cores: Option<u32>,
    /// Its logical processors.
    #[schemars(transform = output)]
    cpu_count: Option<u32>,
    /// Its processor sockets.
    #[schemars(transform = output)]
    cpu_sockets: Option<u32>,
    /// Name of its processor.
    #[schemars(transform = output)]
    cpu_model: Option<String>,
    /// Share of its processors in use, from 0 to 1.
    #[schemars(transform = output)]
    cpu_utilization: Option<f64>,
    /// Bytes of memory that are free.
    #[schemars(transform = output)]
    memory_available: Option<u64>,
    /// Bytes of memory in all.
    #[schemars(transform = output)]
    memory_total: Option<u64>,
    /// Bytes of memory in use.
    #[schemars(transform = output)]
    memory_used: Option<u64>,
    /// Seconds since it was booted.
    #[schemars(transform = output)]
    uptime: Option<u64>,
}

#[derive(Deserialize)]
struct Status {
    #[serde(default)]
    cpuinfo: Entry,
    #[serde(default)]
    memory: Entry,
    #[serde(flatten)]
    rest: Entry,
}

#[async_trait]
impl DataSource for Node {
    type Client = Client;

    fn definition() -> Definition {
        let name = "proxmox_virtual_environment_node";
        Definition::new("node", name, "proxmoxve:index/getNodeLegacy:getNodeLegacy").legacy()
    }

    async fn read(self, client: &Client, call: &Call) -> Result<Self> {
        let path = node_path(&self.node_name, "status")?;
        let Status { cpuinfo, memory, rest } = client.get(call, &path, &Form::default()).await?;
        let count = |key| cpuinfo.parsed(key).or(Some(1));
        Ok(Self {
            cpu_cores: count("cores"),
            cpu_count: count("cpus"),
            cpu_sockets: count("sockets"),
            cpu_model: cpuinfo.text("model"),
            cpu_utilization: Some(load(&rest)),
            memory_available: memory.parsed("free"),
            memory_total: memory.parsed("total"),
            memory_used: memory.parsed("used"),
            uptime: rest.parsed("uptime"),
            ..self
        })
    }

    fn id(&self) -> String {
        self.node_name.clone()
    }
}

/// To whole percents.
fn load(node: &Entry) -> f64 {
    (node.parsed::<f64>("cpu").unwrap_or_default() * 100.0).round() / 100.0
}
