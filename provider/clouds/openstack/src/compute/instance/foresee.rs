//! What a planned server needs of the cloud, and what its update does to the guest.

use super::devices::{self, BlockDevice};
use crate::client::Client;
use crate::foresight::{Need, Wanted};
use crate::prelude::*;

/// A rebuild is warned of by the plan itself, even where the cloud cannot be asked.
pub fn warn_of_resize(proposal: &Proposal, findings: &mut Diagnostics) {
    let prior = proposal.prior;
    let is_running =
        prior["power_state"].as_str().is_some_and(|it| it.eq_ignore_ascii_case("active"));
    if is_running && proposal.sets("flavor_id") {
        let cause =
            if proposal.config["flavor_id"].is_zero() { "flavor_name" } else { "flavor_id" };
        findings.warn(
            cause.into(),
            format!("Resizing server '{}' reboots it", prior["name"].as_str().unwrap_or_default()),
            "Another flavor is shown as an update in place, but Nova shuts the guest down, may move \
             it to another host, and starts it again. It keeps its disks and its addresses.",
        );
    }
}

/// The flavor, images and volume types that the change would be the first to use.
pub fn wanted(client: &Client, proposal: &Proposal) -> Vec<Need> {
    let mut needs = Vec::new();
    if proposal.sets("flavor_id") {
        needs.extend(chosen(client, proposal, "flavor", [Wanted::FlavorId, Wanted::FlavorName]));
    }
    if proposal.sets("image_id") && uses_own_image(proposal) {
        needs.extend(chosen(client, proposal, "image", [Wanted::ImageId, Wanted::ImageName]));
    }
    // No update acts on a block device.
    let blocks = proposal.config["block_device"].items().iter().filter(|_| proposal.is_create());
    for (at, block) in blocks.enumerate() {
        let path = |name| format!("block_device.{at}.{name}");
        if block["source_type"].as_str() == Some("image") {
            needs.extend(Wanted::ImageId.named_at(proposal, &path("uuid")));
        }
        needs.extend(Wanted::VolumeType.named_at(proposal, &path("volume_type")));
    }
    needs
}

/// An id counts before a name, and the configuration before the environment.
fn chosen(client: &Client, proposal: &Proposal, noun: &str, ways: [Wanted; 2]) -> Option<Need> {
    let attributes = ["id", "name"].map(|part| format!("{noun}_{part}"));
    let mut ways = ways.into_iter().zip(&attributes);
    match ways.clone().find(|(_, attribute)| !proposal.config[attribute.as_str()].is_zero()) {
        Some((wanted, attribute)) => wanted.named_at(proposal, attribute),
        None => ways.find_map(|(wanted, attribute)| wanted.named_by_variable(client, attribute)),
    }
}

/// Whether `image_id` and `image_name` certainly count, and no block device takes their place.
fn uses_own_image(proposal: &Proposal) -> bool {
    let config = proposal.config;
    if !proposal.is_create() {
        return proposal.prior["image_id"].as_str() != Some(super::attributes::NO_IMAGE);
    }
    let is_named = !config["image_id"].is_zero() || !config["image_name"].is_zero();
    let blocks = Vec::<BlockDevice>::deserialize(Json::from(&config["block_device"]));
    config["block_device"].is_zero()
        || (is_named && blocks.is_ok_and(|blocks| !devices::boots_from_volume(&blocks)))
}
