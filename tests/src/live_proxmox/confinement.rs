//! Rewrites a scenario so that it writes only within a target's guest ids and name prefix.
//!
//! An error is the reason why a scenario, or one of its changes, cannot be confined.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail, ensure};
use ironbridge_core::Value;
use serde_json::json;

use super::Target;
use super::inventory::Cluster;
use super::target::IDS_PER_ROLE;
use crate::config::{at, patch_at, patched};
use crate::harness::scenario::Scenario;
use crate::harness::transition::{Transition, transitions};
use crate::{Declaration, Served};

const VM: &str = "proxmox_virtual_environment_vm";
const CONTAINER: &str = "proxmox_virtual_environment_container";
const DOWNLOAD: &str = "proxmox_download_file";
const GUEST_ATTRIBUTES: [&str; 3] = ["vm_id", "container_id", "resource_id"];
/// A test VM has no operating system, so it ignores a shutdown and is stopped after this many seconds.
const SHUTDOWN_TIMEOUT: i64 = 5;

/// What confines the objects of a type.
enum Scope {
    /// It is a guest, and gets an id in the range.
    Guest,
    /// Whichever of these attributes is set gets the name prefix.
    Name(&'static [&'static str]),
    /// It is part of a guest.
    GuestPart,
    /// One of these attributes refers to another object of the scenario.
    Parent(&'static [&'static str]),
    /// A data source that reads an object of the scenario.
    ReadOnly,
}

/// `None` for a type that changes the settings of a node or of the cluster.
fn get_scope(served: Served) -> Option<Scope> {
    let address =
        served.address().replace("proxmox_virtual_environment_", "").replace("proxmox_", "");
    Some(match address.as_str() {
        "vm" | "container" => Scope::Guest,
        "haresource" | "firewall_options" | "firewall_rules" => Scope::GuestPart,
        "harule" => Scope::Name(&["rule"]),
        "hagroup" => Scope::Name(&["group"]),
        "role" => Scope::Name(&["role_id"]),
        "group" => Scope::Name(&["group_id"]),
        "user" => Scope::Name(&["user_id"]),
        "pool" => Scope::Name(&["pool_id"]),
        "firewall_alias"
        | "firewall_ipset"
        | "cluster_firewall_security_group"
        | "hardware_mapping_pci" => Scope::Name(&["name"]),
        "download_file" => Scope::Name(&["file_name"]),
        "file" => Scope::Name(&["source_raw.file_name", "source_file.file_name"]),
        "user_token" | "acl" => Scope::Parent(&["user_id", "group_id", "token_id"]),
        "pool_membership" => Scope::Parent(&["pool_id"]),
        "data.haresource" | "data.file" | "data.vm" | "data.vms" => Scope::ReadOnly,
        _ => return None,
    })
}

pub fn confine_scenario(
    target: &Target,
    cluster: &Cluster,
    original: &Scenario,
) -> Result<(Scenario, Vec<Transition>)> {
    match original.case.back_end.name {
        "proxmox_8" => ensure!(cluster.release < (9, 0), "it needs Proxmox VE 8"),
        // Only root can give a guest the devices and paths of a node, which no id range confines.
        "as_root" | "by_password" => bail!("it needs root"),
        name => ensure!(["sandbox", "no_gateway"].contains(&name), "it needs the sandbox"),
    }
    let mut rewriter = Rewriter {
        target,
        cluster,
        fixture_guests: BTreeSet::new(),
        skipped_needs: BTreeMap::new(),
    };
    let mut scenario = original.clone();
    scenario.needs.retain_mut(|need| match rewriter.rewrite_config(need.served, &need.config) {
        Ok(config) => {
            need.config = config;
            true
        }
        Err(reason) => {
            rewriter.skipped_needs.insert(need.name.clone(), reason.to_string());
            false
        }
    });
    let served = scenario.subject.served;
    scenario.subject.config = rewriter.rewrite_config(served, &original.subject.config)?;
    if let Some(result) = &scenario.case.result {
        let mut result = rewriter.rewrite_value("", result)?;
        rewriter.rewrite_guest_references(&mut result);
        scenario.case.result = Some(result);
    }
    scenario.import_id = rewriter.rewrite_import_id(&scenario.import_id)?;
    let mut confined = Vec::new();
    for transition in if served.is_resource() { transitions(original) } else { Vec::new() } {
        let from = rewriter.rewrite_config(served, &transition.from);
        match (from, rewriter.rewrite_config(served, &transition.to)) {
            (Ok(from), Ok(to)) if from != to => {
                confined.push(Transition { from, to, ..transition })
            }
            _ => {}
        }
    }
    scenario.needs.splice(0..0, rewriter.declare_fixture_guests()?);
    Ok((scenario, confined))
}

struct Rewriter<'a> {
    target: &'a Target,
    cluster: &'a Cluster,
    /// The guests that the sandbox would provide: the id of each, and whether it is a container.
    fixture_guests: BTreeSet<(u32, bool)>,
    /// The reason for each dependency that cannot be confined. Only what refers to it is skipped.
    skipped_needs: BTreeMap<String, String>,
}

impl Rewriter<'_> {
    fn rewrite_config(&mut self, served: Served, config: &Value) -> Result<Value> {
        let (address, schema) = (served.address(), served.info().schema());
        let scope = get_scope(served).context("it is not confined to a guest id or a name")?;
        if address == "proxmox_harule" {
            let is_off_nodes = config["nodes"].is_set() && config["affinity"].is_set();
            let (major, minor) = if is_off_nodes { (9, 3) } else { (9, 0) };
            ensure!(self.cluster.release >= (major, minor), "it needs Proxmox VE {major}.{minor}");
        }
        ensure!(self.target.has_ssh || !needs_ssh(config), "it needs SSH");
        let mut config = self.rewrite_value("", config)?;
        if address == DOWNLOAD {
            self.rewrite_download(&mut config)?;
        }
        match scope {
            Scope::Guest => self.rewrite_guest(served, &mut config),
            Scope::Name(paths) => {
                let get_name = |path| Some((path, at(&config, path).as_str()?.to_owned()));
                let (path, name) =
                    paths.iter().copied().find_map(get_name).context("it has no name")?;
                if !is_reference(&name.as_str().into()) {
                    let name = format!("{}{name}", self.target.name_prefix);
                    config = patched(schema, &config, &patch_at(path, name.into()));
                }
            }
            Scope::GuestPart => ensure!(
                GUEST_ATTRIBUTES.iter().any(|name| config[*name].is_set()),
                "it changes the settings of a node or of the cluster"
            ),
            Scope::Parent(names) => {
                ensure!(names.iter().any(|name| is_reference(&config[*name])), "it has no parent");
            }
            Scope::ReadOnly => {}
        }
        if !matches!(scope, Scope::Guest) {
            self.rewrite_guest_references(&mut config);
        }
        Ok(config)
    }

    /// Replaces the sandbox's nodes and storages, and rejects what would use other shared resources.
    fn rewrite_value(&self, attribute_name: &str, value: &Value) -> Result<Value> {
        let text = match value {
            Value::List(items) => {
                return items.iter().map(|item| self.rewrite_value(attribute_name, item)).collect();
            }
            Value::Map(entries) => {
                let rewrite_entry = |(key, item): (&String, _)| {
                    Ok((self.get_node_name(key)?, self.rewrite_value(key, item)?))
                };
                return entries.iter().map(rewrite_entry).collect();
            }
            Value::String(text) if is_reference(value) => {
                let (need_name, _) = text[2..].split_once('.').unwrap_or_default();
                return match self.skipped_needs.get(need_name) {
                    Some(reason) => bail!("{reason}"),
                    None => Ok(value.clone()),
                };
            }
            Value::String(text) => text.as_str(),
            _ => return Ok(value.clone()),
        };
        match (attribute_name, text) {
            ("datastore_id" | "storage_id" | "volume", _) => {
                let storage = self.target.storages.get(text);
                Ok(storage
                    .with_context(|| format!("no storage is set for {text:?}"))?
                    .as_str()
                    .into())
            }
            ("bridge", bridge) if bridge != "vmbr0" => bail!("it uses the bridge {bridge}"),
            ("mapping", _) => bail!("it uses a device mapping"),
            ("group", "east" | "west") => bail!("it uses the sandbox's HA groups"),
            _ => Ok(self.get_node_name(text)?.into()),
        }
    }

    /// The cluster's node for the sandbox's `pve1` to `pve3`. Any other text is returned unchanged.
    fn get_node_name(&self, text: &str) -> Result<String> {
        let Some(index) = ["pve1", "pve2", "pve3"].iter().position(|name| *name == text) else {
            return Ok(text.to_owned());
        };
        self.cluster
            .node_names
            .get(index)
            .cloned()
            .with_context(|| format!("it needs {} nodes", index + 1))
    }

    fn rewrite_import_id(&self, import_id: &Value) -> Result<Value> {
        let segments = import_id.as_str().unwrap_or_default().split('/');
        let segments: Result<Vec<_>> =
            segments.map(|segment| self.get_node_name(segment)).collect();
        Ok(segments?.join("/").into())
    }

    fn rewrite_guest(&self, served: Served, config: &mut Value) {
        if let Some(id) = config["vm_id"].as_i64() {
            config.insert("vm_id", i64::from(self.get_guest_id(id, 1)));
        }
        if served.address() == VM {
            let mut patch = json!({ "timeout_shutdown_vm": SHUTDOWN_TIMEOUT });
            if at(config, "agent.enabled").as_bool() == Some(true) {
                patch["agent"] = json!({ "enabled": false });
            }
            *config = patched(served.info().schema(), config, &patch.into());
        }
    }

    fn rewrite_guest_references(&mut self, config: &mut Value) {
        for name in GUEST_ATTRIBUTES {
            let sid = config[name].as_str().and_then(|sid| sid.split_once(':'));
            let Some(id) = sid.and_then(|(_, id)| id.parse().ok()).or(config[name].as_i64()) else {
                continue;
            };
            let is_container = name == "container_id" || sid.is_some_and(|(kind, _)| kind == "ct");
            // A VM and a container of one scenario may not share an id.
            let id = self.get_guest_id(if is_container { id + 5 } else { id }, 0);
            self.fixture_guests.insert((id, is_container));
            let value: Value =
                sid.map_or(i64::from(id).into(), |(kind, _)| format!("{kind}:{id}").into());
            config.insert(name, value);
        }
    }

    fn get_guest_id(&self, sandbox_id: i64, role_index: u32) -> u32 {
        self.target.guest_ids.start() + role_index * IDS_PER_ROLE + sandbox_id as u32 % IDS_PER_ROLE
    }

    fn rewrite_download(&self, config: &mut Value) -> Result<()> {
        ensure!(!config["checksum"].is_set(), "its checksum is that of a simulated file");
        if !config["file_name"].is_set() {
            let url = config["url"].as_str().unwrap_or_default();
            let file_name = url.rsplit('/').next().and_then(|name| name.split('?').next());
            config.insert("file_name", file_name.unwrap_or_default().to_owned());
        }
        let (url, variable) = match config["content_type"].as_str() {
            Some("vztmpl") => (&self.target.template_url, "IRONBRIDGE_PROXMOX_TEMPLATE_URL"),
            _ => (&self.target.image_url, "IRONBRIDGE_PROXMOX_IMAGE_URL"),
        };
        config.insert("url", url.as_deref().with_context(|| format!("{variable} is not set"))?);
        Ok(())
    }

    fn declare_fixture_guests(&mut self) -> Result<Vec<Declaration>> {
        let get_served = |type_name| Served::resource(&ironbridge_proxmox::CLOUD, type_name);
        let (node_name, mut declarations) = (self.get_node_name("pve1")?, Vec::new());
        if self.fixture_guests.iter().any(|(_, is_container)| *is_container) {
            let config = json!({
                "node_name": "pve1", "datastore_id": "local", "content_type": "vztmpl",
                "file_name": "fixture.tar.zst",
            });
            let config = self.rewrite_config(get_served(DOWNLOAD), &config.into())?;
            declarations.push(Declaration::new("fixture_template", get_served(DOWNLOAD), &config));
        }
        for &(id, is_container) in &self.fixture_guests {
            let mut config = json!({ "node_name": node_name, "vm_id": id, "started": false });
            if is_container {
                config["unprivileged"] = true.into();
                config["operating_system"] =
                    json!({ "template_file_id": "${fixture_template.id}" });
                config["disk"] = json!({ "datastore_id": self.target.storages["local"] });
            } else {
                config["stop_on_destroy"] = true.into();
            }
            let served = get_served(if is_container { CONTAINER } else { VM });
            declarations.push(Declaration::new(format!("fixture_{id}"), served, &config.into()));
        }
        Ok(declarations)
    }
}

fn needs_ssh(config: &Value) -> bool {
    config["content_type"].as_str() == Some("snippets")
        || ["disk.file_id", "idmap"].iter().any(|path| at(config, path).is_set())
}

fn is_reference(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.starts_with("${"))
}
