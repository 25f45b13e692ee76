//! Our private data, in a form that both of upstream's SDKs can read past: a JSON object whose
//! one value is JSON in base64.

use base64::prelude::{BASE64_STANDARD, Engine};
use ironbridge_core::Private;
use serde_json::{Value as Json, json};

const KEY: &str = "ironbridge";

/// What upstream stored there, its timeouts, is in the state's attributes as well.
pub fn decode(bytes: &[u8]) -> Private {
    let ours = || {
        let all: Json = serde_json::from_slice(bytes).ok()?;
        serde_json::from_slice(&BASE64_STANDARD.decode(all[KEY].as_str()?).ok()?).ok()
    };
    ours().unwrap_or_default()
}

pub fn encode(private: &Private) -> Vec<u8> {
    if *private == Private::default() {
        return Vec::new();
    }
    json!({ KEY: BASE64_STANDARD.encode(json!(private).to_string()) }).to_string().into_bytes()
}
