//! Private networks, and what may pass through them.

mod network;
mod rule;
mod rule_key;
mod security_group;
mod subnet;

pub use network::Vpc;
pub use rule::Rule;
pub use security_group::SecurityGroup;
pub use subnet::Subnet;

const AVAILABLE: &[&str] = &["Available"];

fn check_cidr(text: &str) -> Result<(), String> {
    let misfit = |_| format!("must be an address range such as \"10.0.0.0/16\", not {text:?}");
    text.parse::<ipnet::IpNet>().map(drop).map_err(misfit)
}
