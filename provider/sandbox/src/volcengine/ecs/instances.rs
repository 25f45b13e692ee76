//! The start and the end of an instance.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use super::{HPC_CLUSTER, VOLUME, billing, catalogue, changes, key_pairs, volumes};
use crate::volcengine::{
    error::{Refusal, Result, require},
    listing,
    region::{Kind, Region, UNREPORTED, fingerprint, items, new_object, text},
    request::{Request, missing},
    vpc::{self, EIP, INTERFACE, SUBNET},
};

pub const INSTANCE: Kind = Kind { prefix: "i", id: "InstanceId", noun: "Instance" };
pub const RUNNING: &str = "RUNNING";
pub const STOPPED: &str = "STOPPED";

pub fn run(region: &mut Region, request: &Request) -> Result<Value> {
    request.pass_over(&["EipId", "IncludeDataVolumes"]);
    if request.parsed("Count")?.unwrap_or(1) != 1 {
        return Err(Refusal::not_simulated("A Count other than 1"));
    }
    let subnet = region.get(SUBNET, request.required("NetworkInterfaces.1.SubnetId")?)?;
    let agents = ["Active", "InActive"];
    let fields = json!({
        "ZoneId": catalogue::zone(request)?, "VpcId": subnet["VpcId"], "StoppedMode": "",
        "HpcClusterId": request.get("HpcClusterId").unwrap_or_default(),
        "DeploymentSetId": changes::deployment_set(region, request)?,
        "CreatedAt": request.timestamp(), "UpdatedAt": request.timestamp(),
        UNREPORTED: {
            "SecurityEnhancementStrategy": request.choice("SecurityEnhancementStrategy", &agents)?,
            "InstallRunCommandAgent": request.flag("InstallRunCommandAgent")?,
            "Boots": 1,
        },
    });
    let mut instance = new_object(request, fields)?;
    let creator = json!({ "Key": "sys:tag:createdBy", "Value": "sandbox" });
    instance["Tags"] = items(&instance["Tags"]).iter().cloned().chain([creator]).collect();
    install(region, request, &mut instance)?;
    set_type(request, &mut instance)?;
    set_processor(request, &mut instance)?;
    check_cluster(region, &instance)?;
    billing::set_up(request, &mut instance)?;

    let id = region.insert(INSTANCE, instance);
    let instance = region.get_mut(INSTANCE, &id)?;
    instance["InstanceName"] = json!(request.given("InstanceName").unwrap_or(&id));
    let host = request.either("Hostname", "HostName").map(str::to_owned);
    instance["Hostname"] = json!(host.unwrap_or_else(|| id.replace("i-", "iv-")));
    let instance = instance.clone();
    volumes::create_all(region, request, &instance)?;
    let interfaces = request.members("NetworkInterfaces");
    require(interfaces.len() <= 3, "LimitExceeded.NetworkInterfaces", "The type takes three.")?;
    for (position, member) in interfaces.iter().enumerate() {
        let role = if position == 0 { "primary" } else { "secondary" };
        vpc::create_interface(region, request, member, &instance, role)?;
    }
    vpc::allocate_eip(region, request, &id)?;
    region.start_task(request, &id, "CREATING", Some(RUNNING));
    Ok(json!({ "InstanceIds": [id] }))
}

/// Installs the request's image, with its logins and user data.
pub fn install(region: &Region, request: &Request, instance: &mut Value) -> Result<()> {
    let image = catalogue::image(request.required("ImageId")?)?;
    for field in ["ImageId", "OsName", "OsType"] {
        instance[field] = image[field].clone();
    }
    let key =
        request.given("KeyPairName").map(|name| key_pairs::named(region, name)).transpose()?;
    for field in ["KeyPairId", "KeyPairName"] {
        instance[field] = key.map_or(json!(""), |key| key[field].clone());
    }
    let has_login = key.is_some() || request.given("Password").is_some();
    let keeps_logins = request.flag("KeepImageCredential")?;
    if keeps_logins && (has_login || image["Visibility"] == "public") {
        let message = "Only a custom image has logins to keep, and then no others may be given.";
        return Err(Refusal::new(412, "InvalidImageId.KeepImageCredentialMismatch", message));
    } else if !keeps_logins && !has_login {
        return Err(missing("PasswordAndKeyPair"));
    }
    let hidden = &mut instance[UNREPORTED];
    hidden["KeepImageCredential"] = json!(keeps_logins);
    (hidden["PasswordDigest"], hidden["UserData"]) = (json!(""), json!(""));
    set_secrets(request, instance)
}

/// Takes the password and the user data, if the request has them.
pub fn set_secrets(request: &Request, instance: &mut Value) -> Result<()> {
    if let Some(password) = request.given("Password") {
        let classes = [
            u8::is_ascii_uppercase,
            u8::is_ascii_lowercase,
            u8::is_ascii_digit,
            u8::is_ascii_punctuation,
        ];
        let used = classes.iter().filter(|is_in| password.as_bytes().iter().any(is_in)).count();
        let message = "Use 8 to 30 characters, of at least three kinds.";
        require(
            (8..=30).contains(&password.len()) && used >= 3,
            "InvalidPassword.Malformed",
            message,
        )?;
        instance[UNREPORTED]["PasswordDigest"] = json!(fingerprint(password));
    }
    if let Some(data) = request.get("UserData") {
        let is_fit = BASE64_STANDARD.decode(data).is_ok_and(|plain| plain.len() <= 16 << 10);
        require(is_fit, "InvalidUserData.Malformed", "Give at most 16 KiB, in base64.")?;
        instance[UNREPORTED]["UserData"] = json!(data);
    }
    Ok(())
}

pub fn set_type(request: &Request, instance: &mut Value) -> Result<()> {
    let id = request
        .either("InstanceTypeId", "InstanceType")
        .ok_or_else(|| missing("InstanceTypeId"))?;
    let hardware = catalogue::instance_type(id)?;
    instance["InstanceTypeId"] = json!(id);
    instance["Cpus"] = hardware["Processor"]["Cpus"].clone();
    instance["MemorySize"] = hardware["Memory"]["Size"].clone();
    check_hardware(instance)
}

pub fn check_hardware(instance: &Value) -> Result<()> {
    let hardware = catalogue::instance_type(text(&instance["InstanceTypeId"]))?;
    if !catalogue::boots(hardware, catalogue::image(text(&instance["ImageId"]))?) {
        return Err(Refusal::new(
            412,
            "InvalidImage.InstanceTypeMismatch",
            "The image needs a GPU.",
        ));
    }
    let fits = hardware["Rdma"].is_object() == (instance["HpcClusterId"] != "");
    require(
        fits,
        "InvalidHpcCluster.InstanceTypeMismatch",
        "HPC types, and only they, need a cluster.",
    )
}

fn set_processor(request: &Request, instance: &mut Value) -> Result<()> {
    let threads: Option<u8> = request.parsed("CpuOptions.ThreadsPerCore")?;
    let numa: Option<u8> = request.parsed("CpuOptions.NumaPerSocket")?;
    let is_fit = text(&instance["InstanceTypeId"]).contains(".ebm") || threads.or(numa).is_none();
    require(is_fit, "InvalidCpuOptions.Unsupported", "Only bare metal takes them.")?;
    instance["CpuOptions"] = json!({ "ThreadsPerCore": threads.unwrap_or(2) });
    instance[UNREPORTED]["NumaPerSocket"] = json!(numa);
    Ok(())
}

fn check_cluster(region: &Region, instance: &Value) -> Result<()> {
    let id = text(&instance["HpcClusterId"]);
    let is_near = id.is_empty() || region.get(HPC_CLUSTER, id)?["ZoneId"] == instance["ZoneId"];
    require(is_near, "InvalidHpcCluster.ZoneMismatch", "The cluster is in another zone.")
}

pub fn describe(region: &Region, request: &Request) -> Result<Value> {
    let filters = ["HpcClusterId", "ProjectName", "Status", "VpcId", "ZoneId"];
    let page = listing::describe(request, INSTANCE, "Instances", &filters, region.all(INSTANCE))?;
    let pick = |object: &Value, fields: &[&str]| -> Value {
        fields.iter().map(|&field| (field, object[field].clone())).collect()
    };
    Ok(listing::amend(page, "Instances", |instance| {
        let id = &text(&instance["InstanceId"]).to_owned();
        let volumes = region.having(VOLUME, "InstanceId", id);
        instance["Volumes"] = volumes.map(|volume| pick(volume, &["VolumeId"])).collect();
        let fields = ["NetworkInterfaceId", "Type", "SubnetId", "VpcId", "PrimaryIpAddress"];
        let interfaces = region.having(INTERFACE, "DeviceId", id);
        instance["NetworkInterfaces"] = interfaces.map(|it| pick(it, &fields)).collect();
        let eip = region.having(EIP, "InstanceId", id).next();
        let eip =
            eip.map(|it| json!({ "AllocationId": it[EIP.id], "IpAddress": it["EipAddress"] }));
        instance["EipAddress"] = json!(eip);
    }))
}

pub fn describe_user_data(region: &Region, request: &Request) -> Result<Value> {
    let instance = region.get(INSTANCE, request.required("InstanceId")?)?;
    Ok(
        json!({ "InstanceId": instance["InstanceId"], "UserData": instance[UNREPORTED]["UserData"] }),
    )
}

pub fn delete(region: &mut Region, request: &Request) -> Result<Value> {
    let id = request.required("InstanceId")?;
    let instance = changes::in_status(region, request, id, &[RUNNING, STOPPED])?;
    let message = "A subscription is cancelled through billing.";
    require(instance["InstanceChargeType"] != "PrePaid", "InvalidInstanceChargeType", message)?;
    region.start_task(request, id, "DELETING", None);
    Ok(json!({}))
}

/// Removes the instance and what goes with it, and frees the rest.
pub fn release(region: &mut Region, id: &str) -> Result<()> {
    for interface in region.ids_having(INTERFACE, "DeviceId", id) {
        region.remove(&interface);
    }
    for volume_id in region.ids_having(VOLUME, "InstanceId", id) {
        let volume = region.get_mut(VOLUME, &volume_id)?;
        (volume["InstanceId"], volume["Status"]) = (json!(""), json!("available"));
        if volume["DeleteWithInstance"] == true {
            region.remove(&volume_id);
        }
    }
    for eip in region.ids_having(EIP, "InstanceId", id) {
        vpc::detach_eip(region, &eip)?;
        if region.get(EIP, &eip)?["ReleaseWithInstance"] == true {
            region.remove(&eip);
        }
    }
    region.remove(id);
    Ok(())
}
