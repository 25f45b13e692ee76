//! The firewall files of the cluster, of nodes and of guests. No packet is filtered.
//!
//! As in Proxmox, a guest's file is found by the guest's id alone, whether or not there is such a
//! guest on that node.

mod addresses;
mod aliases;
mod groups;
mod ipsets;
mod names;
mod options;
mod ports;
mod rule;
mod rules;

use std::collections::BTreeMap;

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    Version,
    cluster::Cluster,
    error::{Error, Result, fail},
    guest::{node_param, path_params},
    route::{Outcome, Route},
    schema::{Param, Params},
    task::FileLock,
};

/// The path `leaf` in the cluster's firewall, a VM's and a container's.
macro_rules! in_each_scope {
    ($leaf:literal) => {
        [
            concat!("/cluster/firewall/", $leaf),
            concat!("/nodes/{node}/qemu/{vmid}/firewall/", $leaf),
            concat!("/nodes/{node}/lxc/{vmid}/firewall/", $leaf),
        ]
    };
}
use in_each_scope;

#[derive(Default, Serialize, Deserialize)]
pub struct Firewalls {
    cluster: File,
    nodes: BTreeMap<String, File>,
    guests: BTreeMap<u32, File>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct File {
    options: Params,
    /// By name in lower case.
    aliases: BTreeMap<String, Params>,
    ipsets: BTreeMap<String, List>,
    groups: BTreeMap<String, List>,
    rules: Vec<Params>,
}

/// An IP set or a security group.
#[derive(Clone, Default, Serialize, Deserialize)]
struct List {
    comment: Option<String>,
    members: Vec<Params>,
}

#[derive(Clone)]
enum Scope {
    Cluster,
    Node(String),
    Guest(u32),
}

impl Scope {
    /// Takes the parameters that say whose firewall a request is about.
    fn of(params: &mut Params) -> Scope {
        let (guest, node) = (params.number("vmid"), params.take("node"));
        params.0.remove("vmid");
        match guest {
            Some(id) => Scope::Guest(id as u32),
            None if node.is_empty() => Scope::Cluster,
            None => Scope::Node(node),
        }
    }

    /// Changes a copy of the file under its lock, and keeps that if all goes well. `change` also
    /// gets the cluster's file.
    fn write(
        self,
        change: impl FnOnce(&mut File, &File) -> Result<()> + Send + 'static,
    ) -> Result<Outcome> {
        let lock = match &self {
            Scope::Cluster => None,
            Scope::Node(node) => Some(format!("firewall-host-{node}")),
            Scope::Guest(id) => Some(format!("firewall-vm-{id}")),
        };
        let change = move |cluster: &mut Cluster| {
            let all = &mut cluster.firewalls;
            let mut file = all.file(&self);
            change(&mut file, &all.cluster)?;
            match self {
                Scope::Cluster => all.cluster = file,
                Scope::Node(node) => drop(all.nodes.insert(node, file)),
                Scope::Guest(id) => drop(all.guests.insert(id, file)),
            }
            Ok(())
        };
        Ok(match lock {
            None => under_cluster_lock(change),
            // These are cluster locks too. Here their waiters queue, and do not sleep.
            Some(name) => {
                let (lock, change) = (FileLock::at(name), Box::new(change));
                Outcome::WriteOn { node: String::new(), lock, change }
            }
        })
    }
}

fn under_cluster_lock(change: impl FnOnce(&mut Cluster) -> Result<()> + Send + 'static) -> Outcome {
    Outcome::Write { lock: "firewall-cluster", failure: "", change: Box::new(change) }
}

impl Firewalls {
    fn file(&self, scope: &Scope) -> File {
        let file = match scope {
            Scope::Cluster => Some(&self.cluster),
            Scope::Node(node) => self.nodes.get(node),
            Scope::Guest(id) => self.guests.get(id),
        };
        file.cloned().unwrap_or_default()
    }

    pub fn remove_guest(&mut self, id: u32) {
        self.guests.remove(&id);
    }

    pub fn clone_guest(&mut self, source: u32, new: u32) {
        self.guests.insert(new, self.file(&Scope::Guest(source)));
    }
}

pub fn routes(version: Version) -> Vec<Route> {
    let all = [
        options::routes(),
        rules::routes(),
        groups::routes(),
        aliases::routes(version),
        ipsets::routes(),
    ];
    let in_scope = |route: Route| match route.path {
        path if path.contains("{vmid}") => route.takes(path_params()),
        path if path.contains("{node}") => route.takes([node_param()]),
        _ => route,
    };
    all.into_iter().flatten().map(in_scope).collect()
}

fn name_param(name: &'static str, longest: usize) -> Param {
    Param::string(name).pattern(r"[A-Za-z][A-Za-z0-9\-\_]+").min_length(2).max_length(longest)
}

fn digest_param() -> Param {
    Param::string("digest").max_length(64)
}

fn digest_of(contents: &impl Serialize) -> String {
    hex::encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, json!(contents).to_string().as_bytes()))
}

fn check_digest(contents: &impl Serialize, sent: &str) -> Result<()> {
    if !sent.is_empty() && sent != digest_of(contents) {
        fail!("detected modified configuration - file changed by other user? Try again.");
    }
    Ok(())
}

/// A list as the API returns it: each entry has the digest of the whole.
fn with_digest(entries: &[impl Serialize]) -> Vec<Value> {
    let digest = digest_of(&entries);
    let mut described = Vec::from_iter(entries.iter().map(|entry| json!(entry)));
    described.iter_mut().for_each(|entry| entry["digest"] = digest.as_str().into());
    described
}

/// Takes the comment, and returns what is left of it once the file has been written and read.
fn take_comment(params: &mut Params) -> Result<Option<String>> {
    let comment = params.take("comment");
    if comment.trim().contains('\n') {
        return Err(Error::not_simulated("A line break in a comment, which corrupts the file,"));
    }
    Ok(Some(comment.trim().to_owned()).filter(|text| !matches!(text.as_str(), "" | "0")))
}

/// Stores an entry's comment as the file would.
fn settle_comment(params: &mut Params) -> Result<()> {
    take_comment(params).map(|kept| kept.into_iter().for_each(|text| params.set("comment", text)))
}

/// The names and comments of IP sets or groups, with the name under `key`.
fn headings(lists: &BTreeMap<String, List>, key: &str) -> Vec<Params> {
    let heading = |(name, list): (&String, &List)| {
        let mut heading = Params::default();
        heading.set(key, name);
        list.comment.iter().for_each(|comment| heading.set("comment", comment));
        heading
    };
    lists.iter().map(heading).collect()
}

/// Creates an IP set or group or, given `rename`, changes the name and comment of one.
fn put_heading(
    lists: &mut BTreeMap<String, List>,
    (key, noun): (&str, &str),
    mut params: Params,
) -> Result<()> {
    let (name, old) = (params.take(key), params.take("rename"));
    let refusal = |complaint: String| Error::parameter(key, format!("{noun} {complaint}"));
    if name != old && lists.contains_key(&name) {
        let exists = if old.is_empty() { "already exists" } else { "does already exist" };
        return Err(refusal(format!("'{name}' {exists}")));
    }
    let mut list = List::default();
    if !old.is_empty() {
        check_digest(&headings(lists, key), &params.take("digest"))?;
        list = lists.remove(&old).ok_or_else(|| refusal(format!("'{old}' does not exist")))?;
    }
    if params.text("comment").is_some() {
        list.comment = take_comment(&mut params)?;
    }
    // The file's parser does this, so a name with capitals is never found again.
    lists.insert(name.to_lowercase(), list);
    Ok(())
}
