//! Volumes, exports and images. The sandbox tries each attribute alone, which is quick there; the
//! lab tries them together.

use ironbridge_sandbox::openstack::IMAGE_ID;
use ironbridge_tests::harness::{BackEnd, Case};
use ironbridge_tests::lab::{ADMIN, MEMBER};
use serde_json::{Value as Json, json};

use super::networking::{NETWORK, resource};

pub const VOLUME: &str = "openstack_blockstorage_volume_v3";
pub const IMAGE: &str = "openstack_images_image_v2";
const VOLUME_TYPE: &str = "openstack_blockstorage_volume_type_v3";
/// Any file serves as a raw disk.
const FILES: [&str; 2] = [
    concat!(env!("CARGO_MANIFEST_DIR"), "/../../rustfmt.toml"),
    concat!(env!("CARGO_MANIFEST_DIR"), "/../../.gitignore"),
];
pub const SOME_ID: &str = "0b1c2d3e-0000-4000-8000-00000000000a";

pub fn cases() -> Vec<Case> {
    let current = exports("openstack_blockstorage_volume_attach_v3");
    let former = exports("openstack_blockstorage_volume_attach_v2").map(Case::skip_peer_comparison);
    [volumes(), current.into(), former.into(), for_admins(), images()].concat()
}

pub fn image(name: &str) -> Json {
    json!({
        "name": name, "container_format": "bare", "disk_format": "raw",
        "local_file_path": FILES[0],
    })
}

fn volumes() -> Vec<Case> {
    let volume = json!({
        "name": "data", "description": "Tables ✓", "size": 1, "volume_type": "fast",
        "availability_zone": "nova", "metadata": { "tier": "gold" }, "enable_online_resize": true,
        "volume_retype_policy": "on-demand",
    });
    let changes = json!({
        "name": "logs", "description": "Logs", "size": 2, "volume_type": "bulk",
        "metadata": { "owner": "ops" }, "volume_retype_policy": "never",
    });
    let hints = json!({
        "same_host": ["${bulk.id}"], "different_host": ["${fast.id}"], "local_to_instance": SOME_ID,
        "query": r#"[">=","$free_capacity_gb",5000]"#, "additional_properties": { "rack": "a" },
    });
    let with_neighbours = |case: Case| {
        case.needs("fast", VOLUME, json!({ "size": 1, "volume_type": "fast" })).needs(
            "bulk",
            VOLUME,
            json!({ "size": 1, "volume_type": "bulk" }),
        )
    };
    let base = resource(VOLUME, volume).updates(changes).pins("availability_zone").one_way("size");
    let name = "found-${unique.0}";
    let found = json!({
        "name": name, "size": 3, "volume_type": "fast", "metadata": { "a": "1", "b": "2" },
    });
    vec![
        base.clone().tested_in(
            "openstack_workloads::volumes::a_volume_is_made_from_each_kind_of_source",
            &["snapshot_id", "backup_id", "consistency_group_id", "source_replica"],
        ),
        with_neighbours(resource(
            VOLUME,
            json!({
                "name": "placed", "size": 1, "scheduler_hints": hints,
            }),
        ))
        .labelled("placed")
        .pins("scheduler_hints.same_host")
        .pins("scheduler_hints.different_host")
        .pins("scheduler_hints.local_to_instance")
        .pins("scheduler_hints.additional_properties")
        .pins("scheduler_hints.query"),
        with_neighbours(resource(
            VOLUME,
            json!({
                "name": "placed", "size": 1, "scheduler_hints": hints,
            }),
        ))
        .labelled("simulated_hints")
        .replaces(json!({ "image_id": IMAGE_ID, "source_vol_id": "${bulk.id}", "scheduler_hints": {
                "same_host": ["${bulk.id}", SOME_ID], "different_host": [SOME_ID],
                "local_to_instance": "${fast.id}", "query": r#"[">","$total_capacity_gb",1]"#,
                "additional_properties": { "rack": "b" },
            } }))
        .on(BackEnd::SANDBOX),
        base.labelled("simulated").on(BackEnd::SANDBOX),
        Case::data_source(
            VOLUME,
            json!({
                "region": "RegionOne", "name": name, "status": "available",
                "metadata": { "a": "1" }, "bootable": "false", "volume_type": "fast",
                "host": "lab@fast#fast",
            }),
            json!({ "id": "${volume.id}", "size": 3, "metadata": { "b": "2" }, "attachment": [] }),
        )
        .needs("volume", VOLUME, found)
        .needs("namesake", VOLUME, json!({ "name": name, "size": 1, "volume_type": "fast" }))
        .on(ADMIN),
    ]
}

fn exports(type_name: &'static str) -> [Case; 2] {
    let export = json!({
        "volume_id": "${volume.id}", "host_name": "Tape_Robot", "device": "/dev/sdx",
        "attach_mode": "rw", "initiator": "iqn.2004-10.test.example:a", "ip_address": "192.0.2.40",
        "multipath": true, "os_type": "linux2", "platform": "x86_64", "wwpn": ["500a0981"],
        "wwnn": "200a0981",
    });
    let others = json!({
        "volume_id": "${other.id}", "host_name": "vault", "device": "/dev/sdy", "attach_mode": "ro",
        "initiator": "iqn.2004-10.test.example:b", "ip_address": "192.0.2.41", "os_type": "win32",
        "platform": "aarch64", "wwpn": ["500a0982", "500a0983"], "wwnn": "200a0982",
    });
    let case = |config| {
        resource(type_name, config)
            .needs("volume", VOLUME, json!({ "size": 1, "metadata": { "tier": "gold" } }))
            .needs("other", VOLUME, json!({ "size": 1 }))
    };
    [
        case(json!({ "volume_id": "${volume.id}", "host_name": "Tape_Robot" }))
            .replaces(json!({ "volume_id": "${other.id}" })),
        case(export)
            .labelled("simulated")
            .replaces(others)
            .tested_in(
                "openstack_workloads::volumes::what_cannot_work_is_refused_at_validate",
                &["instance_id"],
            )
            .on(BackEnd::SANDBOX),
    ]
}

fn for_admins() -> Vec<Case> {
    let volume_type = json!({
        "name": "gold-${seed.id}", "description": "Fast", "is_public": true,
        "extra_specs": { "volume_backend_name": "fast", "vendor:tier": "1" },
    });
    let limits = |n: i64| {
        json!({
            "volumes": n, "snapshots": n, "gigabytes": n, "per_volume_gigabytes": n, "backups": n,
            "backup_gigabytes": n, "groups": n,
            "volume_type_quota": { "volumes_fast": n.to_string() },
        })
    };
    vec![
        resource(VOLUME_TYPE, volume_type)
            .needs("seed", NETWORK, json!({}))
            .updates(json!({
                "name": "tin-${seed.id}", "description": "Slow",
                "extra_specs": { "vendor:tier": "2" },
            }))
            .on(ADMIN),
        quota("openstack_blockstorage_quotaset_v3", limits).pins("volume_type_quota"),
    ]
}

/// The case for a service's limits, which `limits` sets all to one number.
pub fn quota(type_name: &'static str, limits: impl Fn(i64) -> Json) -> Case {
    const PROJECT: &str = "openstack_identity_project_v3";
    let mut config = limits(20);
    config["project_id"] = json!("${project.id}");
    let mut elsewhere = config.clone();
    elsewhere["project_id"] = json!("${other.id}");
    resource(type_name, config)
        .needs("seed", NETWORK, json!({}))
        .needs("project", PROJECT, json!({ "name": "limited-${seed.id}" }))
        .needs("other", PROJECT, json!({ "name": "other-${seed.id}" }))
        .updates_together(limits(30))
        .replaces_together(elsewhere)
        .outlives_destroy()
        .on(ADMIN)
}

fn images() -> Vec<Case> {
    let mut config = image("debian");
    let extras = json!({
        "min_disk_gb": 1, "min_ram_mb": 64, "hidden": false, "visibility": "shared", "tags": ["a"],
        "properties": { "hw_disk_bus": "scsi", "os_distro": "debian" }, "verify_checksum": true,
        "image_cache_path": "/nonexistent",
    });
    config.as_object_mut().unwrap().extend(extras.as_object().unwrap().clone());
    let mut found = image("found-${unique.0}");
    (found["tags"], found["properties"]) =
        (json!(["a", "b"]), json!({ "role": "web", "tier": "1" }));
    let result = json!({
        "id": "${image.id}", "name": "found-${unique.0}", "checksum": "${image.checksum}",
        "tags": ["a", "b"], "properties": { "tier": "1" }, "disk_format": "raw", "min_ram_mb": 0,
    });
    let lookup = |label, filters: Json| {
        Case::data_source(IMAGE, filters, result.clone())
            .labelled(label)
            .needs("image", IMAGE, found.clone())
            .needs("namesake", IMAGE, image("found-${unique.0}"))
            .on(MEMBER)
    };
    vec![
        resource(IMAGE, config)
            .updates(json!({
                "name": "Débian 13", "min_disk_gb": 2, "min_ram_mb": 128, "visibility": "private",
                "tags": ["b", "c"], "properties": { "a/b": "~", "os_distro": "ubuntu" },
                "image_cache_path": "/missing",
            }))
            .replaces(json!({
                "local_file_path": FILES[1], "container_format": "ami", "disk_format": "ami",
            }))
            .pins("local_file_path")
            .tested_in(
                "openstack_workloads::images::a_protected_image_keeps_its_id_and_is_not_deleted",
                &["image_id", "protected"],
            )
            .tested_in(
                "openstack_workloads::images::each_format_is_unpacked_and_downloaded_once",
                &[
                    "image_source_url",
                    "image_source_username",
                    "image_source_password",
                    "decompress",
                ],
            )
            .tested_in(
                "openstack_workloads::images::glance_is_asked_to_download",
                &["web_download"],
            ),
        lookup(
            "by_name",
            json!({
                "region": "RegionOne", "name": "found-${unique.0}", "tag": "a", "tags": ["b"],
                "visibility": "private", "owner": "${image.owner}", "size_min": 1,
                "size_max": 100_000, "sort": "created_at:desc", "container_format": "bare",
                "disk_format": "raw", "hidden": false,
            }),
        ),
        lookup(
            "by_pattern",
            json!({
                "name_regex": "^fou?nd-${unique.0}$", "properties": { "role": "web" },
                "most_recent": true, "member_status": "all",
            }),
        ),
    ]
}
