use super::NETWORKS;
use super::address::{is_absolute_domain, same_but_for_case};
use crate::client::{Api, Query};
use crate::collection::take;
use crate::listing;
use crate::names::create_and_delete;
use crate::prelude::*;

/// A layer-2 network, to which subnets give addresses.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Network {
    #[serde(flatten)]
    region: Region,
    /// Name of the network. It need not be unique.
    name: Option<String>,
    /// What the network is for.
    description: Option<String>,
    /// Whether it carries traffic.
    #[schemars(transform = computed)]
    admin_state_up: Option<bool>,
    /// Lets every project attach to it. Usually only an admin may set this.
    #[schemars(transform = computed)]
    shared: Option<bool>,
    /// Makes it a gateway for routers and a pool of floating IPs. Usually only an admin may set this.
    #[schemars(transform = computed)]
    external: Option<bool>,
    /// Project that owns it. Only an admin may name another than the login's.
    #[schemars(transform = computed, transform = replaces)]
    tenant_id: Option<String>,
    /// The physical networks that carry it. Only an admin sees or sets these.
    #[serde(default)]
    #[schemars(transform = set, transform = computed)]
    segments: Vec<Segment>,
    /// Availability zones in which to run its DHCP servers.
    #[serde(default)]
    #[schemars(transform = computed, transform = replaces)]
    availability_zone_hints: BTreeSet<String>,
    /// Lets guests send VLAN-tagged frames across it.
    #[schemars(transform = computed, transform = replaces)]
    transparent_vlan: Option<bool>,
    /// Whether new ports get security groups and protection against spoofing.
    #[schemars(transform = computed)]
    port_security_enabled: Option<bool>,
    /// Largest packet that it carries, in bytes.
    #[schemars(transform = computed)]
    mtu: Option<u32>,
    /// Domain under which its ports' names are published, with a final dot.
    #[schemars(transform = computed, transform = check(is_absolute_domain))]
    #[schemars(transform = same_if(same_but_for_case))]
    dns_domain: Option<String>,
    /// QoS policy of the ports that have none of their own.
    #[schemars(transform = computed)]
    qos_policy_id: Option<String>,
    #[serde(flatten)]
    tags: Tags,
    #[serde(flatten)]
    value_specs: ValueSpecs,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Segment {
    /// The operator's name for the physical network.
    physical_network: Option<String>,
    /// How traffic is kept apart there, such as `flat`, `vlan` or `vxlan`.
    network_type: Option<String>,
    /// VLAN id or tunnel id.
    #[schemars(transform = computed)]
    segmentation_id: Option<u32>,
}

/// These are on unless a create says otherwise.
const SWITCHES: &[&str] = &["admin_state_up", "port_security_enabled"];

const SEGMENT_FIELDS: [&str; 3] = ["physical_network", "network_type", "segmentation_id"];

#[async_trait]
impl Member for Network {
    const KIND: Kind = NETWORKS;
    const RENAMED: &[(&str, &str)] =
        &[("external", "router:external"), ("transparent_vlan", "vlan_transparent")];

    fn definition() -> Definition {
        definition("network", "networking_network_v2", "networking/Network")
            .spelled_out(SWITCHES)
            .unwritten(|state| {
                // A segment on no physical network is a tunnel that Neutron chose.
                let chosen: &[_] = if state["segments"][0]["physical_network"].is_zero() {
                    &["mtu", "segments"]
                } else {
                    &[]
                };
                listing::unwritten(state, chosen, SWITCHES)
            })
            .referred_to(&[
                Reference {
                    attribute: "id",
                    held_by: &["network_id", "external_network_id", "network.uuid", "object_id"],
                },
                Reference { attribute: "name", held_by: &["pool"] },
            ])
            .timeouts(create_and_delete(10))
    }

    async fn list(api: Api<'_>) -> Result<Listing> {
        let [external, shared] =
            ["router:external", "shared"].map(|flag| Query::default().with(flag, true));
        let (own, external, shared) = tokio::try_join!(
            listing::owned(api, &NETWORKS),
            api.all(&NETWORKS, &external),
            api.all(&NETWORKS, &shared),
        )?;
        let mut listing = listing::sort_out(own.iter(), |_| None);
        let mut seen: BTreeSet<_> = own.iter().map(|network| text(&network["id"])).collect();
        for network in external.iter().chain(&shared).filter(|it| seen.insert(text(&it["id"]))) {
            listing.skip(listing::label(network), "another project owns it");
        }
        Ok(listing)
    }

    fn adjust_request(&self, body: &mut Json, prior: Option<&Self>) -> Result<()> {
        // Merely naming these takes an extension or an admin, and modules pass them as zeros.
        for name in ["router:external", "vlan_transparent", "mtu"] {
            if prior.is_none() && (body[name] == false || body[name] == 0) {
                take(body, name);
            }
        }
        let given = take(body, "segments").unwrap_or_default();
        let segments = items(&given).iter().map(|segment| {
            let set =
                SEGMENT_FIELDS.into_iter().filter(|&it| !segment[it].is_null() && segment[it] != 0);
            set.map(|name| (format!("provider:{name}"), segment[name].clone())).collect()
        });
        let segments: Vec<Json> = segments.filter(|segment| *segment != json!({})).collect();
        match segments.as_slice() {
            [] => {}
            // Neutron changes a VLAN id only in this form.
            [Json::Object(only)] => {
                only.iter().for_each(|(name, value)| body[name] = value.clone())
            }
            _ => body["segments"] = json!(segments),
        }
        Ok(())
    }

    fn adjust_reply(network: &mut Json, _known: Option<&Self>) {
        network["segments"] = segments_of(network);
    }
}

/// Neutron gives several segments as a list, and a single one as fields of the network.
pub fn segments_of(network: &Json) -> Json {
    let listed = items(&network["segments"]).iter();
    let holders = [network].into_iter().chain(listed);
    let segment = |holder: &Json| -> Json {
        let field = |name| (name, holder[format!("provider:{name}")].clone());
        SEGMENT_FIELDS.into_iter().map(field).collect()
    };
    holders.filter(|holder| holder["provider:network_type"].is_string()).map(segment).collect()
}
