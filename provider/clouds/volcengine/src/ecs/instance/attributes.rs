use std::collections::BTreeSet;

use ironbridge_core::prelude::*;

use super::user_data;
use crate::tags::Tags;

/// A virtual or bare-metal machine, with its volumes and network interfaces.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Instance {
    /// Its hardware, such as `ecs.hpcpni2.28xlarge`. A change restarts the instance.
    pub(super) instance_type: String,
    /// Image to boot. A change installs the system anew, and erases the system volume.
    pub(super) image_id: String,
    /// Zone to run in. It is always that of the subnet.
    #[schemars(transform = computed, transform = replaces)]
    pub(super) zone_id: Option<String>,
    /// HPC cluster to join. Instance types with RDMA need one.
    #[schemars(transform = replaces)]
    pub(super) hpc_cluster_id: Option<String>,
    /// Deployment set that spreads instances over hosts. A change restarts the instance, and
    /// removing the attribute takes it out of the set.
    #[schemars(transform = not_read_back)]
    pub(super) deployment_set_id: Option<String>,
    /// Processor settings. Only bare-metal (`ebm`) types take them.
    #[schemars(transform = computed)]
    pub(super) cpu_options: Option<CpuOptions>,
    /// Name to show.
    #[schemars(transform = computed)]
    pub(super) instance_name: Option<String>,
    /// A note for people.
    #[schemars(transform = computed)]
    pub(super) description: Option<String>,
    /// Name by which the system knows itself.
    #[schemars(transform = computed, transform = replaces)]
    pub(super) host_name: Option<String>,
    /// Project that the instance belongs to. A change moves it.
    #[schemars(transform = computed)]
    pub(super) project_name: Option<String>,
    /// Labels for search and billing.
    #[serde(default)]
    pub(super) tags: Tags,

    /// The administrator's password. A change restarts the instance.
    #[schemars(transform = not_read_back)]
    pub(super) password: Option<Secret>,
    /// Key pair to log in with. A change applies only together with one of `image_id`.
    pub(super) key_pair_name: Option<String>,
    /// Keeps the logins that a custom image holds, in place of `password` and `key_pair_name`. It
    /// applies when an image is installed.
    #[schemars(transform = not_read_back)]
    pub(super) keep_image_credential: Option<bool>,
    /// A script or cloud-init document, plain or in base64. Text that is valid base64 is taken
    /// to be base64.
    #[schemars(transform = computed, transform = same_if(user_data::same))]
    pub(super) user_data: Option<String>,
    /// Whether Volcengine's security agent is installed in a public image.
    #[schemars(transform = replaces, transform = not_read_back)]
    #[schemars(transform = one_of(&["Active", "InActive"]), transform = default_to("Active"))]
    pub(super) security_enhancement_strategy: Option<String>,
    /// Installs the agent that runs remote commands. It applies only at creation.
    #[schemars(transform = not_read_back)]
    pub(super) install_run_command_agent: Option<bool>,

    /// `PostPaid` to pay by use, or `PrePaid` for a subscription, which a destroy cancels.
    #[schemars(transform = computed, transform = one_of(&["PostPaid", "PrePaid"]))]
    pub(super) instance_charge_type: Option<String>,
    /// For `PrePaid`: the months to buy. Raising it later renews the subscription until it spans
    /// that many months from the instance's creation. It never shrinks.
    #[schemars(transform = default_to(12))]
    pub(super) period: Option<i64>,
    /// Renews the subscription when it ends. It applies as the instance becomes `PrePaid`.
    #[schemars(transform = not_read_back, transform = default_to(true))]
    pub(super) auto_renew: Option<bool>,
    /// The months that each such renewal buys.
    #[schemars(transform = not_read_back, transform = default_to(1))]
    pub(super) auto_renew_period: Option<i64>,
    /// Makes a change of `instance_charge_type` apply to the data volumes too.
    #[schemars(transform = not_read_back)]
    pub(super) include_data_volumes: Option<bool>,
    /// Bids for spare capacity, which the cloud may take back: at the going price, or up to
    /// `spot_price_limit`.
    #[schemars(transform = computed, transform = replaces)]
    #[schemars(transform = one_of(&["NoSpot", "SpotAsPriceGo", "SpotWithPriceLimit"]))]
    pub(super) spot_strategy: Option<String>,
    /// For `SpotWithPriceLimit`: the highest price for an hour.
    #[schemars(transform = replaces)]
    pub(super) spot_price_limit: Option<f64>,

    /// Type of the system volume, such as `ESSD_PL0`.
    #[schemars(transform = replaces)]
    pub(super) system_volume_type: String,
    /// Its size in GiB. It can only grow.
    pub(super) system_volume_size: i64,
    /// Further volumes. If there are blocks, they must list every data volume that is attached.
    #[serde(default)]
    #[schemars(transform = computed, length(max = 15))]
    pub(super) data_volumes: Vec<DataVolume>,

    /// Subnet of the primary interface.
    #[schemars(transform = replaces)]
    pub(super) subnet_id: String,
    /// Security groups of the primary interface.
    #[schemars(length(min = 1, max = 5))]
    pub(super) security_group_ids: BTreeSet<String>,
    /// IPv4 address of the primary interface.
    #[schemars(transform = computed, transform = replaces)]
    pub(super) primary_ip_address: Option<String>,
    /// How many IPv6 addresses the cloud is to choose for the primary interface.
    #[schemars(transform = computed, transform = replaces, range(min = 1, max = 10))]
    #[schemars(transform = conflicts_with(&["ipv6_addresses"]))]
    pub(super) ipv6_address_count: Option<i64>,
    /// IPv6 addresses of the primary interface, from the subnet's range.
    #[serde(default)]
    #[schemars(transform = computed, transform = replaces, length(max = 10))]
    #[schemars(transform = each(same_if(same_address)))]
    pub(super) ipv6_addresses: BTreeSet<String>,
    /// Further network interfaces.
    #[serde(default)]
    #[schemars(transform = computed, transform = replaces)]
    pub(super) secondary_network_interfaces: Vec<Interface>,
    /// An existing public address to attach. It outlives the instance.
    #[schemars(transform = replaces, transform = not_read_back)]
    #[schemars(transform = conflicts_with(&["eip_address"]))]
    pub(super) eip_id: Option<String>,
    /// A public address that is made and released with the instance.
    #[schemars(transform = replaces, transform = not_read_back)]
    pub(super) eip_address: Option<EipAddress>,

    /// The same as `id`.
    #[schemars(transform = output)]
    pub(super) instance_id: Option<String>,
    /// Such as `RUNNING` or `STOPPED`.
    #[schemars(transform = output)]
    pub(super) status: Option<String>,
    /// Whether it is charged for while it is stopped.
    #[schemars(transform = output)]
    pub(super) stopped_mode: Option<String>,
    /// Number of virtual CPUs.
    #[schemars(transform = output)]
    pub(super) cpus: Option<i64>,
    /// Main memory, in MiB.
    #[schemars(transform = output)]
    pub(super) memory_size: Option<i64>,
    /// Whether it has accelerators.
    #[schemars(transform = output)]
    pub(super) is_gpu: Option<bool>,
    /// Those accelerators, one entry for each model.
    #[schemars(transform = output)]
    pub(super) gpu_devices: Option<Vec<GpuDevice>>,
    /// Full name of its system.
    #[schemars(transform = output)]
    pub(super) os_name: Option<String>,
    /// `Linux` or `Windows`.
    #[schemars(transform = output)]
    pub(super) os_type: Option<String>,
    /// Id of the key pair that it accepts.
    #[schemars(transform = output)]
    pub(super) key_pair_id: Option<String>,
    /// VPC of its subnet.
    #[schemars(transform = output)]
    pub(super) vpc_id: Option<String>,
    /// Id of the primary interface.
    #[schemars(transform = output)]
    pub(super) network_interface_id: Option<String>,
    /// Id of the system volume.
    #[schemars(transform = output)]
    pub(super) system_volume_id: Option<String>,
    /// Ids of all its volumes.
    #[schemars(transform = output)]
    pub(super) volume_ids: Option<Vec<String>>,
    /// The deployment set that it is in, whoever put it there.
    #[schemars(transform = output)]
    pub(super) deployment_set_id_computed: Option<String>,
    /// When it was created.
    #[schemars(transform = output)]
    pub(super) created_at: Option<String>,
    /// When it last changed.
    #[schemars(transform = output, transform = changes_on_update)]
    pub(super) updated_at: Option<String>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct CpuOptions {
    /// 1 turns hyper-threading off.
    #[schemars(transform = computed, transform = replaces)]
    pub threads_per_core: Option<i64>,
    /// NUMA nodes in each socket. 1 turns sub-NUMA clustering off.
    #[schemars(transform = replaces, transform = not_read_back)]
    pub numa_per_socket: Option<i64>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DataVolume {
    /// Type of the volume, such as `ESSD_PL0`.
    #[schemars(transform = replaces)]
    pub volume_type: String,
    /// Its size in GiB.
    #[schemars(transform = replaces)]
    pub size: i64,
    /// Deletes the volume with the instance. Otherwise it stays, and is charged for.
    #[serde(default)]
    #[schemars(transform = replaces, transform = default_to(true))]
    pub delete_with_instance: bool,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Interface {
    /// Subnet of the interface, in the instance's VPC and zone.
    pub subnet_id: String,
    /// Its security groups.
    #[schemars(length(min = 1, max = 5))]
    pub security_group_ids: BTreeSet<String>,
    /// Its IPv4 address.
    #[schemars(transform = computed)]
    pub primary_ip_address: Option<String>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct EipAddress {
    /// `PayByBandwidth` or `PayByTraffic`.
    #[schemars(transform = default_to("PayByBandwidth"))]
    pub charge_type: Option<String>,
    /// Carrier of the address, such as `BGP` or `ChinaMobile`.
    #[schemars(transform = default_to("BGP"))]
    pub isp: Option<String>,
    /// Its highest bandwidth.
    #[schemars(transform = default_to(1))]
    pub bandwidth_mbps: Option<i64>,
    /// A shared bandwidth package for it to draw on.
    pub bandwidth_package_id: Option<String>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct GpuDevice {
    /// Model of the card.
    pub product_name: Option<String>,
    /// Number of such cards.
    pub count: Option<i64>,
    /// Memory of each, in MiB.
    pub memory_size: Option<i64>,
    /// The part of it that is encrypted, in MiB.
    pub encrypted_memory_size: Option<i64>,
}

fn same_address(ours: &Value, theirs: &Value) -> bool {
    let address = |value: &Value| value.as_str()?.parse::<std::net::Ipv6Addr>().ok();
    address(ours).is_some() && address(ours) == address(theirs)
}
