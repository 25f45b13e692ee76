//! Public addresses.

use serde_json::{Value, json};

use super::AVAILABLE;
use crate::volcengine::{
    ecs::INSTANCE,
    error::{Result, require},
    listing,
    region::{Kind, Region},
    request::Request,
};

pub const EIP: Kind = Kind { prefix: "eip", id: "AllocationId", noun: "Eip" };

/// Adds an address, from a range that is kept for documentation.
pub fn new_address(region: &mut Region, mut fields: Value) -> String {
    let mut addresses = (1..=254).map(|host| format!("203.0.113.{host}"));
    let free = addresses.find(|it| region.having(EIP, "EipAddress", it).next().is_none());
    fields["EipAddress"] = json!(free);
    fields["Status"] = json!(AVAILABLE);
    region.insert(EIP, fields)
}

/// Makes the address that a new instance asks for, if it does.
pub fn allocate(region: &mut Region, request: &Request, instance: &str) -> Result<()> {
    if !request.params.keys().any(|name| name.starts_with("EipAddress.")) {
        return Ok(());
    }
    let charging = request.choice("EipAddress.ChargeType", &["PayByBandwidth", "PayByTraffic"])?;
    let (billing_type, most) = if charging == "PayByTraffic" { (3, 200) } else { (2, 500) };
    let bandwidth = request.parsed("EipAddress.BandwidthMbps")?.unwrap_or(1);
    let message = format!("Give 1 to {most} Mbps.");
    require((1..=most).contains(&bandwidth), "InvalidBandwidth.Malformed", message)?;
    let carriers =
        ["BGP", "ChinaMobile", "ChinaTelecom", "ChinaUnicom", "SingleLine_BGP", "Static_BGP"];
    let fields = json!({
        "BillingType": billing_type,
        "Bandwidth": bandwidth,
        "ISP": request.choice("EipAddress.ISP", &carriers)?,
        "BandwidthPackageId": request.get("EipAddress.BandwidthPackageId").unwrap_or_default(),
        "ReleaseWithInstance": request.flag("EipAddress.ReleaseWithInstance")?,
    });
    let id = new_address(region, fields);
    attach(region, &id, instance)
}

pub fn describe(region: &Region, request: &Request) -> Result<Value> {
    listing::describe(request, EIP, "EipAddresses", &["Status"], region.all(EIP))
}

pub fn associate(region: &mut Region, request: &Request) -> Result<Value> {
    request.required("InstanceType")?;
    request.choice("InstanceType", &["EcsInstance"])?;
    attach(region, request.required("AllocationId")?, request.required("InstanceId")?)?;
    Ok(json!({}))
}

pub fn disassociate(region: &mut Region, request: &Request) -> Result<Value> {
    let (id, instance) = (request.required("AllocationId")?, request.required("InstanceId")?);
    let is_attached = region.get(EIP, id)?["InstanceId"] == instance;
    require(is_attached, "InvalidEip.InstanceMismatch", "It is not attached to the instance.")?;
    detach(region, id).map(|()| json!({}))
}

fn attach(region: &mut Region, id: &str, instance: &str) -> Result<()> {
    region.get(INSTANCE, instance)?;
    let has_none = region.having(EIP, "InstanceId", instance).next().is_none();
    let eip = region.get_mut(EIP, id)?;
    let message = "The address or the instance is already taken.";
    require(has_none && eip["Status"] == AVAILABLE, "InvalidEip.Attached", message)?;
    (eip["InstanceId"], eip["Status"]) = (json!(instance), json!("Attached"));
    Ok(())
}

pub fn detach(region: &mut Region, id: &str) -> Result<()> {
    let eip = region.get_mut(EIP, id)?;
    (eip["InstanceId"], eip["Status"]) = (json!(""), json!(AVAILABLE));
    Ok(())
}
