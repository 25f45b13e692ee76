use ironbridge_core::Merger;

use super::SECURITY_GROUPS;
use super::address::{prefix, same_address};
use super::security_group::{DEFAULT_GROUP, DELETE_TIMEOUT};
use crate::client::{Api, CONFLICT, Query};
use crate::collection::lookalikes;
use crate::fields::as_text;
use crate::listing;
use crate::prelude::*;

/// Allows one kind of traffic to or from the ports of a security group.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct SecurityRule {
    #[serde(flatten)]
    region: Region,
    // Neutron refuses a second rule that is equal in all that is marked as identity.
    /// Whether it is about incoming or outgoing traffic.
    #[schemars(transform = identity, transform = one_of(&["ingress", "egress"]))]
    direction: String,
    /// The group that it belongs to.
    #[schemars(transform = identity)]
    security_group_id: String,
    /// The IP version that it is about.
    #[schemars(transform = identity, transform = one_of(&["IPv4", "IPv6"]))]
    ethertype: String,
    /// A protocol's name, such as `tcp`, or its number. The default is any.
    #[schemars(transform = identity, transform = check(is_protocol))]
    protocol: Option<String>,
    /// Lowest port, or the ICMP type. 0 means any.
    #[schemars(transform = identity, transform = required_with(&["protocol", "port_range_max"]))]
    port_range_min: Option<u16>,
    /// Highest port, or the ICMP code. 0 means any.
    #[schemars(transform = identity, transform = required_with(&["protocol", "port_range_min"]))]
    port_range_max: Option<u16>,
    /// Addresses of the other side, as a prefix or a single address.
    #[schemars(transform = computed, transform = identity, transform = same_if(same_address))]
    #[schemars(transform = conflicts_with(&["remote_group_id", "remote_address_group_id"]))]
    remote_ip_prefix: Option<String>,
    /// Security group whose ports are the other side.
    #[schemars(transform = computed, transform = identity)]
    #[schemars(transform = conflicts_with(&["remote_address_group_id"]))]
    remote_group_id: Option<String>,
    /// Address group that is the other side.
    #[schemars(transform = computed, transform = identity)]
    remote_address_group_id: Option<String>,
    /// Why the traffic is allowed.
    #[schemars(transform = replaces)]
    description: Option<String>,
    /// Project that owns it. Only an admin may name another than the login's.
    #[schemars(transform = computed, transform = replaces)]
    tenant_id: Option<String>,
}

#[async_trait]
impl Member for SecurityRule {
    const KIND: Kind = Kind::new(Service::Network, "security_group_rule", "security_group_rules")
        .under("security-group-rules");
    // Neutron may store the protocol, the ports and the prefix otherwise than they were sent.
    const KNOWN_BY: &[&str] = &["security_group_id", "direction", "ethertype", "description"];

    fn definition() -> Definition {
        definition("security group rule", "networking_secgroup_rule_v2", "networking/SecGroupRule")
            .timeouts(DELETE_TIMEOUT)
    }

    async fn list(api: Api<'_>) -> Result<Listing> {
        let (rules, groups) = tokio::try_join!(
            listing::owned(api, &Self::KIND),
            listing::owned(api, &SECURITY_GROUPS),
        )?;
        let mut listing = Listing::default();
        for rule in rules.iter() {
            let group = listing::label_among(&groups, &rule["security_group_id"]);
            let telling = ["direction", "protocol", "port_range_min"].map(|name| &rule[name]);
            let words = telling.into_iter().filter(|it| !it.is_null()).map(as_text);
            let name = format!("{group} {}", words.collect::<Vec<_>>().join(" "));
            match comes_with_group(rule, group) {
                true => listing.skip(
                    format!("{name} {}", text(&rule["ethertype"])),
                    "Neutron makes it with its group",
                ),
                false => listing.add(text(&rule["id"]), name),
            }
        }
        Ok(listing)
    }

    /// State from an import or from upstream holds Neutron's spelling.
    fn plan(draft: &mut Draft) {
        for name in respelled(draft.planned(), draft.prior) {
            draft.set(name, draft.prior[name].clone());
        }
    }

    fn adjust_reply(rule: &mut Json, known: Option<&Self>) {
        let known = json!(known);
        for name in respelled(&known.clone().into(), &rule.clone().into()) {
            rule[name] = known[name].clone();
        }
    }

    async fn add(&self, api: Api<'_>, body: Json) -> Result<Json> {
        // A bulk call takes the rules of one group and one project.
        let key = format!("{:?}", (api.region, &self.security_group_id, &self.tenant_id));
        let queue = api.client.kept.named::<Self, Merger<Json, Json>>(&key);
        let query = self.narrowed(lookalikes::<Self>(&body));
        let send =
            || -> Pending<Json> { Box::pin(queue.write(body.clone(), |rules| post(api, rules))) };
        let made = api.create_by(&send, Lookalikes::among(&Self::KIND, &query)).await;
        made.map_err(|error| match error.code() {
            Some(CONFLICT) => error.next_step(
                "If the rule exists, import it or leave it out. A new group allows all outgoing \
                 traffic already, and to Neutron `0.0.0.0/0` is the same as no prefix.",
            ),
            _ => error,
        })
    }

    /// Each write bumps the group's revision, and Neutron makes the loser of that race sleep. Two
    /// seldom meet, and keep Neutron at work while one waits for the database.
    async fn remove(&self, api: Api<'_>, id: &str) -> Result<()> {
        let group = SECURITY_GROUPS.at(&self.security_group_id)?;
        let _turn = api.client.locks.take_one_of(api.call, &group, 2).await?;
        api.delete(&Self::KIND.at(id)?).await
    }
}

impl SecurityRule {
    fn narrowed(&self, query: Query) -> Query {
        query.with_each("port_range_min", self.port_range_min.filter(|lowest| *lowest > 1))
    }
}

/// Any group lets everything out, and the default one lets its own members in.
fn comes_with_group(rule: &Json, group_name: &str) -> bool {
    let limits = ["protocol", "remote_ip_prefix", "remote_address_group_id"];
    let remote = &rule["remote_group_id"];
    limits.iter().all(|name| rule[name].is_null())
        && match text(&rule["direction"]) {
            "egress" => remote.is_null(),
            _ => group_name == DEFAULT_GROUP && *remote == rule["security_group_id"],
        }
}

/// A lone rule goes in the plain form, which also works where bulk calls are switched off.
async fn post(api: Api<'_>, rules: Vec<Json>) -> Result<Vec<Json>> {
    let kind = SecurityRule::KIND;
    if let [rule] = rules.as_slice() {
        return Ok(vec![kind.unwrap(api.post(kind.path, &kind.wrap(rule.clone())).await?)?]);
    }
    let reply = api.post(kind.path, &json!({ kind.plural: rules })).await?;
    let made = reply[kind.plural].as_array().filter(|made| made.len() == rules.len());
    made.cloned().ok_or_else(|| Error::new("The reply lacks some of the rules.").uncertain())
}

/// The attributes in which two rules differ only in spelling.
fn respelled(ours: &Value, theirs: &Value) -> Vec<&'static str> {
    if ours.is_null() || theirs.is_null() {
        return Vec::new();
    }
    let is_icmp6 = |rule: &Value| {
        let names = ["icmp", "icmpv6", "ipv6-icmp", "1", "58"];
        rule["ethertype"].as_str() == Some("IPv6")
            && rule["protocol"].as_str().is_some_and(|protocol| names.contains(&protocol))
    };
    let has_all_ports = |rule: &Value| {
        let (lowest, highest) = (&rule["port_range_min"], &rule["port_range_max"]);
        (lowest.is_zero() && highest.is_zero())
            || (lowest.as_i64(), highest.as_i64()) == (Some(1), Some(65_535))
    };
    let is_from_anywhere = |rule: &Value| {
        let remote = &rule["remote_ip_prefix"];
        let is_everything = remote.as_str().and_then(prefix).is_some_and(|it| it.prefix_len() == 0);
        let has_group =
            !rule["remote_group_id"].is_zero() || !rule["remote_address_group_id"].is_zero();
        !has_group && (remote.is_zero() || is_everything)
    };
    let both = |holds: &dyn Fn(&Value) -> bool| holds(ours) && holds(theirs);
    let verdicts = [
        ("protocol", both(&is_icmp6)),
        ("port_range_min", both(&has_all_ports)),
        ("port_range_max", both(&has_all_ports)),
        ("remote_ip_prefix", both(&is_from_anywhere)),
    ];
    verdicts.into_iter().filter_map(|(name, is_same)| is_same.then_some(name)).collect()
}

const PROTOCOLS: &str = "ah, dccp, egp, esp, gre, icmp, icmpv6, igmp, ipip, ipv6-encap, ipv6-frag, \
    ipv6-icmp, ipv6-nonxt, ipv6-opts, ipv6-route, ospf, pgm, rsvp, sctp, tcp, udp, udplite, vrrp";

fn is_protocol(name: &str) -> Result<(), String> {
    match name.parse::<u8>().is_ok() || PROTOCOLS.split(", ").any(|known| known == name) {
        true => Ok(()),
        false => Err(format!("must be a number up to 255 or one of {PROTOCOLS}, not {name:?}")),
    }
}
