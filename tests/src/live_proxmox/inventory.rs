//! Lists and deletes the objects within a target's guest ids and name prefix.
//!
//! Listing uses the API directly, so that it also finds what the provider has lost track of.

use std::fmt;

use anyhow::{Context, Result, ensure};
use reqwest::Method;
use serde_json::Value as Json;

use super::Target;
use crate::{Direct, Served, block_on, items, wait_for};

/// A list's path, the field that names an entry, the resource type, and its import id's prefix.
type Collection = (&'static str, &'static str, &'static str, &'static str);

const HA_RULES: Collection = ("cluster/ha/rules", "rule", "proxmox_harule", "");
const HA_GROUPS: Collection = ("cluster/ha/groups", "group", "proxmox_hagroup", "");
/// In the order of deletion.
const COLLECTIONS: [Collection; 8] = [
    ("pools", "poolid", "proxmox_virtual_environment_pool", ""),
    ("access/users", "userid", "proxmox_virtual_environment_user", ""),
    ("access/groups", "groupid", "proxmox_virtual_environment_group", ""),
    ("access/roles", "roleid", "proxmox_virtual_environment_role", ""),
    ("cluster/mapping/pci", "id", "proxmox_hardware_mapping_pci", ""),
    (
        "cluster/firewall/groups",
        "group",
        "proxmox_virtual_environment_cluster_firewall_security_group",
        "",
    ),
    ("cluster/firewall/ipset", "name", "proxmox_virtual_environment_firewall_ipset", "cluster/"),
    ("cluster/firewall/aliases", "name", "proxmox_virtual_environment_firewall_alias", "cluster/"),
];

pub struct Cluster {
    /// Those that are online, sorted.
    pub node_names: Vec<String>,
    /// The major and minor version.
    pub release: (u32, u32),
}

#[derive(Debug, PartialEq)]
pub struct Object {
    type_name: &'static str,
    import_id: String,
    /// The API path of a guest.
    guest_path: Option<String>,
}

impl fmt::Display for Object {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.type_name, self.import_id)
    }
}

pub struct Inventory<'a> {
    target: &'a Target,
    client: reqwest::Client,
    pub cluster: Cluster,
}

impl<'a> Inventory<'a> {
    pub fn connect(target: &'a Target) -> Result<Self> {
        let client = reqwest::Client::builder().no_proxy().pool_max_idle_per_host(0);
        let client = client.tls_danger_accept_invalid_certs(target.is_insecure).build()?;
        let cluster = Cluster { node_names: Vec::new(), release: (0, 0) };
        let mut inventory = Self { target, client, cluster };
        let (version, nodes) = (inventory.get("version")?, inventory.get("nodes")?);
        let online = items(&nodes).iter().filter(|node| node["status"] == "online");
        inventory.cluster.node_names = online.map(|node| get_text(node, "node")).collect();
        inventory.cluster.node_names.sort();
        let release = get_text(&version, "release");
        let (major, minor) = release.split_once('.').context("`release` has no minor version")?;
        inventory.cluster.release = (major.parse()?, minor.parse()?);
        Ok(inventory)
    }

    /// In the order of deletion.
    pub fn list_objects(&self) -> Result<Vec<Object>> {
        let (rules, groups) = if self.cluster.release >= (9, 0) {
            (self.list_named(HA_RULES)?, Vec::new())
        } else {
            (Vec::new(), self.list_named(HA_GROUPS)?)
        };
        let mut objects = rules;
        for entry in items(&self.get("cluster/ha/resources")?) {
            let sid = get_text(entry, "sid");
            if sid.split_once(':').is_some_and(|(_, id)| self.is_in_id_range(id)) {
                objects.push(Object {
                    type_name: "proxmox_haresource",
                    import_id: sid,
                    guest_path: None,
                });
            }
        }
        objects.extend(groups);
        objects.extend(self.list_guests()?);
        objects.extend(self.list_files()?);
        for collection in COLLECTIONS {
            objects.extend(self.list_named(collection)?);
        }
        Ok(objects)
    }

    /// Returns the objects that it has deleted.
    pub fn delete_objects(&self) -> Result<Vec<Object>> {
        let objects = self.list_objects()?;
        let world = self.target.create_world();
        let delete_object = |object: &Object| {
            if let Some(path) = &object.guest_path {
                self.unprotect_and_stop(path)?;
            }
            let Served::Resource(resource) = Served::resource(world.cloud, object.type_name) else {
                unreachable!("`Served::resource` returns a resource")
            };
            let direct = Direct::new(&world);
            direct.delete(resource, &direct.import(resource, &object.import_id)?)
        };
        let errors = Vec::from_iter(objects.iter().filter_map(|it| delete_object(it).err()));
        let remaining = if objects.is_empty() { Vec::new() } else { self.list_objects()? };
        ensure!(remaining.is_empty(), "cannot delete {remaining:?}: {errors:?}");
        Ok(objects)
    }

    fn unprotect_and_stop(&self, path: &str) -> Result<()> {
        self.send(Method::PUT, &format!("{path}/config"), &[("protection", "0")])?;
        let is_running = || Ok(self.get(&format!("{path}/status/current"))?["status"] == "running");
        if is_running()? {
            self.send(Method::POST, &format!("{path}/status/stop"), &[])?;
            let get_result =
                || is_running().map(|is_running| (!is_running).then_some(())).transpose();
            return wait_for(get_result).with_context(|| format!("{path} does not stop"))?;
        }
        Ok(())
    }

    fn list_named(&self, (path, field, type_name, id_prefix): Collection) -> Result<Vec<Object>> {
        let mut names =
            Vec::from_iter(items(&self.get(path)?).iter().map(|it| get_text(it, field)));
        names.retain(|name| name.starts_with(&self.target.name_prefix));
        // A nested pool goes before its parent.
        names.sort_by(|left, right| right.cmp(left));
        let create_object =
            |name| Object { type_name, import_id: format!("{id_prefix}{name}"), guest_path: None };
        Ok(names.into_iter().map(create_object).collect())
    }

    /// Asks each node, because `cluster/resources` lags by some seconds.
    fn list_guests(&self) -> Result<Vec<Object>> {
        let mut guests = Vec::new();
        for node in &self.cluster.node_names {
            for (kind, type_name) in [
                ("qemu", "proxmox_virtual_environment_vm"),
                ("lxc", "proxmox_virtual_environment_container"),
            ] {
                for entry in items(&self.get(&format!("nodes/{node}/{kind}"))?) {
                    let id = get_text(entry, "vmid");
                    if self.is_in_id_range(&id) {
                        let guest_path = Some(format!("nodes/{node}/{kind}/{id}"));
                        let object =
                            Object { type_name, import_id: format!("{node}/{id}"), guest_path };
                        guests.push((get_text(entry, "template") == "1", object));
                    }
                }
            }
        }
        // A linked clone goes before its template.
        guests.sort_by_key(|(is_template, _)| *is_template);
        Ok(guests.into_iter().map(|(_, object)| object).collect())
    }

    fn list_files(&self) -> Result<Vec<Object>> {
        let mut files = Vec::new();
        for (role, storage) in &self.target.storages {
            let node_count = if *role == "shared" { 1 } else { usize::MAX };
            for node in self.cluster.node_names.iter().take(node_count) {
                for entry in items(&self.get(&format!("nodes/{node}/storage/{storage}/content"))?) {
                    let volume_id = get_text(entry, "volid");
                    let file_name = volume_id.rsplit_once('/').map_or("", |(_, name)| name);
                    if file_name.starts_with(&self.target.name_prefix) {
                        let (type_name, import_id) =
                            ("proxmox_virtual_environment_file", format!("{node}/{volume_id}"));
                        files.push(Object { type_name, import_id, guest_path: None });
                    }
                }
            }
        }
        Ok(files)
    }

    fn is_in_id_range(&self, id: &str) -> bool {
        id.parse().is_ok_and(|id: u32| self.target.guest_ids.contains(&id))
    }

    fn get(&self, path: &str) -> Result<Json> {
        self.send(Method::GET, path, &[])
    }

    fn send(&self, method: Method, path: &str, form: &[(&str, &str)]) -> Result<Json> {
        let url = format!("{}/api2/json/{path}", self.target.endpoint);
        let request = self.client.request(method.clone(), url);
        let request =
            request.header("Authorization", format!("PVEAPIToken={}", self.target.api_token));
        let request = if method == Method::GET { request } else { request.form(form) };
        let response = block_on(async {
            let response = request.send().await?;
            anyhow::Ok((response.status(), response.text().await?))
        });
        let (status, body) = response.with_context(|| format!("{method} {path}"))?;
        ensure!(status.is_success(), "{method} {path} returned {status}: {body}");
        Ok(serde_json::from_str::<Json>(&body)?["data"].take())
    }
}

/// Proxmox returns some numbers as strings.
fn get_text(entry: &Json, field: &str) -> String {
    entry[field].as_str().map_or_else(|| entry[field].to_string(), str::to_owned)
}
