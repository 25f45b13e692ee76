//! The cluster to test on, and the part of it that the tests may use.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::World;

/// The range starts with the ids of guests that cases refer to, then those of guests that cases
/// create with a `vm_id`. The provider allocates the rest.
pub(super) const IDS_PER_ROLE: u32 = 10;
const MIN_ID_COUNT: u32 = 3 * IDS_PER_ROLE;
/// A security group's name has at most 18 characters.
const MAX_PREFIX_LENGTH: usize = 6;
/// The sandbox's storages, and the variable that names the counterpart of each.
const STORAGE_VARIABLES: [(&str, &str); 3] =
    [("local", "DIRECTORY_STORAGE"), ("local-lvm", "BLOCK_STORAGE"), ("shared", "SHARED_STORAGE")];

pub struct Target {
    pub(super) endpoint: String,
    pub(super) api_token: String,
    pub(super) is_insecure: bool,
    pub(super) guest_ids: RangeInclusive<u32>,
    /// With its trailing hyphen.
    pub(super) name_prefix: String,
    /// By the name of the sandbox's storage.
    pub(super) storages: BTreeMap<&'static str, String>,
    pub(super) image_url: Option<String>,
    pub(super) template_url: Option<String>,
    pub(super) has_ssh: bool,
    pub(super) deletes_existing: bool,
}

impl Target {
    pub fn from_environment() -> Result<Self> {
        Self::from_variables(&std::env::vars().collect())
    }

    /// The provider's own `PROXMOX_VE_ENDPOINT` is never used: it may name a production cluster.
    pub fn from_variables(variables: &BTreeMap<String, String>) -> Result<Self> {
        let get_optional = |suffix: &str| {
            let value = variables.get(&format!("IRONBRIDGE_PROXMOX_{suffix}"));
            value.filter(|value| !value.is_empty()).cloned()
        };
        let get_required = |suffix: &str| {
            get_optional(suffix).with_context(|| {
                format!("IRONBRIDGE_PROXMOX_{suffix} is not set. See docs/testing.md.")
            })
        };
        let (endpoint, api_token) = (get_required("ENDPOINT")?, get_required("API_TOKEN")?);
        let ids = get_required("IDS")?;
        let guest_ids = parse_id_range(&ids).with_context(|| {
            format!(
                "IRONBRIDGE_PROXMOX_IDS is {ids:?}; expected a range of at least {MIN_ID_COUNT} \
                 guest ids, such as 9900-9999."
            )
        })?;
        let prefix = get_optional("PREFIX").unwrap_or_else(|| "ibtest".to_owned());
        ensure!(
            prefix.len() <= MAX_PREFIX_LENGTH && prefix.chars().all(|it| it.is_ascii_lowercase()),
            "IRONBRIDGE_PROXMOX_PREFIX is {prefix:?}; expected at most {MAX_PREFIX_LENGTH} \
             lower-case letters."
        );
        let get_storage = |(name, suffix)| Some((name, get_optional(suffix)?));
        Ok(Self {
            endpoint: endpoint.trim_end_matches('/').to_owned(),
            api_token,
            is_insecure: get_optional("INSECURE").is_some_and(|value| value == "1"),
            guest_ids,
            name_prefix: format!("{prefix}-"),
            storages: STORAGE_VARIABLES.into_iter().filter_map(get_storage).collect(),
            image_url: get_optional("IMAGE_URL"),
            template_url: get_optional("TEMPLATE_URL"),
            has_ssh: variables.contains_key("PROXMOX_VE_SSH_USERNAME"),
            deletes_existing: get_optional("CLEANUP").is_some_and(|value| value == "1"),
        })
    }

    pub(super) fn create_world(&self) -> World {
        let mut world = World::reaching(&ironbridge_proxmox::CLOUD, BTreeMap::new());
        let settings = json!({
            "endpoint": self.endpoint, "api_token": self.api_token, "insecure": self.is_insecure,
            "random_vm_ids": true,
            "random_vm_id_start": self.guest_ids.start() + 2 * IDS_PER_ROLE,
            "random_vm_id_end": self.guest_ids.end() + 1,
        });
        world.live_settings = Some(settings.into());
        world
    }
}

fn parse_id_range(text: &str) -> Option<RangeInclusive<u32>> {
    let (first, last) = text.split_once('-')?;
    let (first, last) = (first.trim().parse::<u32>().ok()?, last.trim().parse::<u32>().ok()?);
    let is_valid =
        first >= 100 && last < 999_999_999 && last.checked_sub(first)? + 1 >= MIN_ID_COUNT;
    is_valid.then_some(first..=last)
}
