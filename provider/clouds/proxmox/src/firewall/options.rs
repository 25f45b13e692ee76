//! A firewall's options. They always exist, so to create them is to set them.

use ironbridge_core::prelude::*;
use reqwest::Method;

use super::scope::{Scope, bad_import_id, last_segment};
use super::survey::{Owner, is_configured, survey};
use super::yes;
use crate::client::{Client, Entry, Form};
use crate::foresight::Needs;
use crate::properties::Properties;

pub const POLICIES: &[&str] = &["ACCEPT", "REJECT", "DROP"];
pub const LOG_LEVELS: &[&str] =
    &["emerg", "alert", "crit", "err", "warning", "notice", "info", "debug", "nolog"];
const GUEST: &[&str] = &["vm_id", "container_id"];

/// What every firewall's options include.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Policy {
    /// Enforces the rules. A guest's also need the cluster's firewall, and `firewall` on its card.
    #[serde(default)]
    enabled: bool,
    /// What becomes of incoming packets that no rule matches.
    #[serde(default = "drop_all")]
    #[schemars(transform = one_of(POLICIES))]
    input_policy: String,
    /// What becomes of outgoing packets that no rule matches.
    #[serde(default = "accept_all")]
    #[schemars(transform = one_of(POLICIES))]
    output_policy: String,
}

impl Policy {
    fn to_form(&self) -> Form {
        Form::default()
            .with("enable", u8::from(self.enabled))
            .with("policy_in", &self.input_policy)
            .with("policy_out", &self.output_policy)
    }

    fn from_entry(entry: &Entry) -> Self {
        Self {
            enabled: entry.flag("enable").unwrap_or_default(),
            input_policy: entry.text("policy_in").unwrap_or_else(drop_all),
            output_policy: entry.text("policy_out").unwrap_or_else(accept_all),
        }
    }
}

/// The options of the cluster's firewall. Destroying this leaves them as they are.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ClusterFirewall {
    #[serde(flatten)]
    policy: Policy,
    /// What becomes of forwarded packets that no rule matches.
    #[serde(default = "accept_all")]
    #[schemars(transform = one_of(&["ACCEPT", "DROP"]))]
    forward_policy: String,
    /// Also filters on layer 2, with ebtables.
    #[serde(default)]
    ebtables: bool,
    /// Limits how fast packets are logged. Without it, Proxmox's own limit holds.
    log_ratelimit: Option<RateLimit>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct RateLimit {
    /// Set to false to log every packet.
    #[serde(default = "yes")]
    enabled: bool,
    /// How many packets are logged before the rate applies.
    #[serde(default = "usual_burst")]
    burst: u32,
    /// Packets logged per `second`, `minute`, `hour` or `day`.
    #[serde(default = "usual_rate")]
    #[schemars(transform = check(check_rate))]
    rate: String,
}

#[async_trait]
impl Resource for ClusterFirewall {
    type Client = Client;
    type Model = Self;

    fn definition() -> Definition {
        let pulumi = "cluster/firewallLegacy:FirewallLegacy";
        super::definition("cluster firewall", "cluster_firewall", pulumi)
            .imported_as(&["cluster-firewall"])
    }

    async fn list(client: &Client, call: &Call) -> Result<Listing> {
        let mut listing = Listing::default();
        if is_configured(&get(client, call, &Scope::default()).await?) {
            listing.add("cluster-firewall", "cluster");
        }
        Ok(listing)
    }

    async fn create(client: &Client, call: &Call, planned: Self) -> Result<Self> {
        put(client, call, &Scope::default(), &planned.to_form()?).await?;
        call.created("cluster-firewall");
        Ok(planned)
    }

    async fn read(client: &Client, call: &Call, _: &str, _: Option<&Self>) -> Result<Option<Self>> {
        let entry = get(client, call, &Scope::default()).await?;
        let limit = |fields: Properties| -> Result<_> {
            Ok(RateLimit {
                enabled: fields.get("enable")?.unwrap_or(true),
                burst: fields.get("burst")?.unwrap_or_else(usual_burst),
                rate: fields.get("rate")?.unwrap_or_else(usual_rate),
            })
        };
        Ok(Some(Self {
            policy: Policy::from_entry(&entry),
            forward_policy: entry.text("policy_forward").unwrap_or_else(accept_all),
            ebtables: entry.flag("ebtables").unwrap_or(true),
            log_ratelimit: entry.properties("log_ratelimit", "enable").map(limit).transpose()?,
        }))
    }

    async fn update(client: &Client, call: &Call, _: &str, _: Self, planned: Self) -> Result<Self> {
        put(client, call, &Scope::default(), &planned.to_form()?).await.map(|()| planned)
    }

    async fn delete(_: &Client, _: &Call, _: &str, _: Self) -> Result<()> {
        Ok(())
    }
}

impl ClusterFirewall {
    fn to_form(&self) -> Result<Form> {
        let form = self.policy.to_form().with("policy_forward", &self.forward_policy);
        let form = form.with("ebtables", u8::from(self.ebtables));
        let Some(limit) = &self.log_ratelimit else {
            return Ok(form.with("delete", "log_ratelimit"));
        };
        let mut fields = Properties::new("");
        fields.set("enable", &limit.enabled).set("burst", &limit.burst).set("rate", &limit.rate);
        Ok(form.with("log_ratelimit", fields.encode()?))
    }
}

/// The options of a VM's or container's firewall. Destroying this leaves them as they are.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct GuestOptions {
    /// The node of the guest.
    node_name: String,
    /// The VM whose options these are.
    #[schemars(range(min = 100), transform = replaces, transform = exactly_one_of(GUEST))]
    vm_id: Option<u32>,
    /// The container whose options these are.
    #[schemars(range(min = 100), transform = replaces, transform = exactly_one_of(GUEST))]
    container_id: Option<u32>,
    #[serde(flatten)]
    policy: Policy,
    /// Lets DHCP through.
    #[serde(default)]
    dhcp: bool,
    /// Lets IPv6 neighbour discovery through.
    #[serde(default)]
    ndp: bool,
    /// Lets the guest send IPv6 router advertisements.
    #[serde(default = "yes")]
    radv: bool,
    /// Drops packets that the guest sends from a MAC address other than its card's.
    #[serde(default = "yes")]
    macfilter: bool,
    /// Drops packets that the guest sends from an address outside its IP set `ipfilter-netN`.
    #[serde(default)]
    ipfilter: bool,
    /// Level at which incoming packets that no rule accepts are logged.
    #[serde(default = "no_log")]
    #[schemars(transform = one_of(LOG_LEVELS))]
    log_level_in: String,
    /// The same for outgoing packets.
    #[serde(default = "no_log")]
    #[schemars(transform = one_of(LOG_LEVELS))]
    log_level_out: String,
}

#[async_trait]
impl Resource for GuestOptions {
    type Client = Client;
    type Model = Self;

    fn definition() -> Definition {
        let pulumi = "firewall/optionsLegacy:OptionsLegacy";
        super::definition("firewall options", "firewall_options", pulumi)
            .imported_as(&["vm/{node_name}/{vm_id}", "container/{node_name}/{container_id}"])
    }

    fn import_id(_: &Client, given: &str) -> Result<String> {
        let scope = Scope::parse(given).filter(|scope| scope.guest().is_some());
        let scope = scope.ok_or_else(|| bad_import_id(given, &Self::definition()))?;
        Ok(format!("{given}/{}", scope.hashed_id("options", "options")?))
    }

    fn id_after_import(import_id: &str) -> &str {
        last_segment(import_id)
    }

    async fn foresee(
        client: &Client,
        call: &Call,
        proposal: &Proposal<'_>,
        findings: &mut Diagnostics,
    ) -> Result<()> {
        Needs::NODES.check(client, call, proposal, findings).await
    }

    async fn list(client: &Client, call: &Call) -> Result<Listing> {
        let add = |listing: &mut Listing, scope: &Scope, owner: &str, options: Entry| {
            if is_configured(&options) {
                listing.add(scope.import_prefix(), owner);
            }
            Ok(())
        };
        survey(client, call, (&[Owner::Guest], "options"), add).await
    }

    async fn create(client: &Client, call: &Call, planned: Self) -> Result<Self> {
        put(client, call, &planned.scope(), &planned.to_form()).await?;
        call.created(planned.scope().hashed_id("options", "options")?);
        Ok(planned)
    }

    async fn read(
        client: &Client,
        call: &Call,
        id: &str,
        prior: Option<&Self>,
    ) -> Result<Option<Self>> {
        let scope = prior.map(Self::scope).or_else(|| Scope::of_import(id));
        let scope = scope.ok_or_else(|| bad_import_id(id, &Self::definition()))?;
        let entry = get(client, call, &scope).await;
        let entry = scope.ignore_missing_guest(client, call, entry).await?;
        let Some(entry) = entry else { return Ok(None) };
        // An option that is absent reads as what the firewall then does.
        Ok(Some(Self {
            node_name: scope.node_name.unwrap_or_default(),
            vm_id: scope.vm_id,
            container_id: scope.container_id,
            policy: Policy::from_entry(&entry),
            dhcp: entry.flag("dhcp").unwrap_or(true),
            ndp: entry.flag("ndp").unwrap_or(true),
            radv: entry.flag("radv").unwrap_or(false),
            macfilter: entry.flag("macfilter").unwrap_or(true),
            ipfilter: entry.flag("ipfilter").unwrap_or(false),
            log_level_in: entry.text("log_level_in").unwrap_or_else(no_log),
            log_level_out: entry.text("log_level_out").unwrap_or_else(no_log),
        }))
    }

    async fn update(client: &Client, call: &Call, _: &str, _: Self, planned: Self) -> Result<Self> {
        put(client, call, &planned.scope(), &planned.to_form()).await.map(|()| planned)
    }

    async fn delete(_: &Client, _: &Call, _: &str, _: Self) -> Result<()> {
        Ok(())
    }
}

impl GuestOptions {
    fn scope(&self) -> Scope {
        let Self { vm_id, container_id, .. } = *self;
        Scope { node_name: Some(self.node_name.clone()), vm_id, container_id }
    }

    fn to_form(&self) -> Form {
        self.policy
            .to_form()
            .with("dhcp", u8::from(self.dhcp))
            .with("ndp", u8::from(self.ndp))
            .with("radv", u8::from(self.radv))
            .with("macfilter", u8::from(self.macfilter))
            .with("ipfilter", u8::from(self.ipfilter))
            .with("log_level_in", &self.log_level_in)
            .with("log_level_out", &self.log_level_out)
    }
}

async fn get(client: &Client, call: &Call, scope: &Scope) -> Result<Entry> {
    client.get(call, &scope.path("options")?, &Form::default()).await
}

async fn put(client: &Client, call: &Call, scope: &Scope, form: &Form) -> Result<()> {
    client.write(call, scope.lock(), Method::PUT, &scope.path("options")?, form).await
}

fn check_rate(rate: &str) -> Result<(), String> {
    let is_count = |text: &str| !text.starts_with(['0', '+']) && text.parse::<u64>().is_ok();
    match rate.split_once('/') {
        Some((count, "second" | "minute" | "hour" | "day")) if is_count(count) => Ok(()),
        _ => Err(format!("must be a rate such as \"1/second\" or \"30/minute\", not {rate:?}")),
    }
}

fn drop_all() -> String {
    "DROP".to_owned()
}

fn accept_all() -> String {
    "ACCEPT".to_owned()
}

fn no_log() -> String {
    "nolog".to_owned()
}

fn usual_burst() -> u32 {
    5
}

fn usual_rate() -> String {
    "1/second".to_owned()
}
