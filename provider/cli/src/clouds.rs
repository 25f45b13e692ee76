//! The clouds that are served. A provider finds its own by name, and never loads the others' code.

use std::sync::LazyLock;

use ironbridge_core::{Cloud, Upstream};
use {
    ironbridge_google as google, ironbridge_openstack as openstack, ironbridge_proxmox as proxmox,
    ironbridge_volcengine as volcengine,
};

static CLOUDS: [(&str, Upstream, &LazyLock<Cloud>); 4] = [
    (proxmox::NAME, proxmox::UPSTREAM, &proxmox::CLOUD),
    (openstack::NAME, openstack::UPSTREAM, &openstack::CLOUD),
    (google::NAME, google::UPSTREAM, &google::CLOUD),
    (volcengine::NAME, volcengine::UPSTREAM, &volcengine::CLOUD),
];

pub fn clouds() -> Vec<&'static Cloud> {
    CLOUDS.iter().map(|(.., cloud)| LazyLock::force(cloud)).collect()
}

pub fn names() -> impl Iterator<Item = &'static str> {
    CLOUDS.iter().map(|(name, ..)| *name)
}

pub fn find(is_wanted: impl Fn(&str, &Upstream) -> bool) -> Option<&'static Cloud> {
    let (.., cloud) = CLOUDS.iter().find(|(name, upstream, _)| is_wanted(name, upstream))?;
    Some(cloud)
}
