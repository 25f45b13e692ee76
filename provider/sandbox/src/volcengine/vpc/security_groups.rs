//! Security groups and their rules.

use std::net::IpAddr;

use ipnet::IpNet;
use serde_json::{Value, json};

use super::{INTERFACE, available, occupy_vpc};
use crate::volcengine::{
    error::{Refusal, Result, require},
    listing,
    region::{Kind, Region, UNREPORTED, copy_fields, items},
    request::Request,
};

pub const SECURITY_GROUP: Kind =
    Kind { prefix: "sg", id: "SecurityGroupId", noun: "SecurityGroupId" };
/// Everything of a rule but its description.
const RULE_KEY: [&str; 8] = [
    "Direction",
    "Protocol",
    "PortStart",
    "PortEnd",
    "CidrIp",
    "SourceGroupId",
    "Policy",
    "Priority",
];

pub fn create(region: &mut Region, request: &Request) -> Result<Value> {
    let vpc = request.required("VpcId")?;
    let fields = json!({
        "VpcId": vpc,
        "Type": request.choice("Type", &["normal", "cidr_only"])?,
        "ServiceManaged": request.flag("ServiceManaged")?,
    });
    occupy_vpc(region, request, vpc)?;
    Ok(json!({ "SecurityGroupId": super::create(region, request, SECURITY_GROUP, fields)? }))
}

pub fn describe(region: &Region, request: &Request) -> Result<Value> {
    let (filters, all) = (["VpcId", "ProjectName"], region.all(SECURITY_GROUP));
    listing::describe(request, SECURITY_GROUP, "SecurityGroups", &filters, all)
}

pub fn describe_rules(region: &Region, request: &Request) -> Result<Value> {
    let group = region.get(SECURITY_GROUP, request.required("SecurityGroupId")?)?;
    let filters = ["Direction", "Protocol", "CidrIp", "SourceGroupId"];
    let filters = filters.map(|name| (name, request.given(name)));
    let passes = |rule: &&Value| {
        filters.iter().all(|(name, wanted)| wanted.is_none_or(|wanted| rule[*name] == wanted))
    };
    let mut described = listing::reported(group);
    described["Permissions"] = rules(group).iter().filter(passes).cloned().collect();
    Ok(described)
}

pub fn modify(region: &mut Region, request: &Request) -> Result<Value> {
    request.pass_over(&["ProjectName", "Tags"]);
    let id = request.required("SecurityGroupId")?;
    available(region, SECURITY_GROUP, id)?;
    copy_fields(
        region.get_mut(SECURITY_GROUP, id)?,
        request,
        &["SecurityGroupName", "Description"],
    );
    Ok(json!({}))
}

pub fn delete(region: &mut Region, request: &Request) -> Result<Value> {
    let id = request.required("SecurityGroupId")?;
    let is_default = available(region, SECURITY_GROUP, id)?["Type"] == "default";
    require(!is_default, "InvalidSecurityGroup.Default", "It goes with its VPC.")?;
    let names_it = |group: &Value| {
        group["SecurityGroupId"] != id && rules(group).iter().any(|it| it["SourceGroupId"] == id)
    };
    let is_used = region.all(SECURITY_GROUP).any(names_it)
        || region.having(INTERFACE, "SecurityGroupIds", id).next().is_some();
    require(!is_used, "InvalidSecurityGroup.InUse", "An interface or a rule still names it.")?;
    region.remove(id);
    Ok(json!({}))
}

pub fn authorize(region: &mut Region, request: &Request) -> Result<Value> {
    if let Some(source) = request.given("SourceGroupId") {
        let group = region.get(SECURITY_GROUP, request.required("SecurityGroupId")?)?;
        let source = region.get(SECURITY_GROUP, source)?;
        let code = "InvalidSecurityGroup.VpcMismatch";
        require(group["VpcId"] == source["VpcId"], code, "The source is in another VPC.")?;
        let is_fit = group["Type"] != "cidr_only" && source["Type"] != "cidr_only";
        require(is_fit, "InvalidSecurityRule.Malformed", "A cidr_only group takes only ranges.")?;
    }
    change_rules(region, request, |rules, named, position| match position {
        Some(_) => {
            Err(Refusal::new(409, "InvalidSecurityRule.Conflict", "The group has the rule."))
        }
        None => {
            rules.push(named);
            Ok(())
        }
    })
}

pub fn describe_anew(region: &mut Region, request: &Request) -> Result<Value> {
    change_rules(region, request, |rules, named, position| {
        rules[position.ok_or_else(no_such_rule)?] = named;
        Ok(())
    })
}

pub fn revoke(region: &mut Region, request: &Request) -> Result<Value> {
    change_rules(region, request, |rules, _, position| {
        rules.remove(position.ok_or_else(no_such_rule)?);
        Ok(())
    })
}

fn no_such_rule() -> Refusal {
    Refusal::not_found("SecurityRule", "The rule")
}

/// The list of groups leaves the rules out.
fn rules(group: &Value) -> &[Value] {
    items(&group[UNREPORTED]["Permissions"])
}

/// `change` is given the group's rules, the rule that the request names, and where that is.
fn change_rules(
    region: &mut Region,
    request: &Request,
    change: fn(&mut Vec<Value>, Value, Option<usize>) -> Result<()>,
) -> Result<Value> {
    let (id, named) = (request.required("SecurityGroupId")?, named_rule(request)?);
    let mut rules = rules(available(region, SECURITY_GROUP, id)?).to_vec();
    let position = rules.iter().position(|rule| RULE_KEY.iter().all(|it| rule[it] == named[it]));
    change(&mut rules, named, position)?;
    rules.sort_by_key(Value::to_string);
    region.get_mut(SECURITY_GROUP, id)?[UNREPORTED]["Permissions"] = json!(rules);
    Ok(json!({}))
}

fn named_rule(request: &Request) -> Result<Value> {
    request.pass_over(&["Direction"]);
    let protocol = request.required("Protocol")?;
    let (start, end): (i32, i32) =
        (request.required_as("PortStart")?, request.required_as("PortEnd")?);
    let has_fit_ports = match protocol {
        "tcp" | "udp" => 1 <= start && start <= end && end <= 65_535,
        "icmp" | "icmpv6" | "all" => (start, end) == (-1, -1),
        _ => return Err(Refusal::malformed("SecurityRuleProtocol")),
    };
    require(has_fit_ports, "InvalidSecurityRulePort.Malformed", "The ports do not fit.")?;
    let priority = request.parsed("Priority")?.unwrap_or(1);
    require(
        (1..=100).contains(&priority),
        "InvalidSecurityRulePriority.Malformed",
        "Give 1 to 100.",
    )?;
    let (cidr, source) = (request.given("CidrIp"), request.given("SourceGroupId"));
    let message = "Give either CidrIp or SourceGroupId.";
    require(cidr.is_some() != source.is_some(), "InvalidSecurityRule.Malformed", message)?;
    let is_range = |text: &str| text.parse::<IpNet>().is_ok() || text.parse::<IpAddr>().is_ok();
    require(cidr.is_none_or(is_range), "InvalidCidr.Malformed", "CidrIp is not an address range.")?;
    Ok(json!({
        "Direction": if request.required("Action")?.ends_with("Egress") { "egress" } else { "ingress" },
        "Protocol": protocol, "PortStart": start, "PortEnd": end,
        "CidrIp": cidr.unwrap_or_default(), "SourceGroupId": source.unwrap_or_default(),
        "Policy": request.choice("Policy", &["accept", "drop"])?, "Priority": priority,
        "Description": request.get("Description").unwrap_or_default(),
    }))
}
