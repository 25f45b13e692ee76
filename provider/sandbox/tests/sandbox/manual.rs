//! Compares `docs/proxmox-privileges.md` with the token that Proxmox tests use by default.

use std::collections::BTreeSet;

use ironbridge_sandbox::{Options, proxmox::Version};
use libtest_mimic::Trial;

use crate::{client::Api, trials};

const MANUAL: &str = include_str!("../../../../docs/proxmox-privileges.md");

pub fn all() -> Vec<Trial> {
    trials![
        default_token_has_exactly_the_privileges_in_the_table,
        pveum_command_grants_exactly_the_privileges_in_the_table,
    ]
}

/// The union of the privileges in the table of features, for `version`.
fn parse_table(version: Version) -> BTreeSet<&'static str> {
    let lines = MANUAL.lines().skip_while(|line| !line.starts_with("| Feature |")).skip(2);
    let get_privileges = |row: &'static str| {
        let cells = Vec::from_iter(row.split('|').map(str::trim));
        let ["", _feature, _path, privileges, on_version_8, ""] = cells[..] else {
            panic!("expected four cells in the row {row}")
        };
        let is_replaced = version == Version::V8 && !on_version_8.is_empty();
        let cell = if is_replaced { on_version_8 } else { privileges };
        cell.split(", ").map(|name| name.trim_matches('`'))
    };
    lines.take_while(|line| line.starts_with('|')).flat_map(get_privileges).collect()
}

async fn default_token_has_exactly_the_privileges_in_the_table() {
    for version in [Version::V8, Version::V9_2, Version::V9_3] {
        let api = Api::with(Options { proxmox_version: version, ..Options::default() }).await;
        assert!(!api.sandbox.variables()["PROXMOX_VE_API_TOKEN"].starts_with("root@"));
        // With one ACL entry, on `/`, the token has the same privileges on every path.
        assert_eq!(api.get("/access/acl").await.as_array().unwrap().len(), 1);
        let permissions = api.get("/access/permissions?path=/").await;
        let privileges = permissions["/"].as_object().unwrap().keys().map(String::as_str);
        assert_eq!(BTreeSet::from_iter(privileges), parse_table(version), "{version:?}");
    }
}

async fn pveum_command_grants_exactly_the_privileges_in_the_table() {
    let argument = MANUAL.split_once("--privs \"").unwrap().1.split_once('"').unwrap().0;
    let privileges = argument.split_whitespace().filter(|word| *word != "\\");
    assert_eq!(BTreeSet::from_iter(privileges), parse_table(Version::default()));
}
