//! Privilege checks on guests, and on the pools, bridges and volumes that their options refer to.

use super::{Caller, forbidden};
use crate::proxmox::{
    Version,
    error::{Result, fail},
    properties::Properties,
    volumes::VolumeId,
};

const BRIDGES: &str = "/sdn/zones/localnetwork";

impl Caller<'_> {
    /// Requires one of `privileges` on the guest `id`, or on the `pool` that it is created in.
    pub fn require_on_guest(self, id: u32, pool: Option<&str>, privileges: &str) -> Result<()> {
        match pool {
            Some(pool) if self.require(&format!("/pool/{pool}"), privileges).is_ok() => Ok(()),
            _ => self.require(&format!("/vms/{id}"), privileges),
        }
    }

    /// Requires that `pool` exists, which Proxmox reports as a permission error.
    pub fn require_existing_pool(self, pool: Option<&str>) -> Result<()> {
        self.cluster.check_pool(pool).map_err(|error| forbidden(&error.text()))
    }

    /// Requires the right to create the guest `id`, in `pool` if given.
    pub fn require_guest_creation(self, id: u32, pool: Option<&str>) -> Result<()> {
        self.require_existing_pool(pool)?;
        self.require_on_guest(id, pool, "VM.Allocate").map_err(|_| forbidden(""))
    }

    /// Requires the right to allocate volumes on `storage`.
    pub fn require_space(self, storage: &str) -> Result<()> {
        self.require(&format!("/storage/{storage}"), "Datastore.AllocateSpace")
    }

    /// Requires `SDN.Use` on each VLAN of the network device `card`, or else on its bridge.
    pub fn require_bridge(self, card: &str) -> Result<()> {
        let card = Properties::parse("", card);
        let Some(bridge) = card.get("bridge") else { return Ok(()) };
        let mut vlans = Vec::from_iter(card.get("tag").and_then(|tag| tag.parse::<u16>().ok()));
        if let Some(trunks) = card.get("trunks") {
            // From 9.3, untagged traffic on a trunk counts as VLAN 1.
            if vlans.is_empty() && self.version >= Version::V9_3 {
                vlans.push(1);
            }
            for range in trunks.split(';') {
                let (first, last) = range.split_once('-').unwrap_or((range, range));
                if let (Ok(first), Ok(last)) = (first.parse::<u16>(), last.parse()) {
                    vlans.extend(first..=last);
                }
            }
        }
        if vlans.is_empty() {
            return self.require(&format!("{BRIDGES}/{bridge}"), "SDN.Use");
        }
        vlans
            .iter()
            .try_for_each(|vlan| self.require(&format!("{BRIDGES}/{bridge}/{vlan}"), "SDN.Use"))
    }

    /// Whether the caller may use or audit `bridge` or one of its VLANs.
    pub fn can_see_bridge(self, bridge: &str) -> bool {
        let path = format!("{BRIDGES}/{bridge}");
        let granted_paths = self.cluster.access.acl.iter().map(|grant| &grant.path);
        let vlan_paths = granted_paths.filter(|granted| super::is_within(granted, &path));
        vlan_paths.chain([&path]).any(|path| self.require(path, "SDN.Audit|SDN.Use").is_ok())
    }

    /// Requires access to `volume` for the guest `guest_id`. Only root may pass a path as `volume`.
    pub fn require_volume(self, guest_id: Option<u32>, volume: &str) -> Result<()> {
        let Some(id) = VolumeId::parse(volume) else {
            if !self.is_root() {
                fail!("Only root can pass arbitrary filesystem paths.");
            }
            return Ok(());
        };
        self.cluster.storages.get(id.storage)?;
        let path = format!("/storage/{}", id.storage);
        if self.require(&path, "Datastore.Allocate").is_ok() {
            return Ok(());
        }
        match (id.content, id.owner) {
            ("iso" | "vztmpl" | "import", _) => {
                self.require(&path, "Datastore.AllocateSpace|Datastore.Audit")
            }
            (_, Some(_)) if id.owner == guest_id => Ok(()),
            ("backup", Some(owner)) => {
                self.require_space(id.storage)?;
                self.require_on_guest(owner, None, "VM.Backup")
            }
            ("images", Some(owner)) => {
                self.require(&path, "Datastore.Audit")?;
                self.require_on_guest(owner, None, "VM.Config.Disk")
            }
            ("snippets", _) if self.version >= Version::V9_3 => {
                fail!("cannot access snippet '{volume}' for non-snippet use case")
            }
            _ => fail!("missing privileges to access {volume}"),
        }
    }
}
