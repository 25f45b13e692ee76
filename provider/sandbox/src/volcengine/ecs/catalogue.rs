//! What is on offer: three zones in each region, and a few images and instance types.

use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::volcengine::{
    error::{Refusal, Result},
    listing,
    region::{Kind, Region, text},
    request::Request,
};

const IMAGE: Kind = Kind { prefix: "image", id: "ImageId", noun: "Image" };
const TYPE: Kind = Kind { prefix: "ecs", id: "InstanceTypeId", noun: "InstanceType" };
pub const VOLUME_TYPES: [&str; 5] = ["ESSD_PL0", "ESSD_PL1", "ESSD_PL2", "ESSD_FlexPL", "PTSSD"];

static IMAGES: LazyLock<[Value; 4]> = LazyLock::new(|| {
    let image = |id: &str, name: &str, platform: &str, version: &str, visibility: &str| {
        let is_own = visibility == "private";
        json!({
            "ImageId": format!("image-{id}"), "ImageName": name, "OsName": name, "OsType": "Linux",
            "Description": "", "Platform": platform, "PlatformVersion": version, "Size": 20,
            "Architecture": "amd64", "BootMode": "UEFI", "Visibility": visibility,
            "Status": "available", "ShareStatus": "", "IsSupportCloudInit": !is_own,
            "IsLTS": platform == "Ubuntu" && !is_own,
            "Tags": if is_own { json!([{ "Key": "team", "Value": "ml" }]) } else { json!([]) },
            "CreatedAt": "2025-01-01T08:00:00+08:00", "UpdatedAt": "2025-01-01T08:00:00+08:00",
        })
    };
    [
        image("ubuntu", "Ubuntu 22.04 64 bit", "Ubuntu", "22.04", "public"),
        image("ubuntu-gpu", "Ubuntu 22.04 with GPU Driver 64 bit", "Ubuntu", "22.04", "public"),
        image("velinux", "veLinux 1.0 64 bit", "veLinux", "1.0", "public"),
        image("custom", "training-base", "Ubuntu", "22.04", "private"),
    ]
});

static TYPES: LazyLock<[Value; 5]> = LazyLock::new(|| {
    let hardware = |family: &str, size: &str, cpus: u32, gpus: u32, rdma: u32| {
        let card = json!({
            "ProductName": "A100", "Count": gpus, "Memory": { "Size": 81_920, "EncryptedSize": 0 },
        });
        json!({
            "InstanceTypeId": format!("ecs.{family}.{size}"),
            "InstanceTypeFamily": format!("ecs.{family}"),
            "Processor": { "Cpus": cpus, "Model": "Xeon", "BaseFrequency": 2.5, "TurboFrequency": 3.5 },
            "Memory": { "Size": cpus * 4096, "EncryptedSize": 0 },
            "Gpu": (gpus > 0).then(|| json!({ "GpuDevices": [card] })),
            "Rdma": (rdma > 0).then(|| json!({ "RdmaNetworkInterfaces": rdma })),
            "Network": {
                "BaselineBandwidthMbps": cpus * 500, "MaximumBandwidthMbps": cpus * 1000,
                "MaximumNetworkInterfaces": 3, "MaximumPrivateIpv4AddressesPerNetworkInterface": 6,
                "MaximumQueuesPerNetworkInterface": 2, "MaximumThroughputKpps": cpus * 100,
            },
            "Volume": { "MaximumCount": 16, "SupportedVolumeTypes": VOLUME_TYPES },
            "LocalVolumes": [], "BaselineCredit": 0, "InitialCredit": 0,
        })
    };
    [
        hardware("g3i", "large", 2, 0, 0),
        hardware("g3i", "xlarge", 4, 0, 0),
        hardware("ebmg3i", "48xlarge", 192, 0, 0),
        hardware("pni2", "3xlarge", 14, 1, 0),
        hardware("hpcpni2", "28xlarge", 112, 8, 4),
    ]
});

fn zones(request: &Request) -> [String; 3] {
    ["a", "b", "c"].map(|letter| format!("{}-{letter}", request.region))
}

/// The zone that the request names.
pub fn zone(request: &Request) -> Result<String> {
    let named = request.required("ZoneId")?;
    let zone = zones(request).into_iter().find(|zone| zone == named);
    zone.ok_or_else(|| Refusal::not_found("ZoneId", named))
}

pub fn image(id: &str) -> Result<&'static Value> {
    IMAGES.iter().find(|it| it[IMAGE.id] == id).ok_or_else(|| Refusal::not_found(IMAGE.noun, id))
}

pub fn instance_type(id: &str) -> Result<&'static Value> {
    TYPES.iter().find(|it| it[TYPE.id] == id).ok_or_else(|| Refusal::not_found(TYPE.noun, id))
}

/// An image with a GPU driver needs a GPU.
pub fn boots(hardware: &Value, image: &Value) -> bool {
    hardware["Gpu"].is_object() || !text(&image["ImageName"]).contains("GPU")
}

pub fn describe_zones(_: &Region, request: &Request) -> Result<Value> {
    let ids = request.list("ZoneIds");
    let found =
        zones(request).into_iter().filter(|it| ids.is_empty() || ids.contains(&it.as_str()));
    Ok(json!({ "Zones": Value::from_iter(found.map(|zone| json!({ "ZoneId": zone }))) }))
}

pub fn describe_images(_: &Region, request: &Request) -> Result<Value> {
    request.pass_over(&["IsTls"]);
    let hardware = request.given("InstanceTypeId").map(instance_type).transpose()?;
    let (cloud_init, long_term) = (request.parsed("IsSupportCloudInit")?, request.parsed("IsLTS")?);
    let statuses = request.list("Status");
    let found = IMAGES.iter().filter(|image| {
        hardware.is_none_or(|hardware| boots(hardware, image))
            && cloud_init.is_none_or(|wanted: bool| image["IsSupportCloudInit"] == wanted)
            && long_term.is_none_or(|wanted: bool| image["IsLTS"] == wanted)
            && (statuses.is_empty() || statuses.contains(&text(&image["Status"])))
    });
    let filters = ["ImageName", "OsType", "Platform", "Visibility"];
    listing::describe(request, IMAGE, "Images", &filters, found)
}

pub fn describe_types(_: &Region, request: &Request) -> Result<Value> {
    let image = request.given("ImageId").map(image).transpose()?;
    let found = TYPES.iter().filter(|hardware| image.is_none_or(|image| boots(hardware, image)));
    listing::describe(request, TYPE, "InstanceTypes", &[], found)
}
