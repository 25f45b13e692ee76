//! The data sources that find VMs.

use ironbridge_core::prelude::*;
use regex_lite::Regex;

use crate::client::{Client, Entry, Form, node_path};
use crate::guest::{Guest, Kind, tags};

/// Looks up one VM by its node and number.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct VmLookup {
    /// Node that has the VM.
    node_name: String,
    /// Number of the VM.
    vm_id: u32,
    /// Name of the VM.
    #[serde(default)]
    #[schemars(transform = output)]
    name: String,
    /// Labels of the VM, in order.
    #[serde(default)]
    #[schemars(transform = output)]
    tags: Vec<String>,
    /// `running` or `stopped`. Leave it unset: it only reports.
    status: Option<String>,
    /// Whether the VM is a template. Leave it unset: it only reports.
    template: Option<bool>,
}

impl VmLookup {
    fn from_status(node: &str, status: &Entry) -> Result<Self> {
        Ok(Self {
            node_name: node.to_owned(),
            vm_id: status.number("vmid")?.unwrap_or_default(),
            name: status.text("name").unwrap_or_default(),
            tags: tags::decode(status),
            status: status.text("status"),
            template: Some(status.flag("template").unwrap_or_default()),
        })
    }
}

#[async_trait]
impl DataSource for VmLookup {
    type Client = Client;

    fn definition() -> Definition {
        let token = "proxmoxve:index/getVmLegacy:getVmLegacy";
        Definition::new("VM", "proxmox_virtual_environment_vm", token).legacy()
    }

    async fn read(self, client: &Client, call: &Call) -> Result<Self> {
        let guest = Guest::new(client, Kind::Vm, &self.node_name, self.vm_id);
        Self::from_status(&self.node_name, &guest.get(call, "status/current").await?)
    }

    fn id(&self) -> String {
        self.vm_id.to_string()
    }
}

/// Lists VMs and templates, by node and then by number.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct VmList {
    /// Lists only the VMs of this node.
    node_name: Option<String>,
    /// Lists only the VMs that have all of these tags.
    #[serde(default)]
    tags: Vec<String>,
    /// Lists only the VMs that pass all of these filters.
    #[serde(default)]
    filter: Vec<Filter>,
    /// The VMs that were found.
    #[serde(default)]
    #[schemars(transform = output)]
    vms: Vec<VmLookup>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Filter {
    /// What to look at.
    #[schemars(transform = one_of(&["name", "node_name", "status", "template"]))]
    name: String,
    /// A VM passes if it has any of these values.
    values: Vec<String>,
    /// Takes the values as regular expressions, which may match any part.
    #[serde(default)]
    regex: bool,
}

impl Filter {
    fn keep_passing(&self, vms: &mut Vec<VmLookup>) -> Result<()> {
        let compile = |value: &String| {
            let exact = format!("^{}$", regex_lite::escape(value));
            Regex::new(if self.regex { value } else { &exact }).map_err(|error| {
                Error::new(format!("{value:?} is no regular expression: {error}.")).at("filter")
            })
        };
        let patterns: Vec<_> = self.values.iter().map(compile).collect::<Result<_>>()?;
        vms.retain(|vm| {
            let text = match self.name.as_str() {
                "name" => vm.name.clone(),
                "node_name" => vm.node_name.clone(),
                "status" => vm.status.clone().unwrap_or_default(),
                _ => vm.template.unwrap_or_default().to_string(),
            };
            patterns.iter().any(|pattern| pattern.is_match(&text))
        });
        Ok(())
    }
}

#[async_trait]
impl DataSource for VmList {
    type Client = Client;

    fn definition() -> Definition {
        let token = "proxmoxve:index/getVmsLegacy:getVmsLegacy";
        Definition::new("list of VMs", "proxmox_virtual_environment_vms", token).legacy()
    }

    async fn read(mut self, client: &Client, call: &Call) -> Result<Self> {
        // The cluster's list would be one request, but it lags behind a VM that was just made.
        let nodes = match &self.node_name {
            Some(node) => vec![node.clone()],
            None => online_nodes(client, call).await?,
        };
        for node in nodes {
            let path = node_path(&node, "qemu")?;
            for status in client.get::<Vec<Entry>>(call, &path, &Form::default()).await? {
                self.vms.push(VmLookup::from_status(&node, &status)?);
            }
        }
        let wanted =
            Vec::from_iter(self.tags.iter().map(|tag| tag.trim()).filter(|it| !it.is_empty()));
        let has =
            |vm: &VmLookup, tag: &str| vm.tags.iter().any(|own| own.eq_ignore_ascii_case(tag));
        self.vms.retain(|vm| wanted.iter().all(|tag| has(vm, tag)));
        self.filter.iter().try_for_each(|filter| filter.keep_passing(&mut self.vms))?;
        self.vms.sort_by_key(|vm| (vm.node_name.clone(), vm.vm_id));
        Ok(self)
    }

    fn id(&self) -> String {
        "vms".to_owned()
    }
}

async fn online_nodes(client: &Client, call: &Call) -> Result<Vec<String>> {
    let mut online = Vec::new();
    for node in client.get::<Vec<Entry>>(call, "nodes", &Form::default()).await? {
        let name = node.required("node")?;
        match node.text("status").as_deref() {
            Some("offline") => {
                call.warn(format!("Node {name} is offline"), "Its VMs are not listed.")
            }
            _ => online.push(name),
        }
    }
    Ok(online)
}
