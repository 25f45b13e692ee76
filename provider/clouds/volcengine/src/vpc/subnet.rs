use ipnet::Ipv6Net;
use ironbridge_core::prelude::*;
use serde_json::Value as Json;

use super::{AVAILABLE, check_cidr};
use crate::client::{Api, Listed, Listing, Params, VPC, parse, text};
use crate::object::{self, Deletion, Object};
use crate::planning;
use crate::tags::Tags;

/// The part of a VPC that lies in one zone.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Subnet {
    /// VPC that it is part of.
    #[schemars(transform = identity)]
    vpc_id: String,
    /// Its IPv4 range. It must lie within the VPC's, and overlap no other subnet's.
    #[schemars(transform = identity, transform = check(check_cidr))]
    cidr_block: String,
    /// Zone that it lies in, such as `cn-beijing-a`.
    #[schemars(transform = replaces)]
    zone_id: String,
    /// Name to show. The cloud uses the id if there is none.
    #[schemars(transform = computed)]
    subnet_name: Option<String>,
    /// A note for people.
    description: Option<String>,
    /// Gives the subnet a /64 of the VPC's IPv6 range.
    #[schemars(transform = computed)]
    enable_ipv6: Option<bool>,
    /// Which of the VPC's 256 /64 ranges that is. Setting it on a new subnet turns IPv6 on; later
    /// it can be chosen only as `enable_ipv6` is turned on.
    #[schemars(transform = computed)]
    ipv6_cidr_block: Option<u8>,
    /// Labels for search and billing.
    #[serde(default)]
    tags: Tags,
    /// `Available`, or `Pending` during a change.
    #[schemars(transform = output)]
    status: Option<String>,
    /// When it was created.
    #[schemars(transform = output)]
    creation_time: Option<String>,
}

impl Listed for Subnet {
    const LISTING: Listing =
        Listing { service: VPC, action: "DescribeSubnets", field: "Subnets", id: "SubnetId" };
}

#[async_trait]
impl Object for Subnet {
    const RESOURCE_TYPE: &str = "subnet";
    const NAME: &str = "SubnetName";
    const AT_REST: &[&str] = AVAILABLE;

    fn definition() -> Definition {
        object::definition("subnet", "subnet", "vpc", "Subnet")
            .referred_to(&[Reference { attribute: "id", held_by: &["subnet_id"] }])
    }

    fn plan(draft: &mut Draft) {
        planning::ipv6_block(draft);
    }

    fn tags(&self) -> &Tags {
        &self.tags
    }

    /// It is always in the project of its VPC.
    fn project(&self) -> Option<&str> {
        None
    }

    fn changes_vpc(&self) -> Option<&str> {
        Some(&self.vpc_id)
    }

    async fn create(&self, api: Api<'_>) -> Result<String> {
        let ipv6_block = self.ipv6_cidr_block.filter(|_| self.enable_ipv6 != Some(false));
        let params = Params::of("VpcId", &self.vpc_id)
            .with("ZoneId", &self.zone_id)
            .with("CidrBlock", &self.cidr_block)
            .with_some("SubnetName", self.subnet_name.as_ref())
            .with_some("Description", self.description.as_ref())
            .with_some("Ipv6CidrBlock", ipv6_block)
            .with_tags(&self.tags);
        Ok(object::create::<Self>(api, "CreateSubnet", params).await?.0)
    }

    /// The create call takes a range, but no bare switch.
    async fn finish(&self, api: Api<'_>, described: &Json) -> Result<bool> {
        // An update that finishes a create finds the same difference by itself.
        let is_missing = self.enable_ipv6 == Some(true) && ipv6_block(described).is_none();
        if !is_missing || api.call.is_unfinished() {
            return Ok(false);
        }
        let (id, switch) = (text(&described["SubnetId"]), Params::of("EnableIpv6", true));
        object::modify::<Self>(api, "ModifySubnetAttributes", id, switch).await.map(|()| true)
    }

    async fn modify(&self, api: Api<'_>, id: &str, prior: &Self) -> Result<()> {
        let switch = self.enable_ipv6.filter(|&on| on != prior.enable_ipv6.unwrap_or_default());
        let changes = Params::default()
            .with_change("SubnetName", &prior.subnet_name, &self.subnet_name)
            .with_change("Description", &prior.description, &self.description)
            .with_some("EnableIpv6", switch)
            .with_some("Ipv6CidrBlock", self.ipv6_cidr_block.filter(|_| switch == Some(true)));
        object::modify::<Self>(api, "ModifySubnetAttributes", id, changes).await
    }

    async fn delete(&self, api: Api<'_>, id: &str) -> Result<Deletion> {
        object::delete::<Self>(api, "DeleteSubnet", id).await
    }

    async fn decode(_: Api<'_>, mut described: Json, known: Option<&Self>) -> Result<Self> {
        let block = ipv6_block(&described);
        described["Ipv6CidrBlock"] = block.or(known.and_then(|it| it.ipv6_cidr_block)).into();
        Ok(Self { enable_ipv6: Some(block.is_some()), ..parse(described)? })
    }
}

/// The API takes the last eight bits of the /64 prefix, but reports the whole range.
fn ipv6_block(described: &Json) -> Option<u8> {
    text(&described["Ipv6CidrBlock"]).parse::<Ipv6Net>().ok().map(|range| range.addr().octets()[7])
}
