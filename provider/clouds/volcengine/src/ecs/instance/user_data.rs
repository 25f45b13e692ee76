//! User data travels in base64. Users write it either way, and state may hold either.

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use ironbridge_core::Value;

/// As lenient as upstream's decoder, so that both take the same texts for base64.
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
);

/// The bytes that the instance is to receive.
fn content(written: &str) -> Vec<u8> {
    BASE64.decode(written.replace(['\r', '\n'], "")).unwrap_or_else(|_| written.into())
}

pub fn for_api(written: &str) -> String {
    BASE64.encode(content(written))
}

/// Plain text, unless it is binary, as compressed data is.
pub fn for_state(reported: &str) -> String {
    String::from_utf8(content(reported)).unwrap_or_else(|_| reported.to_owned())
}

pub fn same(ours: &Value, theirs: &Value) -> bool {
    let (Some(ours), Some(theirs)) = (ours.as_str(), theirs.as_str()) else { return false };
    // Decoded text can happen to be valid base64 again.
    content(ours) == content(theirs) || content(ours) == theirs.as_bytes()
}
