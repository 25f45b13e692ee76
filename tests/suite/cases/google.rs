//! The API checks the shape of a value and not its sense, so most second values are derived.

use ironbridge_core::schema::Object;
use ironbridge_tests::Served;
use ironbridge_tests::harness::Case;
use serde_json::{Value as Json, json};

use crate::google::cloud;
use crate::google::configs::*;

const NAME: &str = "c-${unique.0}";

pub fn cases() -> Vec<Case> {
    [bare_metal_admin_clusters(), bare_metal_clusters(), vmware_clusters(), node_pools()].concat()
}

fn bare_metal_admin_clusters() -> Vec<Case> {
    let bgp = json!({ "load_balancer": admin_load_balancer(bgp_lb()) });
    // Upstream lets these be left out, but the API requires them.
    let required = [
        "load_balancer.bgp_lb_config.asn",
        "load_balancer.bgp_lb_config.address_pools",
        "load_balancer.bgp_lb_config.address_pools.pool",
        "load_balancer.bgp_lb_config.address_pools.addresses",
        "load_balancer.bgp_lb_config.bgp_peer_configs",
        "load_balancer.bgp_lb_config.bgp_peer_configs.asn",
        "load_balancer.bgp_lb_config.bgp_peer_configs.ip_address",
    ];
    let with_bgp = varying(ADMIN_CLUSTER, unenrolled(named(NAME)), bgp).labelled("bgp");
    vec![
        moving(full(ADMIN_CLUSTER, unenrolled(admin_cluster(NAME))))
            .pins("node_access_config.login_user"),
        required.into_iter().fold(with_bgp, Case::pins),
    ]
}

fn bare_metal_clusters() -> Vec<Case> {
    let balanced_by = |kind| {
        varying(CLUSTER, small_cluster(NAME), json!({ "load_balancer": user_load_balancer(kind) }))
    };
    let to_manual = with(manual_lb(), json!({ "metal_lb_config": null }));
    vec![
        moving(full(CLUSTER, cluster(NAME))).replaces(other_admin_cluster()).tested_in(
            "google::upstream_faults::the_server_decides_on_taints_and_runtimes",
            &["control_plane.control_plane_node_pool_config.node_pool_config.operating_system"],
        ),
        balanced_by(bgp_lb()).labelled("bgp"),
        balanced_by(metal_lb())
            .labelled("metal_lb")
            .updates_together(json!({ "load_balancer": to_manual })),
    ]
}

fn vmware_clusters() -> Vec<Case> {
    let admin_with = |kind| {
        let base = with(unenrolled(named(NAME)), json!({ "network_config": dhcp_network() }));
        let vips = json!({ "vip_config": { "control_plane_vip": "10.0.0.5" } });
        varying(VMWARE_ADMIN_CLUSTER, base, json!({ "load_balancer": with(vips, kind) }))
    };
    let user_with = |kind| {
        let base = with(small_vmware_cluster(NAME), json!({ "network_config": dhcp_network() }));
        varying(VMWARE_CLUSTER, base, json!({ "load_balancer": kind }))
    };
    let admin_ports = with(node_ports(), json!({ "addons_node_port": 30009 }));
    let to_static = with(static_network(), json!({ "dhcp_ip_config": null }));
    vec![
        moving(full(VMWARE_ADMIN_CLUSTER, unenrolled(vmware_admin_cluster(NAME)))),
        admin_with(f5()).labelled("f5"),
        admin_with(json!({ "manual_lb_config": admin_ports })).labelled("manual"),
        moving(full(VMWARE_CLUSTER, vmware_cluster(NAME)))
            .updates(json!({ "skip_validations": ["ALL"] }))
            .replaces(other_admin_cluster())
            .replaces(json!({ "network_config": { "vcenter_network": "Other Network" } })),
        user_with(f5()).labelled("f5").updates_together(json!({ "network_config": to_static })),
        user_with(json!({ "manual_lb_config": node_ports() })).labelled("manual"),
    ]
}

fn node_pools() -> Vec<Case> {
    let in_clusters = |case: Case, (type_name, attribute): (_, &str), small: fn(&str) -> Json| {
        let elsewhere = json!({ "project": "other", "location": "europe-west1" });
        case.needs("home", type_name, small("c-${unique.1}"))
            .needs("next_door", type_name, small("c-${unique.2}"))
            .needs("abroad", type_name, with(small("c-${unique.1}"), elsewhere.clone()))
            .replaces(json!({ "name": "c-${unique.9}", attribute: "${next_door.id}" }))
            .replaces_together(elsewhere)
    };
    let on_bare_metal = full(NODE_POOL, node_pool(NAME, "${home.name}"));
    let on_vmware = full(VMWARE_NODE_POOL, vmware_node_pool(NAME, "${home.name}"));
    vec![
        in_clusters(on_bare_metal, (CLUSTER, "bare_metal_cluster"), small_cluster).imported_by(
            "${self.project}/${self.location}/${self.bare_metal_cluster}/${self.name}",
        ),
        in_clusters(on_vmware, (VMWARE_CLUSTER, "vmware_cluster"), small_vmware_cluster)
            .updates(json!({ "config": { "replicas": 0 } })),
    ]
}

/// The harness needs a destroy that removes the object.
fn unenrolled(config: Json) -> Json {
    with(config, json!({ "deletion_policy": "UNENROLL" }))
}

fn other_admin_cluster() -> Json {
    json!({ "admin_cluster_membership": format!("{MEMBERSHIP}-2") })
}

fn moving(case: Case) -> Case {
    case.replaces(
        json!({ "name": "c-${unique.9}", "location": "europe-west1", "project": "other" }),
    )
}

fn full(type_name: &'static str, config: Json) -> Case {
    varying(type_name, json!({}), config)
}

/// A case that gives each attribute in `varied` another value.
fn varying(type_name: &'static str, base: Json, varied: Json) -> Case {
    let schema = Served::resource(cloud(), type_name).info().schema();
    let config = with(base, varied.clone());
    let case = Case::resource(type_name, config.clone()).updates(second_values(schema, &varied));
    fixed_paths(&config, "").into_iter().fold(case, |case, path| case.pins(path.leak()))
}

/// The API knows one operating system and one runtime, and no pool without machines.
const FIXED: [&str; 3] = ["operating_system", "container_runtime", "node_configs"];

fn fixed_paths(config: &Json, prefix: &str) -> Vec<String> {
    let of_attribute = |(name, value): (&String, &Json)| {
        let own = FIXED.contains(&name.as_str()).then(|| format!("{prefix}{name}"));
        own.into_iter().chain(fixed_paths(value, &format!("{prefix}{name}."))).collect::<Vec<_>>()
    };
    config.as_object().into_iter().flatten().flat_map(of_attribute).collect()
}

/// Leaves out booleans, which the harness flips, and what replaces the object.
fn second_values(schema: &Object, config: &Json) -> Json {
    let second = |(name, value): (&String, &Json)| {
        let attribute = schema.attribute(name).unwrap_or_else(|| panic!("{name} is no attribute"));
        let choices = &attribute.shape.one_of;
        let other = match (attribute.shape.nested(), value) {
            (Some(nested), _) => {
                Some(second_values(nested, value)).filter(|it| *it != json!({}))?
            }
            _ if attribute.replaces || FIXED.contains(&&**name) || name == "skip_validations" => {
                return None;
            }
            _ if !choices.is_empty() => choices.iter().map(Json::from).rfind(|it| it != value)?,
            (_, Json::String(text)) => json!(format!("{text}2")),
            (_, Json::Number(number)) => json!(number.as_u64()? + 1),
            (_, Json::Array(items)) => json!([&items[..], &[json!("second")]].concat()),
            (_, Json::Object(_)) => json!({ "second_key": "b" }),
            _ => return None,
        };
        Some((name.clone(), other))
    };
    config.as_object().into_iter().flatten().filter_map(second).collect()
}
