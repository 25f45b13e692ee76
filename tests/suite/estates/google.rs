//! Clusters and node pools that plain API calls have made.

use ironbridge_core::NameFilter;
use ironbridge_sandbox::{Answer, Effect, Fault};
use ironbridge_tests::{Direct, World, block_on, trials};
use libtest_mimic::Trial;
use serde_json::json;

use super::Estate;
use super::estate::Imported;
use crate::google::configs::*;
use crate::google::{Api, LOCATION, cloud, world};

const ODD_TEXT: &str = "the \"real\" ${cluster} %{if} \\ größer 集群\nsecond line";
const COUNTS: [(&str, usize); 6] = [
    (ADMIN_CLUSTER, 1),
    (CLUSTER, 2),
    (NODE_POOL, 3),
    (VMWARE_ADMIN_CLUSTER, 1),
    (VMWARE_CLUSTER, 1),
    (VMWARE_NODE_POOL, 1),
];

pub fn trials() -> Vec<Trial> {
    trials![
        terraform_imports_every_kind as Engines,
        pulumi_imports_every_kind as Engines,
        a_query_finds_every_kind as Engines,
        a_location_that_google_cannot_reach_is_reported,
    ]
}

fn estate() -> World {
    let world = world();
    let api = Api::of(&world);
    let machines = json!({
        "nodeConfigs": [{ "nodeIp": "10.200.0.2", "labels": { "example.com/slot": "1" } }],
        "labels": { "rack": "a" },
        "taints": [{ "key": "dedicated", "value": "batch", "effect": "NO_SCHEDULE" }],
    });
    let volumes = json!({ "path": "/mnt/disks", "storageClass": "local" });
    let ranges = json!({
        "podAddressCidrBlocks": ["10.240.0.0/13"], "serviceAddressCidrBlocks": ["172.26.0.0/16"],
    });
    let membership = |name| format!("projects/sandbox/locations/global/memberships/{name}");
    let cluster = json!({
        "adminClusterMembership": membership("admin"), "bareMetalVersion": "1.30.0",
        "description": ODD_TEXT, "annotations": { "example.com/team": "a" },
        "controlPlane": { "controlPlaneNodePoolConfig": { "nodePoolConfig": machines } },
        "loadBalancer": {
            "vipConfig": { "controlPlaneVip": "10.200.0.5", "ingressVip": "10.200.0.33" },
            "portConfig": { "controlPlaneLoadBalancerPort": 443 },
            "manualLbConfig": { "enabled": true },
        },
        "networkConfig": { "islandModeCidr": ranges },
        "storage": { "lvpNodeMountsConfig": volumes, "lvpShareConfig": { "lvpConfig": volumes } },
        "nodeConfig": { "maxPodsPerNode": "110" },
    });
    let pool = json!({ "displayName": ODD_TEXT, "nodePoolConfig": machines });
    let vmware_admin = json!({
        "onPremVersion": "1.31.0", "description": ODD_TEXT,
        "networkConfig": with(ranges.clone(), json!({ "dhcpIpConfig": { "enabled": true } })),
        "vcenter": { "address": "vcenter.example.com", "caCertData": "-----BEGIN\nPEM\n" },
    });
    let vmware_cluster = json!({
        "adminClusterMembership": membership("vsphere"), "onPremVersion": "1.31.0",
        "controlPlaneNode": { "cpus": "8", "memory": "16384", "replicas": "3" },
        "vcenter": { "datastore": "ssd" }, "dataplaneV2": { "dataplaneV2Enabled": true },
    });
    // It is scaled to nothing, and has none of the sizes that the provider would choose.
    let vmware_pool = json!({ "config": { "imageType": "cos", "labels": { "rack": "a" } } });
    let elsewhere = "projects/sandbox/locations/europe-west4";
    for (place, name, body) in [
        (LOCATION, "bareMetalAdminClusters/admin", &json!({ "bareMetalVersion": "1.30.0" })),
        (LOCATION, "bareMetalClusters/apps", &cluster),
        (LOCATION, "bareMetalClusters/apps/bareMetalNodePools/workers", &pool),
        (LOCATION, "bareMetalClusters/apps/bareMetalNodePools/1-gpu", &pool),
        (elsewhere, "bareMetalClusters/apps", &cluster),
        (elsewhere, "bareMetalClusters/apps/bareMetalNodePools/workers", &pool),
        (LOCATION, "vmwareAdminClusters/vsphere", &vmware_admin),
        (LOCATION, "vmwareClusters/shop", &vmware_cluster),
        (LOCATION, "vmwareClusters/shop/vmwareNodePools/idle", &vmware_pool),
        ("projects/foreign/locations/us-west1", "bareMetalClusters/theirs", &cluster),
    ] {
        api.create(&format!("{place}/{name}"), body);
    }
    world
}

#[track_caller]
fn expect_every_kind(imported: &Imported) {
    assert_eq!(COUNTS.map(|(name, _)| (name, imported.count(name))), COUNTS, "{}", imported.run);
}

fn terraform_imports_every_kind() {
    let imported = Estate::of(&estate()).import();
    expect_every_kind(&imported);
    for code in [
        "vmware_cluster = google_gkeonprem_vmware_cluster.shop.name",
        "= google_gkeonprem_bare_metal_admin_cluster.admin.fleet[0].membership",
        r#"datastore = "ssd""#,
        "max_pods_per_node = 110",
    ] {
        imported.has(code);
    }
}

fn pulumi_imports_every_kind() {
    let imported = Estate::of(&estate()).import_with_pulumi();
    assert_eq!(imported.addresses.len(), COUNTS.iter().map(|(_, count)| count).sum::<usize>());
}

fn a_query_finds_every_kind() {
    expect_every_kind(&Estate::of(&estate()).query(&COUNTS.map(|(name, _)| name)));
}

/// The first page is empty, and the second gives the project by its number.
fn a_location_that_google_cannot_reach_is_reported() {
    let world = world();
    let name = "projects/123456789012/locations/us-west1/vmwareClusters/shop";
    for page in [
        json!({ "nextPageToken": "on", "unreachable": ["projects/sandbox/locations/asia-east1"] }),
        json!({ "vmwareClusters": [{ "name": name }] }),
    ] {
        let answer = Answer::status(200).body(&page.to_string());
        world.sandbox().inject(Fault::new(Effect::AnswerBefore(answer)));
    }
    let resource = cloud().resource(VMWARE_CLUSTER).unwrap();
    let listing =
        block_on(Direct::new(&world).provider.list(resource, &NameFilter::new([""; 0]))).unwrap();
    let found = Vec::from_iter(listing.found.into_iter().map(|it| it.import_id));
    assert_eq!(found, [format!("{LOCATION}/vmwareClusters/shop")]);
    assert_eq!(Vec::from_iter(listing.skipped.iter().map(|it| &it.name)), ["those in asia-east1"]);
}
