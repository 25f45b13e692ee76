//! Gets comments through Proxmox unharmed. Rules and HA resources each garble them in their own way.

use ironbridge_core::Value;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

const LONGEST: usize = 4096;

/// What Proxmox keeps of a comment: it trims it, and takes `0` for nothing.
pub fn kept(comment: Option<&str>) -> Option<&str> {
    comment.map(str::trim).filter(|text| !matches!(*text, "" | "0"))
}

/// A rule's comment is percent-decoded on its way in, and only so survives anything but ASCII.
pub fn encode_for_rule(comment: &str) -> String {
    const ESCAPED: &AsciiSet = &CONTROLS.add(b'%');
    utf8_percent_encode(comment, ESCAPED).to_string()
}

pub fn check_for_rule(comment: &str) -> Result<(), String> {
    if encode_for_rule(comment).len() <= LONGEST {
        return Ok(());
    }
    Err(format!(
        "must fit {LONGEST} bytes, where % and each byte beyond plain ASCII count as three"
    ))
}

pub fn same_on_rule(ours: &Value, theirs: &Value) -> bool {
    kept(ours.as_str()) == kept(theirs.as_str())
}

pub fn check_for_resource(comment: &str) -> Result<(), String> {
    if comment.trim().contains(['\n', '\r']) {
        return Err("must be one line: Proxmox cannot store a line break here".to_owned());
    }
    Ok(())
}

/// A write with text beyond Latin-1 saves the whole resource file as UTF-8, which Proxmox then
/// reads as Latin-1. Each such write adds a layer to the comments already there; this peels them.
pub fn repair_from_resource(comment: &str) -> String {
    let bytes: Option<Vec<u8>> = comment.chars().map(|letter| letter.try_into().ok()).collect();
    match bytes.and_then(|bytes| String::from_utf8(bytes).ok()) {
        Some(peeled) if peeled != comment => repair_from_resource(&peeled),
        _ => comment.to_owned(),
    }
}

pub fn same_on_resource(ours: &Value, theirs: &Value) -> bool {
    let meaning = |comment: &Value| kept(comment.as_str()).map(repair_from_resource);
    meaning(ours) == meaning(theirs)
}

#[cfg(test)]
mod tests {
    use super::repair_from_resource;

    #[test]
    fn every_layer_is_peeled_and_sound_text_is_left_alone() {
        let garble = |text: &str| text.bytes().map(char::from).collect::<String>();
        for text in ["plain", "café", "done ✓", "é ✓ 🚀"] {
            assert_eq!(repair_from_resource(text), text);
            assert_eq!(repair_from_resource(&garble(&garble(text))), text);
        }
    }
}
