//! Addresses and names, which Neutron may spell otherwise than the user did.

use std::net::IpAddr;

use ipnet::IpNet;

use crate::client::Api;
use crate::prelude::*;

/// A prefix, or a bare address as the prefix that holds only it.
pub fn prefix(text: &str) -> Option<IpNet> {
    let bare = || text.parse::<IpAddr>().ok().map(IpNet::from);
    text.parse::<IpNet>().ok().or_else(bare).map(|prefix| prefix.trunc())
}

pub fn is_same(ours: &str, theirs: &str) -> bool {
    ours == theirs || prefix(ours).is_some_and(|ours| Some(ours) == prefix(theirs))
}

pub fn same_address(ours: &Value, theirs: &Value) -> bool {
    ours.as_str().zip(theirs.as_str()).is_some_and(|(ours, theirs)| is_same(ours, theirs))
}

/// For MAC addresses and DNS names, which Neutron stores in lower case.
pub fn same_but_for_case(ours: &Value, theirs: &Value) -> bool {
    let both = ours.as_str().zip(theirs.as_str());
    both.is_some_and(|(ours, theirs)| ours.eq_ignore_ascii_case(theirs))
}

pub fn is_network_address(text: &str) -> Result<(), String> {
    match text.parse::<IpNet>() {
        Ok(given) if given == given.trunc() => Ok(()),
        Ok(given) => Err(format!("must be a network's address, such as \"{}\"", given.trunc())),
        Err(_) => Err(format!("must be a prefix, such as \"10.0.0.0/24\", not {text:?}")),
    }
}

pub fn is_absolute_domain(domain: &str) -> Result<(), String> {
    match domain.is_empty() || domain.ends_with('.') {
        true => Ok(()),
        false => Err(format!("must end in a dot, as in \"{domain}.\"")),
    }
}

/// Tries `attempt` with each subnet until one has an address left. With none, Neutron chooses.
pub async fn in_first_free<'a, F>(
    subnets: &'a [String],
    attempt: impl Fn(Option<&'a str>) -> F,
) -> Result<Json>
where
    F: Future<Output = Result<Json>>,
{
    let Some((last, others)) = subnets.split_last() else { return attempt(None).await };
    for subnet in others {
        match attempt(Some(subnet)).await {
            // These are a full subnet's answers. If the cause is another, the last try shows it.
            Err(error) if matches!(error.code(), Some("400" | "404" | "409")) => {}
            settled => return settled,
        }
    }
    attempt(Some(last)).await
}

/// The addresses that a subnet covers.
pub async fn range_of(api: Api<'_>, subnet: &str) -> Result<Option<IpNet>> {
    Ok(api.existing(&super::SUBNETS, subnet).await?["cidr"].as_str().and_then(prefix))
}
