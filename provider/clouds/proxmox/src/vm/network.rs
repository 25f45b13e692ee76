//! Network cards. Their place in the list is their number.

use ironbridge_core::prelude::*;

use super::options::{Fields, Options, check_mac, numbers, parse_vm_card, same_mac};
use super::{Vm, checks};
use crate::client::Entry;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(transform = same_if(|ours, theirs| is_disabled(ours) && is_disabled(theirs)))]
pub struct NetworkDevice {
    /// Bridge or SDN network that the card is plugged into.
    bridge: String,
    /// Model of the card.
    #[schemars(transform = one_of(&["e1000", "e1000e", "rtl8139", "virtio", "vmxnet3"]))]
    model: String,
    /// Address of the card. If not set, Proxmox picks one, which then stays.
    #[schemars(transform = computed, transform = check(check_mac), transform = same_if(same_mac))]
    pub mac_address: Option<String>,
    /// VLAN that the card's untagged traffic is put in; 0 for none.
    #[schemars(range(max = 4094))]
    vlan_id: u32,
    /// VLANs that the guest may tag itself, such as `10;20-29`.
    #[schemars(transform = check(checks::ranges))]
    trunks: String,
    /// Passes the card's traffic through the VM's firewall.
    firewall: bool,
    /// Unplugs the card's cable.
    disconnected: bool,
    /// MTU that a `virtio` card announces; 1 for that of the bridge, 0 for Proxmox's default.
    #[schemars(range(max = 65_520))]
    mtu: u32,
    /// Number of packet queues of a `virtio` card; 0 for one.
    #[schemars(range(max = 64))]
    queues: u32,
    /// Most megabytes per second that the card may pass; 0 for no limit.
    #[schemars(range(min = 0))]
    rate_limit: f64,
    /// Without it, the VM has no card of this number.
    #[schemars(transform = deprecated("Remove the block instead of disabling it."))]
    pub enabled: bool,
}

impl Default for NetworkDevice {
    fn default() -> Self {
        Self {
            bridge: "vmbr0".to_owned(),
            model: "virtio".to_owned(),
            mac_address: None,
            vlan_id: 0,
            trunks: String::new(),
            firewall: false,
            disconnected: false,
            mtu: 0,
            queues: 0,
            rate_limit: 0.0,
            enabled: true,
        }
    }
}

impl NetworkDevice {
    /// A card that is missing before a later one reads as disabled.
    pub fn read(config: &Entry) -> Result<Vec<Self>> {
        let count = numbers(config, "net").last().map_or(0, |last| last + 1);
        let read = |number| {
            let Some(card) = config.text(&format!("net{number}")).as_deref().map(parse_vm_card)
            else {
                return Ok(Self { enabled: false, ..Self::default() });
            };
            Ok(Self {
                bridge: card.or_zero("bridge")?,
                model: card.or_zero("model")?,
                mac_address: card.get("macaddr")?,
                vlan_id: card.or_zero("tag")?,
                trunks: card.or_zero("trunks")?,
                firewall: card.or_zero("firewall")?,
                disconnected: card.or_zero("link_down")?,
                mtu: card.or_zero("mtu")?,
                queues: card.or_zero("queues")?,
                rate_limit: card.or_zero("rate")?,
                enabled: true,
            })
        };
        (0..count).map(read).collect()
    }

    fn fields(&self) -> Fields {
        Fields::new("model")
            .with("model", &self.model)
            .with_some("macaddr", self.mac_address.as_ref().map(|mac| mac.to_uppercase()).as_ref())
            .with("bridge", &self.bridge)
            .nonzero("tag", &self.vlan_id)
            .with("trunks", &self.trunks)
            .with("firewall", &self.firewall)
            .nonzero("link_down", &self.disconnected)
            .nonzero("mtu", &self.mtu)
            .nonzero("queues", &self.queues)
            .nonzero("rate", &self.rate_limit)
    }
}

pub fn write(vm: &Vm, options: &mut Options) {
    let Some(cards) = &vm.network_device else { return };
    options.clear_family("net");
    for (number, card) in cards.iter().enumerate() {
        options.set_fields(&format!("net{number}"), card.enabled.then(|| card.fields()));
    }
}

pub fn is_disabled(card: &Value) -> bool {
    card["enabled"] == Value::Bool(false)
}
