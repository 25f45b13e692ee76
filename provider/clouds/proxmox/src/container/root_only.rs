//! The changes of a container that pve-container permits only to `root@pam`.

use ironbridge_core::prelude::*;

use super::Container;
use super::volumes::same_path;
use crate::client::Entry;
use crate::guest::Kind;
use crate::guest::root_only::{Baseline, Comparison, RootOnlyRules};

impl RootOnlyRules for Container {
    const KIND: Kind = Kind::Container;
    const ATTRIBUTES: &[&str] =
        &["hook_script_file_id", "device_passthrough", "features", "mount_point"];

    fn parse_config(config: &Entry) -> Result<Self> {
        Self::from_config(config)
    }

    fn compare(comparison: &mut Comparison<'_>) {
        comparison.check_attribute("hook_script_file_id", "hookscript");
        for (path, ..) in comparison.get_changed_blocks("device_passthrough", None, &[]) {
            comparison.report(&path, "add, change or remove a device passthrough", "");
        }
        compare_features(comparison);
        compare_mount_points(comparison);
    }
}

fn compare_features(comparison: &mut Comparison<'_>) {
    let Some((before, after)) = comparison.get_values("features") else { return };
    // A clone is as privileged as its source, whatever its own configuration says.
    let is_privileged = match comparison.baseline {
        Baseline::CloneConfig => comparison.before["unprivileged"].is_zero(),
        _ => comparison.after["clone"].is_zero() && comparison.after["unprivileged"].is_zero(),
    };
    let has_change = |name: &&str| comparison.has_change(&before[0], &after[0], name);
    if let Some(name) = ["keyctl", "fuse", "mknod", "mount"].into_iter().find(has_change) {
        let action = "change a container feature other than `nesting`";
        comparison.report(&format!("features.0.{name}"), action, "");
    } else if is_privileged && has_change(&"nesting") {
        let action = "change the features of a privileged container";
        comparison.report("features.0.nesting", action, "Or use `unprivileged = true`.");
    }
}

/// Writing a bind or device mount needs root, and removing one does not. One that is unchanged is
/// written only if the blocks before it need its slot; see `MountPoint::write`.
fn compare_mount_points(comparison: &mut Comparison<'_>) {
    let Some((before, after)) = comparison.get_values("mount_point") else { return };
    let mut next_slot = 0;
    for (index, block) in after.items().iter().enumerate() {
        next_slot += 1;
        if !block["volume"].as_str().is_some_and(|volume| volume.starts_with('/')) {
            continue;
        }
        let is_unchanged = |prior: &Value| {
            (block["path"].is_unknown() || same_path(&block["path"], &prior["path"]))
                && !comparison.has_block_change(
                    prior,
                    block,
                    &["path", "size", "path_in_datastore"],
                )
        };
        let (action, alternative) = match before.items().iter().position(is_unchanged) {
            Some(slot) if slot + 1 >= next_slot => {
                next_slot = slot + 1;
                continue;
            }
            Some(_) => (
                "move a bind or device mount to a later slot",
                "Or put new `mount_point` blocks after this one.",
            ),
            None => ("add or change a bind or device mount", ""),
        };
        comparison.report(&format!("mount_point.{index}.volume"), action, alternative);
    }
}
