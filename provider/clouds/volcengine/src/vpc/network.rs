use std::collections::BTreeSet;
use std::net::IpAddr;

use ironbridge_core::prelude::*;
use serde_json::Value as Json;

use super::{AVAILABLE, check_cidr};
use crate::client::{Api, Listed, Listing, Params, VPC, parse, text};
use crate::object::{self, Deletion, Object};
use crate::planning;
use crate::tags::Tags;

/// A private network that spans the zones of a region.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Vpc {
    /// Its IPv4 range, such as `172.16.0.0/16`.
    #[schemars(transform = replaces, transform = check(check_cidr))]
    cidr_block: String,
    /// Name to show. The cloud uses the id if there is none.
    #[schemars(transform = computed)]
    vpc_name: Option<String>,
    /// A note for people.
    description: Option<String>,
    /// Up to five name servers for the instances, in place of Volcengine's own.
    #[serde(default)]
    #[schemars(transform = each(check(check_address)))]
    dns_servers: BTreeSet<String>,
    /// Gives the network an IPv6 range as well.
    #[schemars(transform = computed)]
    enable_ipv6: Option<bool>,
    /// That range. It can be chosen only as `enable_ipv6` is turned on.
    #[schemars(transform = computed)]
    ipv6_cidr_block: Option<String>,
    /// Project that the network belongs to. A change moves it.
    #[schemars(transform = computed)]
    project_name: Option<String>,
    /// Labels for search and billing.
    #[serde(default)]
    tags: Tags,
    /// The same as `id`.
    #[schemars(transform = output)]
    vpc_id: Option<String>,
    /// Account that owns the network.
    #[schemars(transform = output)]
    account_id: Option<String>,
    /// `Available`, or `Pending` during a change.
    #[schemars(transform = output)]
    status: Option<String>,
    /// When it was created.
    #[schemars(transform = output)]
    creation_time: Option<String>,
    /// When it last changed.
    #[schemars(transform = output, transform = changes_on_update)]
    update_time: Option<String>,
    /// Its subnets, as of the last refresh.
    #[schemars(transform = output)]
    subnet_ids: Option<BTreeSet<String>>,
    /// Its security groups, the default one among them.
    #[schemars(transform = output)]
    security_group_ids: Option<BTreeSet<String>>,
    /// Its route tables.
    #[schemars(transform = output)]
    route_table_ids: Option<BTreeSet<String>>,
    /// Its NAT gateways.
    #[schemars(transform = output)]
    nat_gateway_ids: Option<BTreeSet<String>>,
    /// IPv4 ranges that were added after `cidr_block`.
    #[schemars(transform = output)]
    secondary_cidr_blocks: Option<Vec<String>>,
    /// Added ranges, as older versions of the API report them.
    #[schemars(transform = output)]
    auxiliary_cidr_blocks: Option<BTreeSet<String>>,
    /// Public ranges that the network routes as private ones.
    #[schemars(transform = output)]
    user_cidr_blocks: Option<Vec<String>>,
    /// Cloud Enterprise Networks (CEN) that it is attached to.
    #[schemars(transform = output)]
    associate_cens: Option<Vec<Cen>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Cen {
    /// Id of the CEN.
    cen_id: Option<String>,
    /// Account that owns it.
    cen_owner_id: Option<String>,
    /// State of the attachment.
    cen_status: Option<String>,
}

impl Listed for Vpc {
    const LISTING: Listing =
        Listing { service: VPC, action: "DescribeVpcs", field: "Vpcs", id: "VpcId" };
}

#[async_trait]
impl Object for Vpc {
    const RESOURCE_TYPE: &str = "vpc";
    const NAME: &str = "VpcName";
    const AT_REST: &[&str] = AVAILABLE;

    fn definition() -> Definition {
        object::definition("VPC", "vpc", "vpc", "Vpc")
            .referred_to(&[Reference { attribute: "id", held_by: &["vpc_id"] }])
    }

    fn plan(draft: &mut Draft) {
        planning::ipv6_block(draft);
        if draft.changes("enable_ipv6") && draft.planned()["enable_ipv6"] == Value::Bool(false) {
            draft.set("ipv6_cidr_block", "");
        }
    }

    fn tags(&self) -> &Tags {
        &self.tags
    }

    fn project(&self) -> Option<&str> {
        self.project_name.as_deref()
    }

    async fn create(&self, api: Api<'_>) -> Result<String> {
        let params = self
            .with_ipv6(Params::of("CidrBlock", &self.cidr_block), false)
            .with_some("VpcName", self.vpc_name.as_ref())
            .with_some("Description", self.description.as_ref())
            .with_list("DnsServers", &self.dns_servers)
            .with_some("ProjectName", self.project())
            .with_tags(&self.tags);
        Ok(object::create::<Self>(api, "CreateVpc", params).await?.0)
    }

    async fn modify(&self, api: Api<'_>, id: &str, prior: &Self) -> Result<()> {
        let mut changes = self
            .with_ipv6(Params::default(), prior.enable_ipv6 == Some(true))
            .with_change("VpcName", &prior.vpc_name, &self.vpc_name)
            .with_change("Description", &prior.description, &self.description);
        if self.dns_servers != prior.dns_servers {
            // One empty entry clears the list.
            changes = changes.with("DnsServers.1", "").with_list("DnsServers", &self.dns_servers);
        }
        object::modify::<Self>(api, "ModifyVpcAttributes", id, changes).await
    }

    async fn delete(&self, api: Api<'_>, id: &str) -> Result<Deletion> {
        object::delete::<Self>(api, "DeleteVpc", id).await
    }

    async fn decode(_: Api<'_>, described: Json, _: Option<&Self>) -> Result<Self> {
        let enable_ipv6 = Some(!text(&described["Ipv6CidrBlock"]).is_empty());
        Ok(Self { enable_ipv6, ..parse(described)? })
    }
}

impl Vpc {
    fn with_ipv6(&self, params: Params, is_on: bool) -> Params {
        let switch = self.enable_ipv6.filter(|&wanted| wanted != is_on);
        let block = self.ipv6_cidr_block.as_ref().filter(|_| switch == Some(true));
        params.with_some("EnableIpv6", switch).with_some("Ipv6CidrBlock", block)
    }
}

fn check_address(text: &str) -> Result<(), String> {
    text.parse::<IpAddr>().map(drop).map_err(|_| format!("must be an IP address, not {text:?}"))
}
