//! The addresses that a running container has.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::time::Duration;

use ironbridge_core::prelude::*;

use super::Container;
use crate::client::{Entry, SLOWEST_POLL};
use crate::guest::Guest;

/// Upstream's. An address that has not come by then shows at a later refresh.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct WaitForIp {
    /// Waits for an IPv4 address that is neither loopback nor link-local.
    ipv4: bool,
    /// Waits for an IPv6 address that is neither loopback nor link-local.
    ipv6: bool,
}

#[derive(Deserialize)]
struct Interface {
    name: String,
    #[serde(default, rename = "ip-addresses")]
    addresses: Vec<Entry>,
}

/// Each address, with the name of its interface.
pub struct Addresses(Vec<(String, IpAddr)>);

impl Addresses {
    pub async fn ask(guest: &Guest<'_>, call: &Call) -> Result<Self> {
        let interfaces: Option<Vec<Interface>> = guest.get(call, "interfaces").await?;
        let outward = interfaces.iter().flatten().filter(|interface| interface.name != "lo");
        let all = outward.flat_map(|Interface { name, addresses }| {
            addresses.iter().filter_map(|it| Some((name.clone(), it.parsed("ip-address")?)))
        });
        Ok(Self(all.collect()))
    }

    /// After a start. The container is fine without them, so there is no failure.
    pub async fn wait(guest: &Guest<'_>, call: &Call, wanted: &WaitForIp) -> Option<Self> {
        let look =
            || async { Ok(Some(Self::ask(guest, call).await?).filter(|it| it.meet(wanted))) };
        let found = call.with_timeout(PATIENCE).poll("an address", SLOWEST_POLL, look).await;
        if found.is_ok() { found.ok() } else { Self::ask(guest, call).await.ok() }
    }

    fn meet(&self, wanted: &WaitForIp) -> bool {
        let has = |is_v4: bool| {
            self.0.iter().any(|(_, address)| match address {
                IpAddr::V4(address) => is_v4 && !address.is_link_local(),
                IpAddr::V6(address) => !is_v4 && !address.is_unicast_link_local(),
            })
        };
        (has(true) || has(false)) && (has(true) || !wanted.ipv4) && (has(false) || !wanted.ipv6)
    }

    pub fn report(&self, container: &mut Container) {
        let first = |is_v4: bool| {
            let of_kind = self.0.iter().rev().filter(|(_, address)| address.is_ipv4() == is_v4);
            BTreeMap::from_iter(of_kind.map(|(name, address)| (name.clone(), address.to_string())))
        };
        (container.ipv4, container.ipv6) = (first(true), first(false));
    }
}
