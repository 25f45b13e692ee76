mod blocks;

use std::collections::BTreeMap;

use self::blocks::FixedIp;
pub use self::blocks::{AddressPair, Binding, DhcpOption};
use super::address::same_but_for_case;
use super::{PORTS, router_interface};
use crate::client::Api;
use crate::collection::take;
use crate::listing;
use crate::names::create_and_delete;
use crate::prelude::*;

/// A connection to a network, with its addresses and security groups.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Port {
    #[serde(flatten)]
    region: Region,
    /// The network that it is on.
    #[schemars(transform = replaces)]
    network_id: String,
    /// Name of the port. It need not be unique.
    name: Option<String>,
    /// What the port is for.
    description: Option<String>,
    /// Whether it carries traffic.
    #[schemars(transform = computed)]
    admin_state_up: Option<bool>,
    /// Its MAC address. Neutron chooses one by default.
    #[schemars(transform = computed, transform = replaces, transform = same_if(same_but_for_case))]
    mac_address: Option<String>,
    /// Project that owns it. Only an admin may name another than the login's.
    #[schemars(transform = computed, transform = replaces)]
    tenant_id: Option<String>,
    /// Kind of device that uses it, such as `compute:nova`.
    #[schemars(transform = computed, transform = replaces)]
    device_owner: Option<String>,
    /// Id of the device that uses it.
    #[schemars(transform = computed, transform = replaces)]
    device_id: Option<String>,
    /// Its security groups. A new port without any gets the project's default group.
    #[serde(default)]
    #[schemars(transform = not_read_back)]
    security_group_ids: BTreeSet<String>,
    /// Gives it no security group, not even the default one.
    #[schemars(transform = not_read_back)]
    no_security_groups: Option<bool>,
    /// The addresses to ask for. Without any, Neutron chooses.
    #[serde(default)]
    #[schemars(transform = not_read_back)]
    fixed_ip: Vec<FixedIp>,
    /// Gives it no address.
    #[schemars(transform = not_read_back)]
    no_fixed_ip: Option<bool>,
    /// Further addresses that it may send from, such as a shared virtual IP.
    #[serde(default)]
    #[schemars(transform = set)]
    allowed_address_pairs: Vec<AddressPair>,
    /// Further options that DHCP gives it.
    #[serde(default)]
    #[schemars(transform = set)]
    extra_dhcp_option: Vec<DhcpOption>,
    /// Whether security groups and protection against spoofing apply. The default is the network's.
    #[schemars(transform = computed)]
    port_security_enabled: Option<bool>,
    /// How and where it is plugged in.
    #[schemars(transform = computed)]
    binding: Option<Binding>,
    /// Its host name in Neutron's DNS.
    #[schemars(transform = computed, transform = same_if(same_but_for_case))]
    dns_name: Option<String>,
    /// Its QoS policy.
    #[schemars(transform = computed)]
    qos_policy_id: Option<String>,
    /// The addresses that it has.
    #[serde(default)]
    #[schemars(transform = output)]
    all_fixed_ips: Vec<String>,
    /// The security groups that it has, whoever added them.
    #[serde(default)]
    #[schemars(transform = output)]
    all_security_group_ids: BTreeSet<String>,
    /// For each address, its `hostname`, `ip_address` and `fqdn`.
    #[serde(default)]
    #[schemars(transform = output)]
    dns_assignment: Vec<BTreeMap<String, String>>,
    #[serde(flatten)]
    tags: Tags,
    #[serde(flatten)]
    value_specs: ValueSpecs,
}

/// These are on unless a create says otherwise.
const SWITCHES: &[&str] = &["admin_state_up", "port_security_enabled"];

/// The lists that an import fills in, each with the switch that empties it. A note under its name
/// says that no configuration has changed it since, and so that leaving it out asks for nothing.
const LISTS: [(&str, &str); 2] =
    [("security_group_ids", "no_security_groups"), ("fixed_ip", "no_fixed_ip")];

#[async_trait]
impl Member for Port {
    const KIND: Kind = PORTS;
    const KNOWN_BY: &[&str] = &["name", "network_id", "mac_address"];

    fn definition() -> Definition {
        definition("port", "networking_port_v2", "networking/Port")
            .spelled_out(SWITCHES)
            .unwritten(|state| {
                let mut chosen =
                    vec!["mac_address", "device_owner", "device_id", "binding.host_id"];
                chosen.extend(
                    (state["binding"][0]["profile"].as_str() == Some("{}"))
                        .then_some("binding.profile"),
                );
                listing::unwritten(state, &chosen, SWITCHES)
            })
            .referred_to(&[Reference { attribute: "id", held_by: &["port_id", "network.port"] }])
            .timeouts(create_and_delete(10))
    }

    async fn list(api: Api<'_>) -> Result<Listing> {
        let ports = listing::owned(api, &PORTS).await?;
        Ok(listing::sort_out(ports.iter(), |port| match text(&port["device_owner"]) {
            "" => None,
            // No API tells which ports Nova has made, but it gives them no name.
            nova if nova.starts_with("compute:") => {
                text(&port["name"]).is_empty().then_some("its server owns it")
            }
            _ if router_interface::is_interface(port) => Some("its router interface owns it"),
            neutron if neutron.starts_with("network:") => Some("Neutron owns it"),
            _ => Some("the service that uses it owns it"),
        }))
    }

    fn adjust_import(&mut self, call: &Call, port: &Json) {
        self.security_group_ids = self.all_security_group_ids.clone();
        self.fixed_ip = Vec::deserialize(&port["fixed_ips"]).unwrap_or_default();
        LISTS.iter().for_each(|(name, _)| call.remember(name, Some("imported".into())));
    }

    fn validate(config: &Value, problems: &mut Diagnostics) {
        for (some, none) in LISTS {
            if config[none].as_bool() == Some(true) && !config[some].items().is_empty() {
                problems.refuse(some, format!("must not be set together with `{none}`"));
            }
        }
    }

    fn plan(draft: &mut Draft) {
        for (list, none) in LISTS {
            let is_left_out = draft.config[list].is_zero() && draft.config[none].is_zero();
            if is_left_out && draft.recall(list).is_some() {
                draft.set(list, draft.prior[list].clone());
            }
        }
        let followers: [(&str, &[&str]); 3] = [
            ("all_security_group_ids", &["security_group_ids", "no_security_groups"]),
            ("all_fixed_ips", &["fixed_ip", "no_fixed_ip"]),
            ("dns_assignment", &["fixed_ip", "no_fixed_ip", "dns_name"]),
        ];
        for (output, inputs) in followers {
            if inputs.iter().any(|input| draft.changes(input)) {
                draft.set(output, Value::Unknown);
            }
        }
        Binding::plan(draft);
    }

    fn adjust_request(&self, body: &mut Json, prior: Option<&Self>) -> Result<()> {
        let has_none = take(body, "no_security_groups") == Some(json!(true));
        if take(body, "security_group_ids").is_some() || has_none {
            body["security_groups"] = json!(self.security_group_ids);
        }
        let has_none = take(body, "no_fixed_ip") == Some(json!(true));
        let given = take(body, "fixed_ip").unwrap_or_default();
        let asked = items(&given).iter().filter(|each| **each != json!({}));
        let asked: Vec<_> = asked.collect();
        // Without a request the port keeps the addresses that it has.
        if has_none || !asked.is_empty() {
            body["fixed_ips"] = json!(asked);
        }
        if take(body, "extra_dhcp_option").is_some() {
            let before = prior.map_or(&[][..], |prior| &prior.extra_dhcp_option);
            body["extra_dhcp_opts"] = DhcpOption::request(before, &self.extra_dhcp_option);
        }
        if let (Some(_), Some(binding)) = (take(body, "binding"), &self.binding) {
            binding.add_to(body, prior.and_then(|prior| prior.binding.as_ref()));
        }
        Ok(())
    }

    async fn finish(&self, api: Api<'_>, port: Json, prior: Option<&Self>) -> Result<Json> {
        let (before, after) = (json!(prior), json!(self));
        for (list, _) in LISTS.iter().filter(|(list, _)| before[list] != after[list]) {
            api.call.remember(list, None);
        }
        Ok(port)
    }

    fn adjust_reply(port: &mut Json, known: Option<&Self>) {
        flatten(port, known.map_or(&[], |known| &known.allowed_address_pairs));
    }
}

/// Gives a port from the API the attributes that the resource and the data source share.
pub fn flatten(port: &mut Json, known_pairs: &[AddressPair]) {
    let addresses = items(&port["fixed_ips"]).iter();
    port["all_fixed_ips"] = addresses.map(|each| each["ip_address"].clone()).collect();
    port["all_security_group_ids"] = port["security_groups"].take();
    port["allowed_address_pairs"] = AddressPair::all_of(port, known_pairs);
    port["extra_dhcp_option"] = DhcpOption::all_of(port);
    port["binding"] = json!([Binding::of(port)]);
}
