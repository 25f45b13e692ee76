//! Devices of the node that a container may use.

use ironbridge_core::prelude::*;

use crate::client::Entry;
use crate::guest::options::{Fields, read_each, requiring};

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(transform = requiring(&["path"]))]
pub struct Device {
    /// The device on the node, such as `/dev/dri/renderD128`. It has the same path inside.
    #[schemars(length(min = 1))]
    path: String,
    /// User that owns it inside.
    uid: u32,
    /// Group that owns it inside.
    gid: u32,
    /// Its permissions inside, in octal.
    #[schemars(transform = check(is_mode))]
    mode: String,
    /// Lets the container only read it.
    deny_write: bool,
}

impl Default for Device {
    fn default() -> Self {
        Self { path: String::new(), uid: 0, gid: 0, mode: "0660".to_owned(), deny_write: false }
    }
}

fn is_mode(mode: &str) -> Result<(), String> {
    let fits = matches!(mode.as_bytes(), [b'0', b'0'..=b'7', b'0'..=b'7', b'0'..=b'7']);
    fits.then_some(()).ok_or_else(|| "must be four octal digits, such as 0660".to_owned())
}

impl Device {
    pub fn read(config: &Entry) -> Result<Vec<Self>> {
        read_each(config, ("dev", "path"), |_, device| {
            Ok(Self {
                path: device.or_zero("path")?,
                uid: device.or_zero("uid")?,
                gid: device.or_zero("gid")?,
                mode: device.get("mode")?.unwrap_or(Self::default().mode),
                deny_write: device.or_zero("deny-write")?,
            })
        })
    }

    pub fn fields(&self) -> Fields {
        (Fields::new("path").with("path", &self.path).with("mode", &self.mode))
            .with("uid", &self.uid)
            .with("gid", &self.gid)
            .with("deny-write", &self.deny_write)
    }
}
