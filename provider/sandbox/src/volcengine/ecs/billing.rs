//! How an instance is paid for: by use, by bid, or by subscription.

use serde_json::{Value, json};

use super::{
    VOLUME, catalogue,
    changes::in_status,
    instances::{RUNNING, STOPPED},
    volumes::pay_type,
};
use crate::volcengine::{
    error::{Result, require},
    region::{Region, UNREPORTED, text},
    request::Request,
};

const PREPAID: &str = "PrePaid";
const AT_REST: &[&str] = &[RUNNING, STOPPED];

pub fn set_up(request: &Request, instance: &mut Value) -> Result<()> {
    let strategy =
        request.choice("SpotStrategy", &["NoSpot", "SpotAsPriceGo", "SpotWithPriceLimit"])?;
    let limit: Option<f64> = request.parsed("SpotPriceLimit")?;
    let message = "A limit goes with SpotWithPriceLimit, and only with it.";
    require(
        limit.is_some() == (strategy == "SpotWithPriceLimit"),
        "InvalidSpotPriceLimit",
        message,
    )?;
    instance["SpotStrategy"] = json!(strategy);
    instance["SpotPriceLimit"] = json!(limit.unwrap_or_default());
    set_charge_type(request, instance)
}

fn set_charge_type(request: &Request, instance: &mut Value) -> Result<()> {
    let charge_type = request.choice("InstanceChargeType", &["PostPaid", PREPAID])?;
    let renews = request.flag("AutoRenew")?;
    let renewal: u8 = request.parsed("AutoRenewPeriod")?.unwrap_or(1);
    instance["InstanceChargeType"] = json!(charge_type);
    instance["ExpiredAt"] = json!("");
    instance[UNREPORTED]["AutoRenewPeriod"] =
        json!((renews && charge_type == PREPAID).then_some(renewal));
    if charge_type == PREPAID {
        let message = "A spot instance cannot be a subscription.";
        require(instance["SpotStrategy"] == "NoSpot", "InvalidSpotStrategy.Mismatch", message)?;
        instance["ExpiredAt"] = json!(extended(&request.timestamp(), request)?);
    }
    Ok(())
}

pub fn convert(region: &mut Region, request: &Request) -> Result<Value> {
    require(
        request.flag("AutoPay")?,
        "NotSimulated",
        "An order that is paid later is not simulated.",
    )?;
    let id = request.required("InstanceIds.1")?;
    let instance = in_status(region, request, id, AT_REST)?;
    let differs = instance["InstanceChargeType"] != request.required("InstanceChargeType")?;
    require(differs, "InvalidInstanceChargeType", "The instance is paid for that way already.")?;
    set_charge_type(request, instance)?;
    let (pay_type, includes_data) = (pay_type(instance), request.flag("IncludeDataVolumes")?);
    for volume in region.ids_having(VOLUME, "InstanceId", id) {
        let volume = region.get_mut(VOLUME, &volume)?;
        if includes_data || volume["Kind"] == "system" {
            volume["PayType"] = json!(pay_type);
        }
    }
    Ok(json!({}))
}

pub fn renew(region: &mut Region, request: &Request) -> Result<Value> {
    let instance = subscription(region, request, request.required("InstanceId")?)?;
    instance["ExpiredAt"] = json!(extended(text(&instance["ExpiredAt"]), request)?);
    Ok(json!({}))
}

/// The real cloud keeps the instance for another day. Here it goes at once.
pub fn unsubscribe(region: &mut Region, request: &Request) -> Result<Value> {
    request.flag("UnsubscribeRelatedInstance")?;
    let id = request.required("InstanceID")?;
    let instance_type = text(&subscription(region, request, id)?["InstanceTypeId"]);
    let hardware = catalogue::instance_type(instance_type)?;
    let product = match (hardware["Rdma"].is_object(), hardware["Gpu"].is_object()) {
        (true, _) => "HPC_GPU",
        (_, true) => "GPU_Server",
        _ if instance_type.contains(".ebm") => "ECS_BareMetal",
        _ => "ECS",
    };
    // Clients go by these words.
    let message = "The product code does not match the instance's product.";
    require(request.required("Product")? == product, "ParamInvalid", message)?;
    region.start_task(request, id, "DELETING", None);
    Ok(json!({ "SuccessInstanceInfos": [{ "InstanceID": id, "Product": product }] }))
}

fn subscription<'a>(region: &'a mut Region, request: &Request, id: &str) -> Result<&'a mut Value> {
    let instance = in_status(region, request, id, AT_REST)?;
    let is_prepaid = instance["InstanceChargeType"] == PREPAID;
    require(is_prepaid, "InvalidInstanceChargeType", "It has no subscription.").map(|()| instance)
}

/// The end of a term of the request's months from `start`. Every month has a 28th.
fn extended(start: &str, request: &Request) -> Result<String> {
    request.choice("PeriodUnit", &["Month"])?;
    let months: u32 = request.required_as("Period")?;
    require((1..=60).contains(&months), "InvalidPeriod.Malformed", "Give 1 to 60 months.")?;
    let [year, month, day] = [0..4, 5..7, 8..10].map(|at| start[at].parse::<u32>().unwrap_or(1));
    let end = year * 12 + month - 1 + months;
    Ok(format!("{}-{:02}-{:02}T23:59:59+08:00", end / 12, end % 12 + 1, day.min(28)))
}
