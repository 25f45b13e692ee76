use std::collections::BTreeMap;

use crate::collection::take;
use crate::prelude::*;
use crate::quota::Limits;

/// A project's limits in Cinder, where -1 means no limit. Only an admin may set them. Those that
/// are left out stay as they are, and a destroy leaves all as they are.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct QuotaSet {
    /// The project.
    #[schemars(transform = identity)]
    project_id: String,
    #[serde(flatten)]
    region: Region,
    /// Most volumes.
    #[schemars(transform = computed)]
    volumes: Option<i64>,
    /// Most snapshots.
    #[schemars(transform = computed)]
    snapshots: Option<i64>,
    /// Most gigabytes, over all volumes and snapshots.
    #[schemars(transform = computed)]
    gigabytes: Option<i64>,
    /// Largest size of one volume.
    #[schemars(transform = computed)]
    per_volume_gigabytes: Option<i64>,
    /// Most backups.
    #[schemars(transform = computed)]
    backups: Option<i64>,
    /// Most gigabytes, over all backups.
    #[schemars(transform = computed)]
    backup_gigabytes: Option<i64>,
    /// Most volume groups.
    #[schemars(transform = computed)]
    groups: Option<i64>,
    /// Limits for single volume types, under keys such as `volumes_fast`, `gigabytes_fast` and
    /// `snapshots_fast`. Removing a key leaves its limit as it is; -1 lifts it.
    #[serde(default)]
    #[schemars(transform = each(check(is_limit)))]
    volume_type_quota: BTreeMap<String, String>,
}

impl Limits for QuotaSet {
    const KIND: Kind = Kind::new(Service::Volume, "quota_set", "quota_sets").under("os-quota-sets");

    fn definition() -> Definition {
        definition("volume quota", "blockstorage_quotaset_v3", "blockstorage/QuoteSetV3")
            .spelled_out(&[
                "volumes",
                "snapshots",
                "gigabytes",
                "per_volume_gigabytes",
                "backups",
                "backup_gigabytes",
                "groups",
            ])
    }

    fn adjust_request(limits: &mut Json) {
        let by_type = take(limits, "volume_type_quota").unwrap_or_default();
        for (key, limit) in by_type.as_object().into_iter().flatten() {
            limits[key] = json!(text(limit).parse::<i64>().ok());
        }
    }

    /// Cinder lists every type of the cloud. An import takes those that have a limit.
    fn adjust_reply(limits: &mut Json, known: Option<&Self>) {
        let is_ours = |(key, limit): &(&String, &Json)| match known {
            Some(known) => known.volume_type_quota.contains_key(*key),
            None => {
                **limit != -1
                    && ["volumes_", "gigabytes_", "snapshots_"].iter().any(|it| key.starts_with(it))
            }
        };
        let ours = limits.as_object().into_iter().flatten().filter(is_ours);
        limits["volume_type_quota"] =
            ours.map(|(key, limit)| (key.clone(), limit.to_string())).collect();
    }
}

fn is_limit(text: &str) -> Result<(), String> {
    text.parse::<i64>().map(drop).map_err(|_| format!("must be a whole number, not {text:?}"))
}
