//! The compute service, and the volumes of its instances.

mod billing;
mod catalogue;
mod changes;
mod hpc_clusters;
mod instances;
mod key_pairs;
mod volumes;

pub use billing::unsubscribe;
pub use catalogue::zone;
pub use hpc_clusters::HPC_CLUSTER;
pub use instances::{INSTANCE, release as release_instance};
pub use key_pairs::KEY_PAIR;
use serde_json::json;
pub use volumes::VOLUME;

use super::{
    Handler::{self, Read, Write},
    region::Region,
    tags, vpc,
};

pub fn handler(action: &str) -> Option<Handler> {
    Some(match action {
        "DescribeZones" => Read(catalogue::describe_zones),
        "DescribeImages" => Read(catalogue::describe_images),
        "DescribeInstanceTypes" => Read(catalogue::describe_types),
        "CreateHpcCluster" => Write(hpc_clusters::create),
        "DescribeHpcClusters" => Read(hpc_clusters::describe),
        "ModifyHpcClusterAttribute" => Write(hpc_clusters::modify),
        "DeleteHpcCluster" => Write(hpc_clusters::delete),
        "CreateKeyPair" => Write(key_pairs::create),
        "ImportKeyPair" => Write(key_pairs::import),
        "DescribeKeyPairs" => Read(key_pairs::describe),
        "ModifyKeyPairAttribute" => Write(key_pairs::modify),
        "DeleteKeyPairs" => Write(key_pairs::delete),
        "RunInstances" => Write(instances::run),
        "DescribeInstances" => Read(instances::describe),
        "DescribeUserData" => Read(instances::describe_user_data),
        "DeleteInstance" => Write(instances::delete),
        "StopInstance" => Write(changes::stop),
        "StartInstance" => Write(changes::start),
        "ModifyInstanceAttribute" => Write(changes::modify_attributes),
        "ModifyInstanceSpec" => Write(changes::modify_type),
        "ReplaceSystemVolume" => Write(changes::replace_system),
        "ModifyInstanceDeployment" => Write(changes::modify_deployment),
        "DescribeDeploymentSets" => Read(changes::describe_deployment_sets),
        "ModifyInstanceChargeType" => Write(billing::convert),
        "RenewInstance" => Write(billing::renew),
        "CreateTags" => Write(tags::create),
        "DeleteTags" => Write(tags::delete),
        _ => return None,
    })
}

pub fn storage_handler(action: &str) -> Option<Handler> {
    Some(match action {
        "DescribeVolumes" => Read(volumes::describe),
        "ExtendVolume" => Write(volumes::extend),
        _ => return None,
    })
}

/// A region starts with a few of the objects that an instance can name but no served type makes.
pub fn new_region() -> Region {
    let mut region = Region::default();
    for _ in 0..2 {
        region.insert(changes::DEPLOYMENT_SET, json!({ "Strategy": "Availability" }));
        vpc::new_address(&mut region, json!({ "Bandwidth": 1, "ISP": "BGP", "InstanceId": "" }));
    }
    region
}
