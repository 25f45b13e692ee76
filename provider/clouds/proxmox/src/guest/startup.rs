//! A guest's turn when its node boots or shuts down.

use ironbridge_core::prelude::*;

use crate::client::Entry;
use crate::properties::Properties;

/// Upstream's way to say "not set".
const UNSET: i64 = -1;

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Startup {
    /// Guests start from the lowest number up, and shut down in reverse. -1 leaves it open.
    #[serde(default = "unset")]
    pub order: i64,
    /// Seconds to wait after starting this guest, before the next. -1 for Proxmox's default.
    #[serde(default = "unset")]
    pub up_delay: i64,
    /// Seconds that this guest gets to shut down. -1 for Proxmox's default.
    #[serde(default = "unset")]
    pub down_delay: i64,
}

fn unset() -> i64 {
    UNSET
}

impl Startup {
    pub fn from_config(config: &Entry) -> Result<Option<Self>> {
        let Some(startup) = config.properties("startup", "order") else { return Ok(None) };
        let field = |key| startup.get(key).map(|value| value.unwrap_or(UNSET));
        Ok(Some(Self {
            order: field("order")?,
            up_delay: field("up")?,
            down_delay: field("down")?,
        }))
    }

    /// The `startup` option; empty if nothing is set.
    pub fn to_properties(&self) -> Properties {
        let mut startup = Properties::new("");
        for (key, value) in
            [("order", self.order), ("up", self.up_delay), ("down", self.down_delay)]
        {
            startup.set_unless(key, &value.max(UNSET), &UNSET);
        }
        startup
    }
}
