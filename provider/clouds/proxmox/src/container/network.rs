//! A container's network cards. Proxmox keeps each one's addresses in the same option.

use ironbridge_core::prelude::*;

use super::initialization::IpConfig;
use super::model::Setting;
use crate::client::{Client, Entry};
use crate::guest::options::{Fields, Options, check_mac, numbers, read_each, requiring, same_mac};

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(transform = requiring(&["name"]))]
pub struct NetworkInterface {
    /// Name of the card inside the container, such as `eth0`.
    #[schemars(transform = pairing_key)]
    pub name: String,
    /// Bridge or VNet of the node to connect it to.
    bridge: String,
    /// Whether its link is up.
    pub enabled: bool,
    /// Sends its traffic through Proxmox's firewall.
    firewall: bool,
    /// Has the node set up its addresses, for images with no network tools. Needs Proxmox VE 9.1.
    host_managed: bool,
    /// Its MAC address. If not set, Proxmox picks one.
    #[schemars(transform = computed, transform = check(check_mac), transform = same_if(same_mac))]
    mac_address: Option<String>,
    /// Largest packet in bytes; 0 for that of the bridge.
    mtu: u32,
    /// Most traffic in MB/s; 0 for no limit.
    rate_limit: f64,
    /// VLAN to tag its traffic with; 0 for none.
    vlan_id: u32,
}

impl Default for NetworkInterface {
    fn default() -> Self {
        Self {
            name: String::new(),
            bridge: "vmbr0".to_owned(),
            enabled: true,
            firewall: false,
            host_managed: false,
            mac_address: None,
            mtu: 0,
            rate_limit: 0.0,
            vlan_id: 0,
        }
    }
}

impl NetworkInterface {
    pub fn read(config: &Entry) -> Result<Vec<Self>> {
        read_each(config, ("net", ""), |_, card| {
            Ok(Self {
                name: card.or_zero("name")?,
                bridge: card.or_zero("bridge")?,
                enabled: !card.or_zero::<bool>("link_down")?,
                firewall: card.or_zero("firewall")?,
                host_managed: card.or_zero("host-managed")?,
                mac_address: card.get("hwaddr")?,
                mtu: card.or_zero("mtu")?,
                rate_limit: card.or_zero("rate")?,
                vlan_id: card.or_zero("tag")?,
            })
        })
    }

    fn fields(&self, setting: Setting) -> Fields {
        // Left out, it would be switched on for an application image.
        let host_managed = Some(&self.host_managed).filter(|on| **on || setting.knows_host_managed);
        (Fields::new("").with("name", &self.name).with("bridge", &self.bridge))
            .with("hwaddr", &self.mac_address.clone().unwrap_or_default().to_uppercase())
            .with_some("host-managed", host_managed)
            .nonzero("link_down", &!self.enabled)
            .nonzero("firewall", &self.firewall)
            .nonzero("mtu", &self.mtu)
            .nonzero("rate", &self.rate_limit)
            .nonzero("tag", &self.vlan_id)
    }
}

pub fn write(
    cards: &[NetworkInterface],
    addresses: &[IpConfig],
    setting: Setting,
    options: &mut Options,
) {
    let addressed = |(at, card)| addresses.get(at).unwrap_or(&IpConfig::NONE).added_to(card);
    let cards: Vec<_> = match options.decides(cards.is_empty()) {
        true => cards.iter().map(|card| card.fields(setting)).collect(),
        // A clone keeps its source's cards, but not their addresses.
        false => numbers(setting.current, "net").iter().map(|_| Fields::new("")).collect(),
    };
    options.set_devices("net", cards.into_iter().enumerate().map(addressed));
}

/// Whether the cluster runs Proxmox VE 9.1 or later.
pub async fn knows_host_managed(client: &Client, call: &Call) -> Result<bool> {
    Ok(client.get_release(call).await? >= [9, 1])
}
