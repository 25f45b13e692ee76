//! Keeps a guest that HA or a person has moved from being replaced for being on another node.
//!
//! State holds the node that has the guest. Private state lists the nodes that it has left without
//! our doing, and a configuration that still names one of those asks for no change.

use ironbridge_core::prelude::*;

const NOTE: &str = "moved_from";

/// Call it from a read that was to find the guest on `expected`.
pub fn note_move(call: &Call, expected: &str, found: &str) {
    // A create that stopped halfway may not have brought the guest to its node at all.
    if expected == found || call.is_unfinished() {
        return;
    }
    let known = call.recall(NOTE).unwrap_or_default();
    let earlier = known.split_whitespace().filter(|node| *node != expected);
    call.remember(NOTE, Some(Vec::from_iter(earlier.chain([expected])).join(" ")));
}

/// Call it once the guest has been put on the configured node.
pub fn forget_moves(call: &Call) {
    call.remember(NOTE, None);
}

/// Plans no change of `node_name` if the guest has only been moved away from there.
pub fn leave_where_moved(draft: &mut Draft) {
    let mut left = draft.recall(NOTE).unwrap_or_default().split_whitespace();
    if left.any(|node| draft.config["node_name"].as_str() == Some(node)) {
        draft.set("node_name", draft.prior["node_name"].clone());
    }
}
