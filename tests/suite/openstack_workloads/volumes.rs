//! Volumes and their exports, where upstream goes wrong and where the harness cannot look.

use ironbridge_sandbox::{Answer, Effect, Fault};
use ironbridge_tests::{Cli, Run, Terraform, lab, trials, wait_for};
use libtest_mimic::Trial;
use reqwest::Method;
use serde_json::json;

use super::project::{Project, SERVER, VOLUME, assert_says, kind, server, with};

pub fn trials() -> Vec<Trial> {
    trials![
        a_failed_volume_shows_cinders_reason as OpenStack,
        hints_reach_cinders_scheduler as OpenStack,
        what_cannot_work_is_refused_at_validate,
        a_volume_is_made_from_each_kind_of_source as OpenStack,
        an_attached_volume_grows_only_if_allowed as OpenStack,
        a_retype_that_cinder_drops_is_an_error as OpenStack,
        a_plain_user_exports_a_volume_and_no_log_has_the_password as OpenStack,
        a_detach_or_a_delete_elsewhere_is_noticed as OpenStack,
        an_exported_volume_is_neither_exported_again_nor_deleted as OpenStack,
        every_connector_field_is_sent,
        an_export_that_fails_frees_the_volume,
        an_export_whose_reply_is_lost_reaches_state,
    ]
}

const EXPORT: &str = "blockstorage_volume_attach_v3";
const NO_SUCH_ID: &str = "0b1c2d3e-0000-4000-8000-00000000000a";

fn a_failed_volume_shows_cinders_reason() {
    let hints = json!({ "query": r#"[">", "$free_capacity_gb", 9000000]"# });
    let mut project = Project::on_lab();
    let (made, problems) =
        project.try_create(VOLUME, json!({ "size": 1, "scheduler_hints": [hints] }));
    assert_says(&problems, "Could not find any available weighted backend");
    project.direct.delete(kind(VOLUME), &made.expect("it is in state")).unwrap();
    assert_eq!(project.api.get("volumev3", "volumes")["volumes"], json!([]));
}

fn hints_reach_cinders_scheduler() {
    let mut project = Project::of(lab::admin_world());
    let [fast, bulk] =
        ["fast", "bulk"].map(|it| project.create(VOLUME, json!({ "size": 1, "volume_type": it })));
    for (hints, back_end) in [
        (json!({ "same_host": [fast.id()] }), "#fast"),
        (json!({ "different_host": [bulk.id()] }), "#fast"),
        (json!({ "query": r#"["<", "$total_capacity_gb", 5000]"# }), "#fast"),
        (json!({ "additional_properties": { "same_host": fast.id() } }), "#fast"),
        (json!({ "query": r#"[">", "$total_capacity_gb", 5000]"# }), "#bulk"),
    ] {
        let made = project.create(VOLUME, json!({ "size": 1, "scheduler_hints": [hints] }));
        let volume = project.api.get("volumev3", &format!("volumes/{}", made.id()));
        assert_says(volume["volume"]["os-vol-host-attr:host"].as_str().unwrap(), back_end);
    }
}

fn what_cannot_work_is_refused_at_validate() {
    let project = Project::in_sandbox();
    let direct = &project.direct;
    let query = |text: &str| json!({ "size": 1, "scheduler_hints": [{ "query": text }] });
    let user = |user| {
        json!({
            "name": "db", "size": 1, "datastore": { "type": "a", "version": "1" }, "user": [user],
        })
    };
    for (name, config, reason) in [
        (VOLUME, query("[“=”, “$backend_id”, “rbd:vol@ceph#cloud”]"), "has curly quotes"),
        (VOLUME, query("free_capacity_gb > 5"), "must be JSON"),
        (
            SERVER,
            server(json!({ "scheduler_hints": [{ "query": ["[“=”, 1, 1]"] }] })),
            "has curly quotes",
        ),
        (
            SERVER,
            server(json!({ "block_device": [{ "source_type": "image" }] })),
            "block_device[0].uuid",
        ),
        (
            "blockstorage_volume_attach_v2",
            json!({ "volume_id": "a", "host_name": "b", "instance_id": "c" }),
            "openstack_compute_volume_attach_v2",
        ),
        ("db_instance_v1", user(json!({ "name": "a" })), "user[0].password"),
        (
            "db_instance_v1",
            user(json!({ "name": "a", "password": "secret", "host": "10.%.0.1" })),
            "only at its start",
        ),
        (
            "db_instance_v1",
            user(json!({ "name": "a", "password": "secret", "databases": ["b"] })),
            "no `database` block",
        ),
    ] {
        let error = direct.plan(kind(name), None, &config.into()).map(drop).unwrap_err();
        assert_says(&error.to_string(), reason);
    }
}

fn a_volume_is_made_from_each_kind_of_source() {
    let mut project = Project::on_lab();
    let image =
        lab::Api::of(&project.world).get("image", "v2/images?name=blank")["images"][0]["id"]
            .clone();
    let original = project.create(VOLUME, json!({ "size": 1, "image_id": image }));
    let imported = project.direct.import(kind(VOLUME), original.id()).unwrap();
    assert_eq!(imported.value["image_id"], image.into());

    let snapshot = json!({ "snapshot": { "volume_id": original.id() } });
    let snapshot = project.api.post("volumev3", "snapshots", snapshot)["snapshot"]["id"].clone();
    let path = format!("snapshots/{}", snapshot.as_str().unwrap());
    let status =
        |project: &Project| project.api.get("volumev3", &path)["snapshot"]["status"].clone();
    wait_for(|| (status(&project) == "available").then_some(())).expect("the snapshot is made");
    for source in [json!({ "snapshot_id": snapshot }), json!({ "source_vol_id": original.id() })] {
        let config = with(&source, json!({ "size": 1 }));
        let copy = project.create(VOLUME, config.clone());
        project.expect_settled(VOLUME, &copy, config);
        project.direct.delete(kind(VOLUME), &copy).unwrap();
    }
    project.api.send(Method::DELETE, "volumev3", &path, json!(null));

    // The lab has neither backups nor groups, but that Cinder looks for them shows that it was
    // asked.
    for source in ["backup_id", "consistency_group_id"] {
        let (made, problems) = project.try_create(VOLUME, json!({ "size": 1, source: NO_SUCH_ID }));
        assert_eq!(made, None);
        assert_says(&problems, &format!("{NO_SUCH_ID} could not be found"));
    }
    let replica = json!({ "size": 1, "source_replica": original.id() });
    let refusal = project.direct.plan(kind(VOLUME), None, &replica.into()).unwrap_err();
    assert_says(&refusal.to_string(), "Clone the volume with `source_vol_id`");
}

fn an_attached_volume_grows_only_if_allowed() {
    let mut project = Project::on_lab();
    let volume = project.create(VOLUME, json!({ "size": 2 }));
    project.create(EXPORT, json!({ "volume_id": volume.id(), "host_name": "vault" }));
    let volume = project.refresh(VOLUME, &volume).unwrap();
    let resized = |config| project.update(VOLUME, &volume, config);
    assert_says(&resized(json!({ "size": 1 })).unwrap_err(), "cannot shrink");
    assert_says(&resized(json!({ "size": 3 })).unwrap_err(), "Set `enable_online_resize`");
    resized(json!({ "size": 3, "enable_online_resize": true })).unwrap();
    assert_eq!(
        project.api.get("volumev3", &format!("volumes/{}", volume.id()))["volume"]["size"],
        3
    );
}

fn a_retype_that_cinder_drops_is_an_error() {
    let mut project = Project::on_lab();
    let types = project.api.get("volumev3", "types");
    let fast =
        ironbridge_tests::items(&types["volume_types"]).iter().find(|it| it["name"] == "fast");
    let by_id = json!({ "size": 1, "volume_type": fast.unwrap()["id"] });
    let volume = project.create(VOLUME, by_id.clone());
    project.expect_settled(VOLUME, &volume, by_id);
    let refusal = project.update(VOLUME, &volume, json!({ "size": 1, "volume_type": "bulk" }));
    assert_says(&refusal.unwrap_err(), "set `volume_retype_policy`");
}

fn a_plain_user_exports_a_volume_and_no_log_has_the_password() {
    let world = lab::member_world();
    let project = Terraform::new(&world, Cli::Terraform);
    project.write(
        r#"resource "openstack_blockstorage_volume_v3" "a" {
             size     = 1
             metadata = { tier = "gold" }
           }
           resource "openstack_blockstorage_volume_attach_v3" "a" {
             volume_id = openstack_blockstorage_volume_v3.a.id
             host_name = "My_Host"
           }"#,
    );
    project.plan();
    let mut apply = project.command(&["apply", "-auto-approve"]);
    apply.env("OS_DEBUG", "1").env("TF_LOG", "trace");
    let run = Run::of(apply).succeeded().says("[DEBUG] OpenStack POST");
    let export = &project.state()["openstack_blockstorage_volume_attach_v3.a"];
    assert_eq!(
        (&export["driver_volume_type"], &export["data"]["target_lun"]),
        (&json!("iscsi"), &json!("0"))
    );
    run.never_says(export["data"]["auth_password"].as_str().expect("the lab's driver uses CHAP"));
    project.expect_no_changes();
    project.destroy();
    assert_eq!(lab::Api::of(&world).get("volumev3", "volumes")["volumes"], json!([]));
}

fn a_detach_or_a_delete_elsewhere_is_noticed() {
    let mut project = Project::on_lab();
    let volume = project.create(VOLUME, json!({ "size": 1 }));
    let export = project.create(EXPORT, json!({ "volume_id": volume.id(), "host_name": "vault" }));
    let detach =
        json!({ "os-detach": { "attachment_id": export.id().split_once('/').unwrap().1 } });
    project.api.post("volumev3", &format!("volumes/{}/action", volume.id()), detach);
    assert_eq!(project.refresh(EXPORT, &export), None);
    project.direct.delete(kind(EXPORT), &export).unwrap();

    project.direct.delete(kind(VOLUME), &volume).unwrap();
    assert_eq!(project.refresh(EXPORT, &export), None);
    project.direct.delete(kind(EXPORT), &export).unwrap();
}

fn an_exported_volume_is_neither_exported_again_nor_deleted() {
    let mut project = Project::on_lab();
    let volume = project.create(VOLUME, json!({ "size": 1 }));
    let config = json!({ "volume_id": volume.id(), "host_name": "vault" });
    let export = project.create(EXPORT, config.clone());

    let (second, problems) = project.try_create(EXPORT, config);
    assert_eq!(second, None);
    assert_says(&problems, "400 Bad Request");
    let refusal = project.direct.delete(kind(VOLUME), &volume).unwrap_err().to_string();
    assert_says(&refusal, &format!("import \"{}\"", export.id()));
    assert!(project.refresh(EXPORT, &export).is_some());
}

fn every_connector_field_is_sent() {
    let mut project = Project::in_sandbox();
    let volume = project.create(VOLUME, json!({ "size": 1 }));
    let export = project.create(EXPORT, json!({
        "volume_id": volume.id(), "host_name": "vault", "device": "/dev/sdx", "attach_mode": "ro",
        "initiator": "iqn.a", "ip_address": "192.0.2.40", "multipath": true, "os_type": "linux2",
        "platform": "x86_64", "wwpn": ["p1", "p2"], "wwnn": "n1",
    }));
    project.direct.delete(kind(EXPORT), &export).unwrap();
    let connector = json!({ "connector": {
        "host": "vault", "ip": "192.0.2.40", "initiator": "iqn.a", "multipath": true,
        "os_type": "linux2", "platform": "x86_64", "wwpns": ["p1", "p2"], "wwnns": ["n1"],
    } });
    assert_eq!(
        project.sent_to("/action"),
        [
            json!({ "os-reserve": {} }),
            json!({ "os-initialize_connection": connector }),
            json!({
                "os-attach": { "host_name": "vault", "mountpoint": "/dev/sdx", "mode": "ro" },
            }),
            json!({ "os-terminate_connection": connector }),
            json!({ "os-detach": { "attachment_id": export.id().split_once('/').unwrap().1 } }),
        ]
    );
}

/// Exports a new volume while its third action, the attach, goes wrong.
fn export_despite(
    effect: Effect,
) -> (Project, Option<ironbridge_core::Instance>, serde_json::Value) {
    let mut project = Project::in_sandbox();
    let volume = project.create(VOLUME, json!({ "size": 1 }));
    project.world.sandbox().inject(Fault::new(effect).matching("/action").skip(2));
    let (export, _) =
        project.try_create(EXPORT, json!({ "volume_id": volume.id(), "host_name": "vault" }));
    let volume = project.api.get("volumev3", &format!("volumes/{}", volume.id()))["volume"].take();
    (project, export, volume)
}

fn an_export_that_fails_frees_the_volume() {
    let (project, export, volume) = export_despite(Effect::AnswerBefore(Answer::status(400)));
    assert_eq!((export, &volume["status"]), (None, &json!("available")));
    assert!(
        project.sent_to("/action").iter().any(|it| it.get("os-terminate_connection").is_some())
    );
}

fn an_export_whose_reply_is_lost_reaches_state() {
    let (_project, export, volume) = export_despite(Effect::LoseReply);
    let attachment_id = volume["attachments"][0]["attachment_id"].as_str().unwrap();
    assert!(export.expect("it is in state").id().ends_with(attachment_id));
}
