//! Users write a date of expiry in RFC 3339. Proxmox counts seconds, with 0 for never.

use chrono::{DateTime, SecondsFormat};
use ironbridge_core::prelude::*;

use crate::client::Entry;

pub const NEVER: &str = "1970-01-01T00:00:00Z";

fn parse(date: &str) -> Option<i64> {
    Some(DateTime::parse_from_rfc3339(date).ok()?.timestamp()).filter(|seconds| *seconds >= 0)
}

pub fn check_date(date: &str) -> Result<(), String> {
    let reason =
        || format!("must be a time since 1970, such as 2030-01-31T18:00:00Z, not {date:?}");
    parse(date).map(drop).ok_or_else(reason)
}

pub fn same_date(ours: &Value, theirs: &Value) -> bool {
    seconds(ours.as_str()) == seconds(theirs.as_str())
}

/// `date` has passed [`check_date`].
pub fn seconds(date: Option<&str>) -> i64 {
    date.and_then(parse).unwrap_or_default()
}

/// The date of a user or token, if it has one.
pub fn date(entry: &Entry) -> Option<String> {
    let seconds = entry.parsed("expire").filter(|seconds| *seconds > 0)?;
    Some(DateTime::from_timestamp(seconds, 0)?.to_rfc3339_opts(SecondsFormat::Secs, true))
}
