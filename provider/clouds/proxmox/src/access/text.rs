//! Names and free text, as Proxmox's file of users takes them.

use ironbridge_core::Value;

/// What Proxmox keeps of a text: it trims spaces, and takes `0` for nothing. Empty text clears.
pub fn kept(text: &str) -> &str {
    Some(text.trim_matches(' ')).filter(|text| *text != "0").unwrap_or_default()
}

pub fn same_text(ours: &Value, theirs: &Value) -> bool {
    kept(ours.as_str().unwrap_or_default()) == kept(theirs.as_str().unwrap_or_default())
}

fn is_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|it| it.is_ascii_alphanumeric() || ".-_".contains(it))
}

/// For one group, role or storage. In a request, a comma or space would make a list of several.
pub fn check_name(name: &str) -> Result<(), String> {
    if is_name(name) {
        return Ok(());
    }
    Err(format!("must be made of letters, digits, ., - and _, not {name:?}"))
}

pub fn check_pool_id(id: &str) -> Result<(), String> {
    if id.split('/').count() <= 3 && id.split('/').all(is_name) {
        return Ok(());
    }
    Err(format!(
        "must be up to three names of letters, digits, ., - and _, joined by /, not {id:?}"
    ))
}

/// Realms are named by the same rule.
pub fn check_token_name(name: &str) -> Result<(), String> {
    if name.len() > 1 && is_name(name) && name.starts_with(|it: char| it.is_ascii_alphabetic()) {
        return Ok(());
    }
    Err(format!("must be a letter and then one or more letters, digits, ., - or _, not {name:?}"))
}

pub fn check_user_id(id: &str) -> Result<(), String> {
    let is_user = |name: &str| {
        !name.is_empty() && !name.contains(|it: char| it.is_whitespace() || ":/,;".contains(it))
    };
    match id.rsplit_once('@') {
        Some((name, realm)) if is_user(name) && check_token_name(realm).is_ok() => Ok(()),
        _ => Err(format!("must be a name and its realm, such as alice@pve, not {id:?}")),
    }
}

/// The user and the name in `alice@pve!ci`.
pub fn split_token_id(id: &str) -> Option<(&str, &str)> {
    let split = id.rsplit_once('!');
    split.filter(|(user, name)| check_user_id(user).is_ok() && check_token_name(name).is_ok())
}

/// It does not quote the text, which is a secret if a token's `value` was given by mistake.
pub fn check_token_id(id: &str) -> Result<(), String> {
    let reason = "must be a token's id without its secret, such as alice@pve!ci";
    split_token_id(id).map(drop).ok_or_else(|| reason.to_owned())
}
