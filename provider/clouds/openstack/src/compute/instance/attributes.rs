use std::collections::BTreeMap;

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};

use super::devices::BlockDevice;
use super::networks::Network;
use super::placement::{SchedulerHint, same_zone};
use super::power;
use crate::prelude::*;

/// What state holds as `image_id` for a server that boots from a volume.
pub const NO_IMAGE: &str = "Attempt to boot from volume - no image supplied";
/// What state holds as `image_name` when the image has been deleted.
pub const IMAGE_GONE: &str = "Image not found";

/// A virtual machine.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Instance {
    #[serde(flatten)]
    pub(super) region: Region,
    /// Name of the server. It need not be unique.
    pub(super) name: String,
    /// Image to boot from, unless a `block_device` is. A change rebuilds the server in place, which
    /// wipes its root disk. The default is `OS_IMAGE_ID`.
    #[schemars(transform = computed)]
    #[schemars(transform = same_if(|_, theirs| theirs.as_str() == Some(NO_IMAGE)))]
    pub(super) image_id: Option<String>,
    /// The same by name, if `image_id` is not set. The default is `OS_IMAGE_NAME`.
    #[schemars(transform = computed)]
    #[schemars(transform = same_if(|_, theirs| theirs.as_str() == Some(IMAGE_GONE)))]
    pub(super) image_name: Option<String>,
    /// Flavor of the server. A change resizes it, which restarts it. The default is `OS_FLAVOR_ID`.
    #[schemars(transform = computed)]
    pub(super) flavor_id: Option<String>,
    /// The same by name, if `flavor_id` is not set. The default is `OS_FLAVOR_NAME`.
    #[schemars(transform = computed)]
    pub(super) flavor_name: Option<String>,
    /// What cloud-init gets at the first boot, as text or in Base64. State holds its SHA-1.
    #[schemars(transform = replaces, transform = stored_as(sha1))]
    pub(super) user_data: Option<String>,
    /// Names or ids of the security groups for the ports that Nova makes.
    #[schemars(transform = computed)]
    pub(super) security_groups: Option<BTreeSet<String>>,
    /// Availability zone to ask for, without comparing it to the one that the server gets.
    #[schemars(transform = replaces, transform = not_read_back)]
    #[schemars(transform = conflicts_with(&["availability_zone"]))]
    pub(super) availability_zone_hints: Option<String>,
    /// Availability zone of the server. An admin may write `zone:host`.
    #[schemars(transform = computed, transform = replaces, transform = same_if(same_zone))]
    pub(super) availability_zone: Option<String>,
    /// Instead of `network` blocks: `auto` has Nova find or make a network, and `none` gives none.
    #[schemars(transform = replaces, transform = not_read_back)]
    #[schemars(transform = one_of(&["auto", "none"]), transform = conflicts_with(&["network"]))]
    pub(super) network_mode: Option<String>,
    /// Its network interfaces, in order. Without any, Nova takes the project's only network.
    #[serde(default)]
    #[schemars(transform = computed, transform = replaces)]
    pub(super) network: Vec<Network>,
    /// Hypervisor that runs it. Only an admin sees or sets this.
    #[schemars(transform = computed, transform = replaces)]
    #[schemars(transform = conflicts_with(&["personality"]))]
    pub(super) hypervisor_hostname: Option<String>,
    /// Keys and values that the guest can read. Those that others have set stay.
    #[serde(default)]
    pub(super) metadata: BTreeMap<String, String>,
    /// Also gives the guest its metadata on a disk.
    #[schemars(transform = replaces, transform = not_read_back)]
    pub(super) config_drive: Option<bool>,
    /// Password for the guest's administrator. A change needs an agent in the guest.
    #[schemars(transform = not_read_back)]
    pub(super) admin_pass: Option<Secret>,
    /// Name of the key pair to put on the server.
    #[schemars(transform = replaces)]
    pub(super) key_pair: Option<String>,
    /// Disks and volumes that it starts with.
    #[serde(default)]
    #[schemars(transform = not_read_back)]
    pub(super) block_device: Vec<BlockDevice>,
    /// Where the scheduler may place it. The hints of all blocks apply together.
    #[serde(default)]
    #[schemars(transform = set, transform = not_read_back)]
    pub(super) scheduler_hints: Vec<SchedulerHint>,
    /// Files to put on the root disk. A change rebuilds the server, which wipes that disk.
    #[serde(default)]
    #[schemars(transform = set, transform = not_read_back)]
    pub(super) personality: Vec<File>,
    /// Shuts the guest down before the server is deleted.
    #[schemars(transform = local, transform = default_to(false))]
    pub(super) stop_before_destroy: Option<bool>,
    /// Deletes it at once, even where the cloud keeps deleted servers for a while.
    #[schemars(transform = local, transform = default_to(false))]
    pub(super) force_delete: Option<bool>,
    /// `active`, `shutoff`, `paused` or `shelved_offloaded`. State may hold any status of Nova's. A
    /// server that has failed, is being rescued or is in the middle of a task is left as it is.
    #[schemars(transform = default_to("active"))]
    #[schemars(transform = check(power::is_choice), transform = same_if(power::same_state))]
    pub(super) power_state: Option<String>,
    #[serde(flatten)]
    pub(super) tags: Tags,
    /// Ways round the habits of particular clouds.
    #[serde(default)]
    #[schemars(transform = set, transform = local, length(max = 1))]
    pub(super) vendor_options: Vec<VendorOptions>,
    /// First fixed IPv4 address, or that of the network marked as `access_network`.
    #[schemars(transform = output)]
    pub(super) access_ip_v4: Option<String>,
    /// First fixed IPv6 address, or that of the network marked as `access_network`.
    #[schemars(transform = output)]
    pub(super) access_ip_v6: Option<String>,
    /// All of its metadata, whoever set it.
    #[serde(default)]
    #[schemars(transform = output)]
    pub(super) all_metadata: BTreeMap<String, String>,
    /// When it was created, as in `2027-01-02 03:51:18 +0000 UTC`.
    #[schemars(transform = output)]
    pub(super) created: Option<String>,
    /// When it last changed, in the same form.
    #[schemars(transform = output, transform = changes_on_update)]
    pub(super) updated: Option<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct File {
    /// Absolute path in the guest.
    pub file: String,
    /// Text of the file.
    pub content: String,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct VendorOptions {
    /// Waits for the cloud to confirm a resize by itself.
    #[schemars(transform = default_to(false))]
    pub ignore_resize_confirmation: Option<bool>,
    /// Detaches the ports that `network` names before the server is deleted.
    #[schemars(transform = default_to(false))]
    pub detach_ports_before_destroy: Option<bool>,
}

pub(super) fn sha1(text: &str) -> String {
    hex::encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, text.as_bytes()))
}
