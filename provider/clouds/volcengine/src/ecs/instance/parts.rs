//! The objects of other services that an instance is made of.

use serde_json::Value as Json;

use crate::client::{EBS, Listed, Listing, VPC, items, text};

pub struct Volume;
pub struct NetworkInterface;
pub struct Eip;

impl Listed for Volume {
    const LISTING: Listing =
        Listing { service: EBS, action: "DescribeVolumes", field: "Volumes", id: "VolumeId" };
}

impl Listed for NetworkInterface {
    const LISTING: Listing = Listing {
        service: VPC,
        action: "DescribeNetworkInterfaces",
        field: "NetworkInterfaceSets",
        id: "NetworkInterfaceId",
    };
}

impl Listed for Eip {
    const LISTING: Listing = Listing {
        service: VPC,
        action: "DescribeEipAddresses",
        field: "EipAddresses",
        id: "AllocationId",
    };
}

/// The API gives the size as a number or as text.
pub fn volume_size(volume: &Json) -> i64 {
    volume["Size"].as_i64().or_else(|| text(&volume["Size"]).parse().ok()).unwrap_or_default()
}

pub fn primary_interface_id(instance: &Json) -> &str {
    let primary = items(&instance["NetworkInterfaces"]).iter().find(|it| it["Type"] == "primary");
    primary.map_or("", |interface| text(&interface["NetworkInterfaceId"]))
}

/// The calendar months from a prepaid instance's creation to the end of its subscription.
pub fn paid_months(instance: &Json) -> Option<i64> {
    let month = |field: &str| {
        let mut parts = text(&instance[field]).split('-').map(str::parse::<i64>);
        Some(parts.next()?.ok()? * 12 + parts.next()?.ok()?)
    };
    let months = month("ExpiredAt")? - month("CreatedAt")?;
    (instance["InstanceChargeType"] == super::PREPAID).then_some(months)
}

/// Only bare metal lets the user set up the processor.
pub fn is_bare_metal(instance_type: &str) -> bool {
    instance_type.to_lowercase().contains("ebm")
}
