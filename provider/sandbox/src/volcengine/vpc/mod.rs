//! The network service.

mod eips;
mod interfaces;
mod networks;
mod security_groups;

pub use eips::{EIP, allocate as allocate_eip, detach as detach_eip, new_address};
pub use interfaces::{INTERFACE, create as create_interface};
pub use networks::{SUBNET, VPC};
pub use security_groups::SECURITY_GROUP;
use serde_json::{Value, json};

use super::{
    Handler::{self, Read, Write},
    error::{Result, require},
    region::{Kind, Region, new_object},
    request::Request,
    tags,
};

const AVAILABLE: &str = "Available";

pub fn handler(action: &str) -> Option<Handler> {
    Some(match action {
        "CreateVpc" => Write(networks::create_vpc),
        "DescribeVpcs" => Read(networks::describe_vpcs),
        "ModifyVpcAttributes" => Write(networks::modify_vpc),
        "DeleteVpc" => Write(networks::delete_vpc),
        "CreateSubnet" => Write(networks::create_subnet),
        "DescribeSubnets" => Read(networks::describe_subnets),
        "ModifySubnetAttributes" => Write(networks::modify_subnet),
        "DeleteSubnet" => Write(networks::delete_subnet),
        "CreateSecurityGroup" => Write(security_groups::create),
        "DescribeSecurityGroups" => Read(security_groups::describe),
        "DescribeSecurityGroupAttributes" => Read(security_groups::describe_rules),
        "ModifySecurityGroupAttributes" => Write(security_groups::modify),
        "DeleteSecurityGroup" => Write(security_groups::delete),
        "AuthorizeSecurityGroupIngress" | "AuthorizeSecurityGroupEgress" => {
            Write(security_groups::authorize)
        }
        "ModifySecurityGroupRuleDescriptionsIngress"
        | "ModifySecurityGroupRuleDescriptionsEgress" => Write(security_groups::describe_anew),
        "RevokeSecurityGroupIngress" | "RevokeSecurityGroupEgress" => {
            Write(security_groups::revoke)
        }
        "DescribeNetworkInterfaces" => Read(interfaces::describe),
        "ModifyNetworkInterfaceAttributes" => Write(interfaces::modify),
        "AssignIpv6Addresses" => Write(interfaces::assign_ipv6),
        "DescribeEipAddresses" => Read(eips::describe),
        "AssociateEipAddress" => Write(eips::associate),
        "DisassociateEipAddress" => Write(eips::disassociate),
        "TagResources" => Write(tags::create),
        "UntagResources" => Write(tags::delete),
        _ => return None,
    })
}

/// The object, unless it is busy.
fn available<'a>(region: &'a Region, kind: Kind, id: &str) -> Result<&'a Value> {
    let object = region.get(kind, id)?;
    let code = format!("Invalid{}.InvalidStatus", kind.id.trim_end_matches("Id"));
    require(object["Status"] == AVAILABLE, &code, format_args!("{id} is busy.")).map(|()| object)
}

/// Makes an object that takes a task to become available, and is named after its id by default.
fn create(region: &mut Region, request: &Request, kind: Kind, fields: Value) -> Result<String> {
    let mut object = new_object(request, fields)?;
    object["AccountId"] = json!(super::ACCOUNT.to_string());
    object["CreationTime"] = json!(request.timestamp());
    let id = region.insert(kind, object);
    let name = format!("{}Name", kind.id.trim_end_matches("Id"));
    region.get_mut(kind, &id)?[&name] = json!(request.given(&name).unwrap_or(&id));
    region.start_task(request, &id, "Pending", Some(AVAILABLE));
    Ok(id)
}

/// A VPC is busy while something is added to it.
fn occupy_vpc(region: &mut Region, request: &Request, vpc: &str) -> Result<()> {
    available(region, VPC, vpc)?;
    region.start_task(request, vpc, "Pending", Some(AVAILABLE));
    Ok(())
}
