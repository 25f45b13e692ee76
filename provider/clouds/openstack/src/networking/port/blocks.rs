//! The blocks of a port, and how Neutron spells each.

use std::collections::BTreeMap;

use crate::fields::as_text;
use crate::networking::address::{is_same, same_address, same_but_for_case};
use crate::prelude::*;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct FixedIp {
    /// Subnet to take the address from.
    subnet_id: Option<String>,
    /// The address. Neutron chooses one of the subnet's by default.
    ip_address: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct AddressPair {
    /// An address or a prefix.
    #[schemars(transform = same_if(same_address))]
    ip_address: String,
    /// The MAC address that goes with it. The default is the port's.
    #[schemars(transform = same_if(same_but_for_case))]
    mac_address: Option<String>,
}

impl AddressPair {
    /// Neutron fills in the port's own MAC address, which stays blank unless the user wrote it.
    pub(super) fn all_of(port: &Json, known: &[Self]) -> Json {
        let pair = |pair: &Json| {
            let [address, mac] = ["ip_address", "mac_address"].map(|key| text(&pair[key]));
            let was_written = known.iter().any(|ours| {
                is_same(&ours.ip_address, address)
                    && ours.mac_address.as_ref().is_some_and(|ours| ours.eq_ignore_ascii_case(mac))
            });
            let is_shown = was_written || port["mac_address"] != mac;
            json!({ "ip_address": address, "mac_address": is_shown.then_some(mac) })
        };
        items(&port["allowed_address_pairs"]).iter().map(pair).collect()
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct DhcpOption {
    /// Name or number of the option, such as `bootfile-name`.
    name: String,
    /// Its value.
    value: String,
    /// Whether it is for IPv4 or IPv6.
    #[schemars(transform = default_to(4))]
    ip_version: Option<u8>,
}

impl DhcpOption {
    /// Neutron merges the options that it is sent, and drops one whose value is null.
    pub(super) fn request(before: &[Self], wanted: &[Self]) -> Json {
        let is_kept = |old: &Self| {
            wanted.iter().any(|new| (&new.name, new.ip_version) == (&old.name, old.ip_version))
        };
        let dropped = before.iter().filter(|old| !is_kept(old)).map(|old| (old, None));
        let options = wanted.iter().map(|new| (new, Some(&new.value))).chain(dropped);
        options
            .map(|(it, value)| json!({ "opt_name": it.name, "opt_value": value, "ip_version": it.ip_version }))
            .collect()
    }

    pub(super) fn all_of(port: &Json) -> Json {
        let options = items(&port["extra_dhcp_opts"]).iter();
        options
            .map(|it| json!({ "name": it["opt_name"], "value": it["opt_value"], "ip_version": it["ip_version"] }))
            .collect()
    }
}

const VNIC_TYPES: &[&str] = &[
    "normal",
    "direct",
    "direct-physical",
    "macvtap",
    "baremetal",
    "virtio-forwarder",
    "remote-managed",
    "smart-nic",
    "vdpa",
];

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Binding {
    /// Host to bind the port on. Usually only an admin may set this.
    #[schemars(transform = computed)]
    host_id: Option<String>,
    /// A JSON object with details for the network driver.
    #[schemars(transform = check(is_json_object), transform = same_if(same_profile))]
    profile: Option<String>,
    /// Kind of virtual network card, such as `direct` for SR-IOV.
    #[schemars(transform = default_to("normal"), transform = one_of(VNIC_TYPES))]
    vnic_type: Option<String>,
    /// The mechanism that has bound the port, or `unbound`.
    #[schemars(transform = output)]
    vif_type: Option<String>,
    /// What that mechanism reports. Values other than strings are given as JSON.
    #[serde(default)]
    #[schemars(transform = output)]
    vif_details: BTreeMap<String, String>,
}

impl Binding {
    pub(super) fn plan(draft: &mut Draft) {
        if draft.changes("binding") && draft.planned()["binding"][0].is_set() {
            let mut binding = draft.planned()["binding"][0].clone();
            binding.insert("vif_type", Value::Unknown);
            binding.insert("vif_details", Value::Unknown);
            draft.set("binding", Value::List(vec![binding]));
        }
    }

    /// Each field has a policy of its own, so only those that change are named.
    pub(super) fn add_to(&self, body: &mut Json, prior: Option<&Self>) {
        if self.vnic_type.as_ref() != prior.and_then(|prior| prior.vnic_type.as_ref()) {
            body["binding:vnic_type"] = json!(self.vnic_type);
        }
        if self.host_id.is_some()
            && self.host_id.as_ref() != prior.and_then(|it| it.host_id.as_ref())
        {
            body["binding:host_id"] = json!(self.host_id);
        }
        let wanted = profile(self.profile.as_deref());
        if wanted != profile(prior.and_then(|prior| prior.profile.as_deref())) {
            body["binding:profile"] = json!(wanted);
        }
    }

    pub(super) fn of(port: &Json) -> Self {
        let text = |name: &str| port[format!("binding:{name}")].as_str().map(str::to_owned);
        let details = port["binding:vif_details"].as_object().into_iter().flatten();
        let mut profile = port["binding:profile"].clone();
        profile.sort_all_objects();
        Self {
            host_id: text("host_id"),
            profile: profile.is_object().then(|| profile.to_string()),
            vnic_type: text("vnic_type"),
            vif_type: text("vif_type"),
            vif_details: details.map(|(name, value)| (name.clone(), as_text(value))).collect(),
        }
    }
}

/// No text means an empty profile.
fn profile(text: Option<&str>) -> Option<serde_json::Map<String, Json>> {
    serde_json::from_str(text.filter(|text| !text.is_empty()).unwrap_or("{}")).ok()
}

fn is_json_object(text: &str) -> Result<(), String> {
    profile(Some(text)).map(drop).ok_or_else(|| "must be a JSON object".to_owned())
}

fn same_profile(ours: &Value, theirs: &Value) -> bool {
    profile(ours.as_str()) == profile(theirs.as_str())
}
