//! How the HA stack names a VM or container.

use ironbridge_core::prelude::*;

/// The prefixes of a guest id: virtual machine and container.
pub const GUEST_TYPES: &[&str] = &["vm", "ct"];

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[schemars(transform = check(check_guest_id))]
pub struct GuestId(pub String);

/// `vm` for `vm:100`.
pub fn guest_type(id: &str) -> &str {
    id.split_once(':').map_or("", |(prefix, _)| prefix)
}

pub fn check_guest_id(id: &str) -> Result<(), String> {
    let is_vmid = |digits: &str| {
        (3..=9).contains(&digits.len())
            && !digits.starts_with('0')
            && digits.bytes().all(|byte| byte.is_ascii_digit())
    };
    match id.split_once(':') {
        Some((prefix, digits)) if GUEST_TYPES.contains(&prefix) && is_vmid(digits) => Ok(()),
        _ => Err(format!("must be a guest id such as \"vm:100\" or \"ct:200\", not {id:?}")),
    }
}
