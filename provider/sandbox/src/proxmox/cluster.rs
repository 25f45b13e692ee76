//! Everything that the simulated cluster holds, and what it starts with.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::ensure;
use http::Method;
use serde::{Deserialize, Serialize};
use serde_json::json;

pub use super::guest::{Guest, GuestKind};
use super::{
    Version,
    access::Access,
    error::{Result, fail},
    firewall::Firewalls,
    ha::Ha,
    network::Networks,
    route::{Context, Outcome, Route},
    schema::Params,
    section::SectionFile,
    volumes::Storages,
};

const FIRST_SPARE_VM: u32 = 1000;
/// Far beyond any real cluster, and short of exhausting memory.
const MAX_SPARE_VMS: u32 = 1_000_000;

#[derive(Serialize, Deserialize)]
pub struct Cluster {
    pub nodes: BTreeSet<String>,
    pub guests: BTreeMap<u32, Guest>,
    pub storages: Storages,
    /// Guests name their pool themselves.
    pub pools: BTreeMap<String, Pool>,
    /// The pool of each member id that no guest has. A guest created with that id joins the pool.
    #[serde(default)]
    pub absent_pool_members: BTreeMap<u32, String>,
    pub ha: Ha,
    #[serde(default)]
    pub firewalls: Firewalls,
    #[serde(default)]
    pub networks: Networks,
    #[serde(default)]
    pub pci_mappings: SectionFile,
    #[serde(default)]
    pub access: Access,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Pool {
    pub comment: Option<String>,
    pub storages: BTreeSet<String>,
}

impl Default for Cluster {
    fn default() -> Cluster {
        let vms = (100..=105).map(|id| (id, Guest::new(GuestKind::Vm, "pve1")));
        let containers = (200..=201).map(|id| (id, Guest::new(GuestKind::Container, "pve1")));
        Cluster {
            nodes: ["pve1", "pve2", "pve3"].map(String::from).into(),
            guests: vms.chain(containers).collect(),
            storages: Storages::default(),
            pools: BTreeMap::new(),
            absent_pool_members: BTreeMap::new(),
            ha: Ha::default(),
            firewalls: Firewalls::default(),
            networks: Networks::default(),
            pci_mappings: SectionFile::default(),
            access: Access::default(),
        }
    }
}

impl Cluster {
    /// Adds those of the first `count` spare VMs that saved data does not hold already.
    pub fn add_spare_vms(&mut self, count: u32) -> anyhow::Result<()> {
        ensure!(
            count <= MAX_SPARE_VMS,
            "the sandbox simulates at most {MAX_SPARE_VMS} more guests"
        );
        for id in FIRST_SPARE_VM..FIRST_SPARE_VM + count {
            self.guests.entry(id).or_insert(Guest::new(GuestKind::Vm, "pve1"));
        }
        Ok(())
    }

    /// Forgets a guest, and all that Proxmox drops with one.
    pub fn remove_guest(&mut self, id: u32) {
        self.guests.remove(&id);
        self.firewalls.remove_guest(id);
        self.access.forget_path(&format!("/vms/{id}"));
    }

    /// The pool that the guest id is a member of, whether or not the guest exists.
    pub fn get_pool_of(&self, id: u32) -> Option<&str> {
        let pool = self.guests.get(&id).and_then(|guest| guest.pool.as_ref());
        pool.or(self.absent_pool_members.get(&id)).map(String::as_str)
    }

    pub fn set_pool_of(&mut self, id: u32, pool: Option<String>) {
        self.absent_pool_members.remove(&id);
        match self.guests.get_mut(&id) {
            Some(guest) => guest.pool = pool,
            None => self.absent_pool_members.extend(pool.map(|pool| (id, pool))),
        }
    }

    /// Puts a new guest in `pool`, or else in the pool that already lists its id.
    pub fn assign_initial_pool(&mut self, id: u32, pool: Option<&str>) {
        self.set_pool_of(id, pool.or(self.get_pool_of(id)).map(str::to_owned));
    }

    pub fn check_pool(&self, pool: Option<&str>) -> Result<()> {
        match pool {
            Some(pool) if !self.pools.contains_key(pool) => fail!("pool '{pool}' does not exist"),
            _ => Ok(()),
        }
    }

    /// Proxmox compares ids as text, so `0100` is not guest 100.
    pub fn guest(&self, id: &str) -> Option<&Guest> {
        self.guests.get(&id.parse().ok().filter(|number: &u32| number.to_string() == id)?)
    }
}

pub fn routes() -> Vec<Route> {
    vec![Route::new(Method::GET, "/version", version)]
}

fn version(context: &Context, _: Params) -> Result<Outcome> {
    let (release, version) = match context.version {
        Version::V8 => ("8.4", "8.4.0"),
        Version::V9_2 => ("9.2", "9.2.3"),
        Version::V9_3 => ("9.3", "9.3.1"),
    };
    Ok(Outcome::Data(
        json!({ "release": release, "version": version, "repoid": "0000000000000000" }),
    ))
}
