//! The guest agent, and the addresses that it reports.

use std::net::IpAddr;
use std::time::Duration;

use ironbridge_core::prelude::*;

use super::Vm;
use super::options::{Fields, Options};
use crate::client::{ApiError, Entry, SLOWEST_POLL};
use crate::guest::Guest;
use crate::properties::Properties;

/// A working agent answers within milliseconds. Proxmox gives a silent one three seconds.
const PATIENCE_OF_A_REFRESH: Duration = Duration::from_secs(2);

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Agent {
    /// Says that the guest runs the agent. Proxmox then shuts it down through the agent.
    pub enabled: bool,
    /// Trims the guest's file systems after a disk has been moved or migrated.
    trim: bool,
    /// Kind of serial port that the agent talks through.
    #[schemars(transform = one_of(&["isa", "virtio"]))]
    r#type: String,
    /// How long to wait for an address after starting the VM, such as `5m`. A plan never waits.
    #[schemars(transform = local, transform = check(check_duration))]
    timeout: String,
    /// Which addresses to wait for. If not set, any but a loopback or link-local one will do.
    #[schemars(transform = local)]
    wait_for_ip: Option<WaitForIp>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct WaitForIp {
    /// Waits for an IPv4 address.
    #[schemars(transform = local)]
    ipv4: bool,
    /// Waits for an IPv6 address.
    #[schemars(transform = local)]
    ipv6: bool,
    /// Never asks the agent, and leaves the VM's addresses empty.
    #[schemars(transform = local)]
    disabled: bool,
}

impl Default for Agent {
    fn default() -> Self {
        let (r#type, timeout) = ("virtio".to_owned(), "15m".to_owned());
        Self { enabled: false, trim: false, r#type, timeout, wait_for_ip: None }
    }
}

impl Agent {
    pub fn read(config: &Entry) -> Result<Self> {
        let agent = config.properties("agent", "enabled").unwrap_or(Properties::new("enabled"));
        Ok(Self {
            enabled: agent.or_zero("enabled")?,
            trim: agent.or_zero("fstrim_cloned_disks")?,
            r#type: agent.get("type")?.unwrap_or(Self::default().r#type),
            ..Self::default()
        })
    }

    pub fn write(block: Option<&Self>, options: &mut Options) {
        if options.decides(block.is_none()) {
            let Self { enabled, trim, r#type, .. } = block.cloned().unwrap_or_default();
            let fields = Fields::new("enabled").with("enabled", &enabled).with("type", &r#type);
            options.set_fields("agent", fields.with("fstrim_cloned_disks", &trim));
        }
    }
}

#[derive(Deserialize)]
struct Report {
    result: Vec<Interface>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Interface {
    name: String,
    #[serde(default)]
    hardware_address: String,
    #[serde(default)]
    ip_addresses: Vec<Entry>,
}

impl Interface {
    /// `family` is `ipv4` or `ipv6`.
    fn addresses(&self, family: &str) -> Vec<String> {
        let is_wanted = |it: &&Entry| it.text("ip-address-type").as_deref() == Some(family);
        self.ip_addresses.iter().filter(is_wanted).filter_map(|it| it.text("ip-address")).collect()
    }
}

impl WaitForIp {
    fn is_met_by(self, report: &Report) -> bool {
        let is_routable = |text: String| match text.parse() {
            Ok(IpAddr::V4(ip)) => !(ip.is_loopback() || ip.is_link_local() || ip.is_unspecified()),
            Ok(IpAddr::V6(ip)) => {
                !(ip.is_loopback() || ip.is_unicast_link_local() || ip.is_unspecified())
            }
            Err(_) => false,
        };
        let cards = || report.result.iter().filter(|interface| interface.name != "lo");
        let has = |family| cards().flat_map(|card| card.addresses(family)).any(is_routable);
        let (v4, v6) = (has("ipv4"), has("ipv6"));
        let lacks_a_wanted_one = (self.ipv4 && !v4) || (self.ipv6 && !v6);
        (v4 || v6) && !lacks_a_wanted_one
    }
}

/// How long to give the agent.
#[derive(Clone, Copy, PartialEq)]
pub enum Patience {
    AskOnce,
    /// The VM has just been started.
    Wait,
}

impl Vm {
    /// Fills in the addresses of a running VM that has an agent. If the agent has nothing to say,
    /// those of `known` stay; the VM is no worse for it, so that is never an error.
    pub async fn ask_agent(&mut self, guest: &Guest<'_>, call: &Call, known: &Self, how: Patience) {
        let agent = known.agent.clone().unwrap_or_default();
        let wanted = agent.wait_for_ip.unwrap_or_default();
        if wanted.disabled {
            return self.show(&[]);
        }
        let limit = match how {
            Patience::AskOnce => PATIENCE_OF_A_REFRESH,
            Patience::Wait => humantime::parse_duration(&agent.timeout).unwrap_or_default(),
        };
        let limited = call.with_timeout(limit.max(PATIENCE_OF_A_REFRESH));
        let look = || async {
            match guest.get::<Report>(&limited, "agent/network-get-interfaces").await {
                Ok(report) if how == Patience::AskOnce || wanted.is_met_by(&report) => {
                    Ok(Some(report))
                }
                Err(error) if how == Patience::AskOnce || error.is_forbidden() => Err(error),
                _ => Ok(None),
            }
        };
        match limited.poll("an address from the guest agent", SLOWEST_POLL, look).await {
            Ok(report) if wanted.is_met_by(&report) || known.network_interface_names.is_empty() => {
                return self.show(&report.result);
            }
            Err(error) if error.is_forbidden() => call.warn(
                format!("May not ask the guest agent of VM {}", guest.id),
                format!("{error}\n\nGrant VM.GuestAgent.Audit, or on Proxmox VE 8 VM.Monitor."),
            ),
            Err(error) if how == Patience::Wait => call.warn(
                format!("VM {} has reported no address", guest.id),
                format!("{error}\n\nCheck that the guest runs qemu-guest-agent and has a network."),
            ),
            _ => {}
        }
        if !known.network_interface_names.is_empty() {
            self.ipv4_addresses = known.ipv4_addresses.clone();
            self.ipv6_addresses = known.ipv6_addresses.clone();
            self.network_interface_names = known.network_interface_names.clone();
            self.mac_addresses = known.mac_addresses.clone();
        }
    }

    fn show(&mut self, interfaces: &[Interface]) {
        let each = || interfaces.iter();
        self.ipv4_addresses = each().map(|it| it.addresses("ipv4")).collect();
        self.ipv6_addresses = each().map(|it| it.addresses("ipv6")).collect();
        self.network_interface_names = each().map(|it| it.name.clone()).collect();
        self.mac_addresses = Some(each().map(|it| it.hardware_address.to_uppercase()).collect());
    }
}

/// Waits until the agent answers, before which it could not shut the guest down.
pub async fn wait_until_ready(guest: &Guest<'_>, call: &Call) -> Result<()> {
    let look = || async {
        match guest.get::<Report>(call, "agent/network-get-interfaces").await {
            Err(error) if error.is_forbidden() => Err(error),
            answer => Ok(answer.ok().map(drop)),
        }
    };
    call.poll("the guest agent", SLOWEST_POLL, look).await
}

fn check_duration(text: &str) -> Result<(), String> {
    let parsed = humantime::parse_duration(text);
    parsed.map(drop).map_err(|_| format!("must be a duration such as \"5m\", not {text:?}"))
}
