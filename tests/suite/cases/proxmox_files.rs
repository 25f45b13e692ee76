//! Files on storages, and the look-ups of nodes and storages.

use ironbridge_tests::harness::{BackEnd, Case};
use ironbridge_tests::programs;
use serde_json::json;

const FILE: &str = "proxmox_virtual_environment_file";
const BY_NODE: &str = "${self.node_name}/${self.id}";

/// A world of its own, since other cases in a batch would use space on the storage.
const EMPTY_STORAGE: BackEnd = BackEnd { name: "empty_storage", ..BackEnd::SANDBOX };

pub fn cases() -> Vec<Case> {
    [downloads(), uploads(), data_sources()].concat()
}

fn downloads() -> Vec<Case> {
    let full = json!({
        "node_name": "pve1", "datastore_id": "local", "content_type": "iso",
        "file_name": "full-${unique.0}.img", "url": "https://images.example/${unique.0}/a.img.gz",
        "checksum": "0".repeat(64), "checksum_algorithm": "sha256", "decompression_algorithm": "gz",
        "verify": false, "overwrite": false, "overwrite_unmanaged": true, "upload_timeout": 60,
    });
    let bare = json!({
        "node_name": "pve2", "datastore_id": "shared", "content_type": "import",
        "url": "https://images.example/bare-${unique.0}.qcow2?mirror=1",
    });
    vec![
        Case::resource("proxmox_download_file", full)
            .imported_by(BY_NODE)
            // Without it the name would end in `.gz`.
            .pins("file_name")
            .updates(json!({ "upload_timeout": 90 }))
            // Only tried now: after a change of size it would draw a warning.
            .pins("overwrite")
            .updates(json!({ "overwrite": true }))
            .updates(
                json!({ "url": "https://images.example/b.img.gz", "checksum": "1".repeat(64) }),
            )
            .updates(json!({ "checksum_algorithm": "sha512", "decompression_algorithm": "zst" }))
            .replaces(json!({ "node_name": "pve2", "datastore_id": "shared" }))
            .replaces(json!({ "file_name": "other-${unique.0}.img" }))
            .replaces_together(json!({
                "content_type": "import", "file_name": "full-${unique.0}.raw",
                "decompression_algorithm": null,
            })),
        Case::resource("proxmox_download_file", bare)
            .labelled("bare")
            .imported_by(BY_NODE)
            .replaces(json!({ "url": "https://images.example/other-${unique.0}.qcow2" })),
    ]
}

fn uploads() -> Vec<Case> {
    let snippet = json!({
        "node_name": "pve2", "datastore_id": "local", "content_type": "snippets",
        "file_mode": "0700", "overwrite": false, "upload_mode": "sftp", "timeout_upload": 60,
        "source_raw": { "file_name": "hook-${unique.0}.yaml", "data": "#!/bin/sh\n", "resize": 64 },
    });
    let [first, second] = ["Cargo.toml", "rustfmt.toml"].map(|it| programs::repository().join(it));
    let image = json!({
        "node_name": "pve1", "datastore_id": "local", "content_type": "iso",
        "source_file": {
            "path": first, "file_name": "image-${unique.0}.iso", "insecure": false, "min_tls": "1.2",
        },
    });
    vec![
        Case::resource(FILE, snippet)
            .imported_by(BY_NODE)
            .updates(json!({ "upload_mode": "stream", "timeout_upload": 90 }))
            .replaces(json!({ "node_name": "pve3", "datastore_id": "shared", "file_mode": "0644" }))
            .replaces(json!({ "source_raw": { "data": "other", "resize": 32 } }))
            .replaces(json!({ "source_raw": { "file_name": "other-${unique.0}.yaml" } })),
        Case::resource(FILE, image)
            .labelled("from_file")
            .imported_by(BY_NODE)
            .tested_in(
                "proxmox::files::a_url_is_fetched_and_held_to_its_checksum",
                &["source_file.checksum"],
            )
            .pins("source_file.file_name")
            .replaces(json!({ "content_type": "snippets" }))
            .replaces(json!({ "source_file": { "path": second, "min_tls": "1.3" } }))
            .replaces(json!({ "source_file": { "changed": true } }))
            .replaces(json!({ "source_file": { "file_name": "other-${unique.0}.iso" } })),
    ]
}

fn data_sources() -> Vec<Case> {
    let place = json!({
        "node_name": "pve1", "datastore_id": "local", "content_type": "vztmpl",
        "file_name": "found-${unique.0}.tar.zst",
    });
    let (mut download, mut wanted) = (place.clone(), place);
    download["url"] = "https://images.example/debian.tar.zst".into();
    wanted["file_name"] = "${it.file_name}".into();
    let filters = json!({ "content_types": ["snippets"], "id": "shared", "target": "pve2" });
    let shared = json!({ "id": "shared", "type": "nfs", "shared": true, "active": true, "enabled": true, "node_name": "pve1", "space_total": 4_u64 << 40, "space_used": 0, "space_available": 4_u64 << 40, "space_used_fraction": 0 });
    vec![
        Case::data_source(
            "proxmox_file",
            wanted,
            json!({ "id": "${it.id}", "file_size": "${it.size}", "file_format": "tzst" }),
        )
        .needs("it", "proxmox_download_file", download),
        Case::data_source(
            "proxmox_datastores",
            json!({ "node_name": "pve1", "filters": filters }),
            json!({ "datastores": [shared] }),
        )
        .on(EMPTY_STORAGE),
        Case::data_source(
            "proxmox_virtual_environment_nodes",
            json!({}),
            json!({ "names": ["pve1", "pve2", "pve3"], "cpu_count": [16, 16, 16] }),
        ),
        Case::data_source(
            "proxmox_virtual_environment_node",
            json!({ "node_name": "pve2" }),
            json!({ "cpu_cores": 8, "cpu_utilization": 0.03, "memory_available": 60_u64 << 30 }),
        ),
    ]
}
