//! The Proxmox settings in [`crate::Options`].

/// A Proxmox VE version. Later versions compare as greater.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Version {
    /// 8.4, which has HA groups and no HA rules.
    V8,
    /// 9.2.3.
    V9_2,
    /// 9.3.1.
    #[default]
    V9_3,
}

/// The credentials that the sandbox passes to clients.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Login {
    /// [`super::LEAST_PRIVILEGE_TOKEN`]. Its user, role and ACL entry are added to the cluster.
    #[default]
    LeastPrivilegeToken,
    /// [`super::API_TOKEN`], which has every privilege but cannot set root-only options.
    RootToken,
    /// [`super::USERNAME`] and [`super::PASSWORD`].
    RootPassword,
}
