//! What a firewall file, which has a line for each thing, makes of comments, names and addresses.

use std::net::IpAddr;

use ipnet::IpNet;
use ironbridge_core::prelude::*;

use crate::ha::comment;
use crate::section::check_section_name;

/// Whether a configuration sets a value, or may turn out to.
pub fn is_given(value: &Value) -> bool {
    value.is_unknown() || !value.is_zero()
}

/// Flags a comment. Proxmox would write a line break as it is, and read the rest as a rule.
pub fn one_line_comment(schema: &mut schemars::Schema) {
    check(comment::check_for_resource)(schema);
    same_if(|ours, theirs| {
        let [ours, theirs] = [ours, theirs].map(|it| kept(it.as_str().unwrap_or_default()));
        ours == theirs
    })(schema);
}

/// What is sure to be kept of a comment. A rule takes `-` for nothing.
pub fn kept(text: &str) -> &str {
    comment::kept(Some(text)).filter(|text| *text != "-").unwrap_or_default()
}

/// Proxmox takes capitals in the name of a group or IP set, and then cannot find it by that name.
pub fn check_lower_case_name(name: &str) -> Result<(), String> {
    check_section_name(name)?;
    if name.contains(|letter: char| letter.is_ascii_uppercase()) {
        return Err(format!("must be in lower case, as Proxmox stores it, not {name:?}"));
    }
    Ok(())
}

/// An address is the network that holds only it.
pub fn network(text: &str) -> Option<IpNet> {
    text.parse().ok().or_else(|| text.parse::<IpAddr>().ok().map(IpNet::from))
}
