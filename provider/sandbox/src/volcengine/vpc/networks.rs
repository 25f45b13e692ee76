//! VPCs and their subnets.

use std::net::IpAddr;

use ipnet::{Ipv4Net, Ipv6Net};
use serde_json::{Value, json};

use super::{AVAILABLE, INTERFACE, SECURITY_GROUP, available, create, occupy_vpc};
use crate::volcengine::{
    ecs::zone,
    error::{Refusal, Result, require},
    listing,
    region::{Kind, Region, copy_fields, text},
    request::Request,
};

pub const VPC: Kind = Kind { prefix: "vpc", id: "VpcId", noun: "Vpc" };
pub const SUBNET: Kind = Kind { prefix: "subnet", id: "SubnetId", noun: "Subnet" };

pub fn create_vpc(region: &mut Region, request: &Request) -> Result<Value> {
    let range = ipv4_range(request)?;
    let id = create(region, request, VPC, json!({ "CidrBlock": range.to_string() }))?;
    let vpc = region.get_mut(VPC, &id)?;
    vpc["RouteTableIds"] = json!([id.replace("vpc", "vtb")]);
    vpc["Ipv6CidrBlock"] = json!("");
    vpc["DnsServers"] = json!([]);
    change_vpc(vpc, request)?;
    let default_group = json!({
        "SecurityGroupName": "Default", "Type": "default", "VpcId": id, "Status": AVAILABLE,
        "ProjectName": vpc["ProjectName"], "CreationTime": request.timestamp(),
    });
    region.insert(SECURITY_GROUP, default_group);
    Ok(json!({ "VpcId": id }))
}

pub fn describe_vpcs(region: &Region, request: &Request) -> Result<Value> {
    let page = listing::describe(request, VPC, "Vpcs", &["ProjectName"], region.all(VPC))?;
    Ok(listing::amend(page, "Vpcs", |vpc| {
        let id = text(&vpc["VpcId"]).to_owned();
        vpc["SubnetIds"] = json!(region.ids_having(SUBNET, "VpcId", &id));
        vpc["SecurityGroupIds"] = json!(region.ids_having(SECURITY_GROUP, "VpcId", &id));
        for empty in ["NatGatewayIds", "SecondaryCidrBlocks", "UserCidrBlocks", "AssociateCens"] {
            vpc[empty] = json!([]);
        }
    }))
}

pub fn modify_vpc(region: &mut Region, request: &Request) -> Result<Value> {
    request.pass_over(&["ProjectName", "Tags"]);
    let id = request.required("VpcId")?;
    available(region, VPC, id)?;
    let has_ipv6 = region.having(SUBNET, "VpcId", id).any(|subnet| subnet["Ipv6CidrBlock"] != "");
    let is_free = !has_ipv6 || request.parsed("EnableIpv6")? != Some(false);
    require(is_free, "InvalidVpc.InUse", "A subnet of the VPC has IPv6.")?;
    let vpc = region.get_mut(VPC, id)?;
    copy_fields(vpc, request, &["VpcName", "Description"]);
    change_vpc(vpc, request).map(|()| json!({}))
}

fn change_vpc(vpc: &mut Value, request: &Request) -> Result<()> {
    if !request.members("DnsServers").is_empty() {
        let mut servers = request.list("DnsServers");
        let is_fit = servers.len() <= 5 && servers.iter().all(|it| it.parse::<IpAddr>().is_ok());
        require(is_fit, "InvalidDnsServers.Malformed", "Give up to five IP addresses.")?;
        servers.sort_unstable();
        vpc["DnsServers"] = json!(servers);
    }
    let chosen: Option<Ipv6Net> = request.parsed("Ipv6CidrBlock")?;
    match request.parsed("EnableIpv6")? {
        Some(true) if vpc["Ipv6CidrBlock"] == "" => {
            let is_fit = chosen.is_none_or(|range| range.prefix_len() == 56);
            require(is_fit, "InvalidIpv6CidrBlock.Malformed", "A VPC has a /56.")?;
            let number = text(&vpc["VpcId"])[6..].parse::<u16>().unwrap_or_default();
            let own = format!("2001:db8:{number}::/56");
            vpc["Ipv6CidrBlock"] = json!(chosen.map_or(own, |range| range.to_string()));
        }
        Some(false) => vpc["Ipv6CidrBlock"] = json!(""),
        _ => {}
    }
    vpc["UpdateTime"] = json!(request.timestamp());
    Ok(())
}

pub fn delete_vpc(region: &mut Region, request: &Request) -> Result<Value> {
    let id = request.required("VpcId")?;
    available(region, VPC, id)?;
    let groups = region.ids_having(SECURITY_GROUP, "VpcId", id);
    // One of the groups is the default one.
    let is_empty = groups.len() <= 1 && region.having(SUBNET, "VpcId", id).next().is_none();
    require(is_empty, "InvalidVpc.InUse", "The VPC still has subnets or security groups.")?;
    groups.iter().for_each(|group| region.remove(group));
    region.remove(id);
    Ok(json!({}))
}

pub fn create_subnet(region: &mut Region, request: &Request) -> Result<Value> {
    let (vpc_id, range) = (request.required("VpcId")?, ipv4_range(request)?);
    let vpc = region.get(VPC, vpc_id)?;
    let is_inside = ipv4_range_of(vpc).contains(&range) && range.prefix_len() <= 29;
    require(is_inside, "InvalidSubnetCidr.Malformed", "The range must lie within the VPC's.")?;
    let overlaps = |other: Ipv4Net| other.contains(&range) || range.contains(&other);
    if region.having(SUBNET, "VpcId", vpc_id).map(ipv4_range_of).any(overlaps) {
        return Err(Refusal::new(
            409,
            "InvalidSubnetCidr.Conflict",
            "Another subnet has the range.",
        ));
    }
    let ipv6 =
        request.parsed("Ipv6CidrBlock")?.map(|number| ipv6_range(region, vpc_id, Some(number)));
    let fields = json!({
        "VpcId": vpc_id, "ZoneId": zone(request)?, "CidrBlock": range.to_string(),
        "Ipv6CidrBlock": ipv6.transpose()?.unwrap_or_default(),
    });
    occupy_vpc(region, request, vpc_id)?;
    Ok(json!({ "SubnetId": create(region, request, SUBNET, fields)? }))
}

pub fn describe_subnets(region: &Region, request: &Request) -> Result<Value> {
    listing::describe(request, SUBNET, "Subnets", &["VpcId", "ZoneId"], region.all(SUBNET))
}

pub fn modify_subnet(region: &mut Region, request: &Request) -> Result<Value> {
    request.pass_over(&["Tags"]);
    let id = request.required("SubnetId")?;
    let (subnet, number) = (available(region, SUBNET, id)?, request.parsed("Ipv6CidrBlock")?);
    let ipv6 = match request.parsed("EnableIpv6")? {
        Some(true) if subnet["Ipv6CidrBlock"] == "" => {
            ipv6_range(region, text(&subnet["VpcId"]), number)?
        }
        Some(false) => String::new(),
        _ => text(&subnet["Ipv6CidrBlock"]).to_owned(),
    };
    let subnet = region.get_mut(SUBNET, id)?;
    subnet["Ipv6CidrBlock"] = json!(ipv6);
    copy_fields(subnet, request, &["SubnetName", "Description"]);
    Ok(json!({}))
}

pub fn delete_subnet(region: &mut Region, request: &Request) -> Result<Value> {
    let id = request.required("SubnetId")?;
    available(region, SUBNET, id)?;
    let is_empty = region.having(INTERFACE, "SubnetId", id).next().is_none();
    require(is_empty, "InvalidSubnet.InUse", "The subnet still has network interfaces.")?;
    region.remove(id);
    Ok(json!({}))
}

fn ipv4_range(request: &Request) -> Result<Ipv4Net> {
    let range = request.required("CidrBlock")?.parse::<Ipv4Net>().ok();
    range.filter(|range| *range == range.trunc()).ok_or_else(|| Refusal::malformed("Cidr"))
}

pub fn ipv4_range_of(object: &Value) -> Ipv4Net {
    text(&object["CidrBlock"]).parse().unwrap_or_default()
}

/// The /64 of this number in the VPC's range, or else the first that is free.
fn ipv6_range(region: &Region, vpc: &str, number: Option<u8>) -> Result<String> {
    let whole = text(&region.get(VPC, vpc)?["Ipv6CidrBlock"]).parse::<Ipv6Net>();
    let no_ipv6 = |_| Refusal::new(400, "InvalidParameter.EnableIpv6", "The VPC has no IPv6.");
    let all = whole.map_err(no_ipv6)?.subnets(64).into_iter().flatten().zip(0..=u8::MAX);
    let mut wanted =
        all.filter(|(_, at)| number.is_none_or(|it| it == *at)).map(|it| it.0.to_string());
    let is_free = |range: &String| {
        region.having(SUBNET, "VpcId", vpc).all(|subnet| subnet["Ipv6CidrBlock"] != *range)
    };
    let taken = || Refusal::new(409, "InvalidSubnetCidr.IPv6Conflict", "Another subnet has it.");
    wanted.find(is_free).ok_or_else(taken)
}
