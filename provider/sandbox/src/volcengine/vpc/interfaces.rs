//! The network interfaces of instances.

use std::net::{Ipv4Addr, Ipv6Addr};

use ipnet::Ipv6Net;
use serde_json::{Value, json};

use super::{SECURITY_GROUP, SUBNET, available, networks::ipv4_range_of};
use crate::volcengine::{
    error::{Refusal, Result, require},
    listing,
    region::{Kind, Region, text, texts},
    request::Request,
};

pub const INTERFACE: Kind =
    Kind { prefix: "eni", id: "NetworkInterfaceId", noun: "NetworkInterface" };

/// Makes the interface whose parameters start with `member`.
pub fn create(
    region: &mut Region,
    request: &Request,
    member: &str,
    instance: &Value,
    role: &str,
) -> Result<()> {
    let subnet_id = request.required(&format!("{member}.SubnetId"))?;
    let subnet = available(region, SUBNET, subnet_id)?;
    let is_near = ["ZoneId", "VpcId"].iter().all(|field| subnet[field] == instance[field]);
    require(is_near, "InvalidSubnet.ZoneMismatch", "The subnet is in another zone or VPC.")?;
    let wanted: Option<Ipv4Addr> = request.parsed(&format!("{member}.PrimaryIpAddress"))?;
    let taken = Vec::from_iter(region.having(INTERFACE, "SubnetId", subnet_id));
    let is_free =
        |it: &Ipv4Addr| taken.iter().all(|other| other["PrimaryIpAddress"] != it.to_string());
    // The first host is the gateway.
    let hosts = ipv4_range_of(subnet).hosts().skip(1);
    let address = hosts.filter(|host| wanted.is_none_or(|it| it == *host)).find(is_free);
    let unavailable =
        || Refusal::new(400, "InvalidPrivateIp.Malformed", "No such address is free.");
    let interface = json!({
        "Type": role, "Status": "InUse", "DeviceId": instance["InstanceId"], "SubnetId": subnet_id,
        "VpcId": subnet["VpcId"], "ZoneId": subnet["ZoneId"], "IPv6Sets": [],
        "PrimaryIpAddress": address.ok_or_else(unavailable)?,
        "SecurityGroupIds": groups(region, request, &format!("{member}.SecurityGroupIds"), subnet)?,
    });
    region.insert(INTERFACE, interface);
    Ok(())
}

pub fn describe(region: &Region, request: &Request) -> Result<Value> {
    let (filters, all) = (["VpcId", "SubnetId", "Type"], region.all(INTERFACE));
    listing::describe(request, INTERFACE, "NetworkInterfaceSets", &filters, all)
}

pub fn modify(region: &mut Region, request: &Request) -> Result<Value> {
    let id = request.required("NetworkInterfaceId")?;
    let groups = groups(region, request, "SecurityGroupIds", region.get(INTERFACE, id)?)?;
    region.get_mut(INTERFACE, id)?["SecurityGroupIds"] = groups;
    Ok(json!({}))
}

pub fn assign_ipv6(region: &mut Region, request: &Request) -> Result<Value> {
    let id = request.required("NetworkInterfaceId")?;
    let interface = region.get(INTERFACE, id)?;
    let subnet = text(&interface["SubnetId"]);
    let range = text(&region.get(SUBNET, subnet)?["Ipv6CidrBlock"]).parse::<Ipv6Net>();
    let no_ipv6 = |_| Refusal::new(400, "InvalidSubnet.DisableIpv6", "The subnet has no IPv6.");
    let range = range.map_err(no_ipv6)?;
    let neighbours = region.having(INTERFACE, "SubnetId", subnet);
    let taken = Vec::from_iter(neighbours.flat_map(|other| texts(&other["IPv6Sets"])));
    let is_free = |address: &Ipv6Addr| !taken.contains(&address.to_string().as_str());

    let count: u8 = request.parsed("Ipv6AddressCount")?.unwrap_or_default();
    let mut added = Vec::from_iter(range.hosts().skip(2).filter(is_free).take(count.into()));
    for member in request.members("Ipv6Address") {
        let address = request.required_as(&member)?;
        let is_fit = count == 0 && range.contains(&address) && is_free(&address);
        require(is_fit, "InvalidIpv6.Malformed", format_args!("{address} cannot be assigned."))?;
        added.push(address);
    }
    let mut all = Vec::from_iter(added.iter().map(ToString::to_string));
    all.extend(texts(&interface["IPv6Sets"]).into_iter().map(str::to_owned));
    require(!added.is_empty() && all.len() <= 10, "LimitExceeded.Ipv6", "Give 1 to 10 addresses.")?;
    all.sort();
    region.get_mut(INTERFACE, id)?["IPv6Sets"] = json!(all);
    Ok(json!({ "NetworkInterfaceId": id, "Ipv6Set": added }))
}

/// The security groups that a list parameter names, which must be in the VPC of `neighbour`.
fn groups(region: &Region, request: &Request, name: &str, neighbour: &Value) -> Result<Value> {
    let mut ids = request.list(name);
    require((1..=5).contains(&ids.len()), "LimitExceeded.SecurityGroups", "Give 1 to 5 groups.")?;
    for id in &ids {
        let is_near = available(region, SECURITY_GROUP, id)?["VpcId"] == neighbour["VpcId"];
        require(
            is_near,
            "InvalidSecurityGroup.VpcMismatch",
            format_args!("{id} is in another VPC."),
        )?;
    }
    ids.sort_unstable();
    Ok(json!(ids))
}
