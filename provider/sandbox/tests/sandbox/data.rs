use std::{fs, path::Path};

use ironbridge_sandbox::{Options, Sandbox, proxmox::Login};
use libtest_mimic::Trial;
use serde_json::Value;
use tempfile::tempdir;

use crate::{
    client::{Api, RESOURCES, RULES, get_token_headers, send},
    trials,
};

pub fn all() -> Vec<Trial> {
    trials![
        an_acknowledged_write_is_on_disk,
        a_folder_serves_one_sandbox_at_a_time,
        a_corrupt_file_is_named_and_kept,
        a_write_that_cannot_be_saved_fails_and_is_undone,
        data_from_an_earlier_release_opens_with_every_field,
    ]
}

fn in_folder(folder: &Path) -> Options {
    Options { data: Some(folder.to_owned()), ..Options::default() }
}

async fn refusal_to_start(folder: &Path) -> String {
    Sandbox::start(in_folder(folder)).await.err().expect("it started").to_string()
}

async fn an_acknowledged_write_is_on_disk() {
    let (folder, copy) = (tempdir().unwrap(), tempdir().unwrap());
    let first = Api::with(in_folder(folder.path())).await;
    send(first.manage("vm:100")).await.data();
    let rule =
        [("rule", "r1"), ("type", "node-affinity"), ("resources", "vm:100"), ("nodes", "pve1:3")];
    first.call("POST", RULES, &rule).await.data();

    // What a kill would leave: the first sandbox gets no chance to save on its way out.
    fs::copy(folder.path().join("proxmox.json"), copy.path().join("proxmox.json")).unwrap();
    let second = Api::with(in_folder(copy.path())).await;
    for path in [RESOURCES, RULES] {
        assert_eq!(second.get(path).await, first.get(path).await);
    }
    second.call("DELETE", &format!("{RESOURCES}/vm:100"), &[]).await.data();
    assert_eq!(second.get(RULES).await, serde_json::json!([]));
}

async fn a_folder_serves_one_sandbox_at_a_time() {
    let parent = tempdir().unwrap();
    let folder = parent.path().join("not/there/yet");
    let first = Api::with(in_folder(&folder)).await;
    send(first.manage("ct:200")).await.data();
    let refusal = refusal_to_start(&folder).await;
    assert!(refusal.contains("another sandbox") && refusal.contains("not/there/yet"), "{refusal}");
    drop(first);
    assert_eq!(Api::with(in_folder(&folder)).await.managed().await, ["ct:200"]);
}

async fn a_corrupt_file_is_named_and_kept() {
    let folder = tempdir().unwrap();
    let file = folder.path().join("proxmox.json");
    for contents in ["", "{\"nodes\":", "{}"] {
        fs::write(&file, contents).unwrap();
        let refusal = refusal_to_start(folder.path()).await;
        assert!(refusal.contains(&format!("{} is corrupt", file.display())), "{refusal}");
        assert_eq!(fs::read_to_string(&file).unwrap(), contents);
    }
}

async fn a_write_that_cannot_be_saved_fails_and_is_undone() {
    let folder = tempdir().unwrap();
    let api = Api::with(in_folder(folder.path())).await;
    send(api.manage("vm:100")).await.data();
    fs::remove_dir_all(folder.path()).unwrap();
    send(api.manage("vm:101")).await.assert_refused(500, "cannot save the sandbox's data");
    assert_eq!(api.managed().await, ["vm:100"]);
}

/// Asserts that `actual` has every value of `expected`. It may have further fields and entries.
fn assert_superset(actual: &Value, expected: &Value, path: &str) {
    match expected {
        Value::Object(fields) => {
            assert!(actual.is_object(), "{path} is {actual}");
            for (key, value) in fields {
                assert_superset(&actual[key], value, &format!("{path}.{key}"));
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                assert_superset(&actual[index], item, &format!("{path}[{index}]"));
            }
        }
        _ => assert_eq!(actual, expected, "{path}"),
    }
}

/// The fixture has the stored format from before `--proxmox-version` and `--proxmox-login`.
async fn data_from_an_earlier_release_opens_with_every_field() {
    const STORED: &str = include_str!("stored_proxmox.json");
    const STORED_TOKEN: &str = "root@pam!sandbox=5a4db0c5-0000-4000-8000-1a0b41d6e000";
    for proxmox_login in [Login::RootToken, Login::LeastPrivilegeToken] {
        let directory = tempdir().unwrap();
        fs::write(directory.path().join("proxmox.json"), STORED).unwrap();
        let api = Api::with(Options { proxmox_login, ..in_folder(directory.path()) }).await;
        assert_superset(
            &api.sandbox.contents()["proxmox"],
            &serde_json::from_str(STORED).unwrap(),
            "",
        );

        let headers = get_token_headers(STORED_TOKEN);
        api.call_as(&headers, "PUT", "/nodes/pve1/qemu/300/config", &[("cores", "4")]).await.data();
        let rule = api.get(&format!("{RULES}/apart")).await;
        assert_eq!((&rule["resources"], &rule["errors"]), (&"ct:400,vm:300".into(), &Value::Null));
    }
}
