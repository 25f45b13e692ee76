//! Puts an instance together from what three services say of it.

use futures_util::future::try_join_all;
use ironbridge_core::{Error, Result};
use serde_json::{Value as Json, json};

use super::attributes::{DataVolume, Instance, Interface};
use super::parts::{NetworkInterface, Volume, paid_months, volume_size};
use super::user_data;
use crate::client::{Api, ECS, Listed, Params, items, parse, text};
use crate::ecs::instance_types;
use crate::object::is_at_rest;

pub async fn instance(api: Api<'_>, described: Json, known: Option<&Instance>) -> Result<Instance> {
    let id = text(&described["InstanceId"]);
    let (mut volumes, interfaces, reported_data, hardware) = tokio::try_join!(
        volumes(api, &described),
        parts::<NetworkInterface>(api, &described["NetworkInterfaces"]),
        api.read(ECS, "DescribeUserData", Params::of("InstanceId", id)),
        instance_types::describe(api, text(&described["InstanceTypeId"])),
    )?;
    volumes.sort_by(|a, b| text(&a["VolumeName"]).cmp(text(&b["VolumeName"])));
    let (system, data): (Vec<_>, Vec<_>) =
        volumes.into_iter().partition(|it| it["Kind"] == "system");
    let (primary, others): (Vec<_>, Vec<_>) =
        interfaces.into_iter().partition(|it| it["Type"] == "primary");
    let (Some(system), Some(primary)) = (system.first(), primary.first()) else {
        return incomplete(&described, known);
    };

    let volume_ids = items(&described["Volumes"]).iter().map(|it| &it["VolumeId"]);
    let gathered = json!({
        "InstanceType": described["InstanceTypeId"],
        "HostName": described.get("Hostname").unwrap_or(&described["HostName"]),
        "DeploymentSetIdComputed": described["DeploymentSetId"],
        "DeploymentSetId": null,
        "EipAddress": null,
        "UserData": user_data::for_state(text(&reported_data["UserData"])),
        "IsGpu": hardware["Gpu"].is_object(),
        "GpuDevices": Vec::from_iter(items(&hardware["Gpu"]["GpuDevices"]).iter().map(gpu_device)),
        "VolumeIds": Vec::from_iter(volume_ids),
        "SystemVolumeId": system["VolumeId"],
        "SystemVolumeType": system["VolumeType"],
        "SystemVolumeSize": volume_size(system),
        "NetworkInterfaceId": primary["NetworkInterfaceId"],
        "SubnetId": primary["SubnetId"],
        "SecurityGroupIds": items(&primary["SecurityGroupIds"]),
        "PrimaryIpAddress": primary["PrimaryIpAddress"],
        "Ipv6Addresses": primary["IPv6Sets"],
        "Ipv6AddressCount": items(&primary["IPv6Sets"]).len(),
        "SecondaryNetworkInterfaces": others,
    });
    let fields = [&described, &gathered].into_iter().filter_map(Json::as_object).flatten();
    let mut instance: Instance =
        parse(fields.map(|(name, it)| (name.clone(), it.clone())).collect())?;
    instance.data_volumes = data.iter().map(data_volume).collect();
    instance.period = paid_months(&described);
    if let Some(known) = known {
        instance.follow(known);
    }
    Ok(instance)
}

impl Instance {
    /// Keeps what the cloud has no opinion on: the order of blocks, and values without effect.
    fn follow(&mut self, known: &Self) {
        // A subscription that is longer than what was written fulfils it.
        if self.period.is_none() || (known.period.is_some() && known.period < self.period) {
            self.period = known.period;
        }
        if !self.has_price_limit() {
            self.spot_price_limit = known.spot_price_limit;
        }
        sort_like(&mut self.data_volumes, &known.data_volumes, DataVolume::eq);
        let fits = |ours: &Interface, theirs: &Interface| {
            let address = ours.primary_ip_address.as_ref();
            (&ours.subnet_id, &ours.security_group_ids)
                == (&theirs.subnet_id, &theirs.security_group_ids)
                && address.is_none_or(|it| Some(it) == theirs.primary_ip_address.as_ref())
        };
        sort_like(
            &mut self.secondary_network_interfaces,
            &known.secondary_network_interfaces,
            fits,
        );
    }
}

/// Another order would replace the instance, and the API promises none.
fn sort_like<T>(actual: &mut Vec<T>, known: &[T], fits: impl Fn(&T, &T) -> bool) {
    let take = |ours| actual.iter().position(|it| fits(ours, it)).map(|at| actual.remove(at));
    let matched: Vec<_> = known.iter().map(take).collect();
    let mut rest = std::mem::take(actual).into_iter();
    actual.extend(matched.into_iter().filter_map(|found| found.or_else(|| rest.next())));
    actual.extend(rest);
}

/// An instance on its way up or down, or one that failed to start, may lack its parts. Reporting
/// them as absent would replace it, and an error would keep it from being destroyed.
fn incomplete(described: &Json, known: Option<&Instance>) -> Result<Instance> {
    let status = text(&described["Status"]);
    match known.filter(|_| !is_at_rest::<Instance>(described)) {
        Some(known) => Ok(Instance { status: Some(status.to_owned()), ..known.clone() }),
        None => Err(Error::new(format!(
            "It is {status}, and the API shows no system volume or no primary interface for it."
        ))
        .next_step("Try again shortly, and check that this user may read both.")),
    }
}

async fn parts<T: Listed>(api: Api<'_>, references: &Json) -> Result<Vec<Json>> {
    let reads = items(references).iter().map(|it| api.find::<T>(text(&it[T::LISTING.id])));
    Ok(try_join_all(reads).await?.into_iter().flatten().collect())
}

async fn volumes(api: Api<'_>, instance: &Json) -> Result<Vec<Json>> {
    match parts::<Volume>(api, &instance["Volumes"]).await {
        // A user who is confined to a project may list volumes only by naming it.
        Err(error) if error.code() == Some("AccessDenied") => {
            let filter = Params::of("InstanceId", text(&instance["InstanceId"]))
                .with("ProjectName", text(&instance["ProjectName"]));
            api.list::<Volume>(filter).await
        }
        result => result,
    }
}

fn data_volume(volume: &Json) -> DataVolume {
    DataVolume {
        volume_type: text(&volume["VolumeType"]).to_owned(),
        size: volume_size(volume),
        delete_with_instance: volume["DeleteWithInstance"] == true,
    }
}

fn gpu_device(device: &Json) -> Json {
    json!({
        "ProductName": device["ProductName"],
        "Count": device["Count"],
        "MemorySize": device["Memory"]["Size"],
        "EncryptedMemorySize": device["Memory"]["EncryptedSize"],
    })
}
