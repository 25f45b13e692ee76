//! `proxmox::firewall` tests what the harness cannot, since each changes how an object is found: a
//! new `name`, and a guest's new `node_name`.

use ironbridge_tests::harness::Case;
use serde_json::{Value as Json, json};

use super::proxmox_network::NO_GATEWAY;
use crate::proxmox::firewall::{ALIAS, CLUSTER, GROUP, IP_SET, OPTIONS, RULES};

pub fn cases() -> Vec<Case> {
    let all = [options(), rules(), named()].concat();
    all.into_iter().map(|case| case.on(NO_GATEWAY)).collect()
}

/// The case for a VM and the one for a container. `import_ids` are in that order.
fn on_guests(type_name: &'static str, config: &Json, import_ids: [&'static str; 2]) -> [Case; 2] {
    let on = |(label, id): (&'static str, &'static str), import_id| {
        let mut config = config.clone();
        (config["node_name"], config[id]) = (json!("pve1"), json!("${unique.0}"));
        Case::resource(type_name, config)
            .labelled(label)
            .pins("node_name")
            .pins(id)
            .replaces(json!({ id: "${unique.1}" }))
            .imported_by(import_id)
    };
    [on(("vm", "vm_id"), import_ids[0]), on(("container", "container_id"), import_ids[1])]
}

const GUESTS: [&str; 2] = ["vm/pve1/${self.vm_id}", "container/pve1/${self.container_id}"];
const NAMED_IN_GUESTS: [&str; 2] =
    ["vm/pve1/${self.vm_id}/${self.name}", "container/pve1/${self.container_id}/${self.name}"];

fn options() -> Vec<Case> {
    let cluster = json!({
        "enabled": true, "ebtables": true, "input_policy": "REJECT", "output_policy": "DROP",
        "forward_policy": "DROP", "log_ratelimit": { "enabled": false, "burst": 10, "rate": "5/minute" },
    });
    let guest = json!({
        "enabled": true, "dhcp": true, "ndp": true, "radv": false, "macfilter": false,
        "ipfilter": true, "input_policy": "REJECT", "output_policy": "DROP",
        "log_level_in": "info", "log_level_out": "err",
    });
    let policies = json!({ "input_policy": "ACCEPT", "output_policy": "REJECT" });
    let [vm, container] = on_guests(OPTIONS, &guest, GUESTS);
    let cluster = Case::resource(CLUSTER, cluster).updates(policies.clone()).updates(
        json!({ "forward_policy": "ACCEPT", "log_ratelimit": { "burst": 0, "rate": "1/day" } }),
    );
    let vm =
        vm.updates(policies).updates(json!({ "log_level_in": "debug", "log_level_out": "crit" }));
    [cluster, vm, container].map(Case::outlives_destroy).into()
}

fn some_rules() -> Json {
    json!([
        {
            "type": "in", "action": "ACCEPT", "source": "192.0.2.0/24", "dest": "198.51.100.7",
            "proto": "tcp", "sport": "1024:65535", "dport": "80,443", "log": "info",
            "comment": "web ✓ # and more", "enabled": true,
        },
        { "type": "out", "action": "ACCEPT", "macro": "DNS" },
        { "type": "in", "action": "DROP" },
    ])
}

fn with_rule_edits(case: Case) -> Case {
    let mut reversed = some_rules();
    reversed.as_array_mut().unwrap().reverse();
    case.updates(json!({ "rule": reversed })).updates(json!({ "rule": {
        "type": "out", "action": "REJECT", "source": "192.0.2.1-192.0.2.9", "dest": "198.51.100.0/24",
        "proto": "udp", "sport": "53", "dport": "8080", "log": "nolog", "comment": "second",
    } }))
    // Proxmox rejects a port that contradicts the macro.
    .updates_together(json!({ "rule": { "macro": "HTTP", "dport": null } }))
}

fn rules() -> Vec<Case> {
    let [vm, container] = on_guests(RULES, &json!({ "rule": some_rules() }), GUESTS);
    let applying = json!({ "rule": [{ "security_group": "${a.name}", "iface": "vmbr0" }] });
    let on_node = json!({ "node_name": "pve2", "rule": [{ "type": "forward", "action": "DROP" }] });
    let cluster = Case::resource(RULES, applying)
        .labelled("cluster")
        .needs("a", GROUP, json!({ "name": "a-${unique.0}" }))
        .needs("b", GROUP, json!({ "name": "b-${unique.0}" }))
        .updates(json!({ "rule": { "security_group": "${b.name}", "iface": "eno2" } }))
        .imported_by("cluster");
    let node = Case::resource(RULES, on_node)
        .labelled("node")
        .pins("node_name")
        .replaces(json!({ "node_name": "pve3" }))
        .imported_by("node/${self.node_name}");
    // A list with no rules is still there.
    [with_rule_edits(vm), container, cluster, node].map(Case::outlives_destroy).into()
}

fn named() -> Vec<Case> {
    let alias = json!({ "name": "Office-${unique.0}", "cidr": "192.0.2.0/24", "comment": "first" });
    let set = json!({ "name": "set-${unique.0}", "comment": "first", "cidr": [
        { "name": "198.51.100.7/32", "nomatch": true, "comment": "not this one" },
        { "name": "198.51.100.1/24" },
        { "name": "2001:DB8:0::/48" },
    ] });
    let group = json!({ "name": "group-${unique.0}", "comment": "first", "rule": some_rules() });
    let in_cluster = |type_name, config: &Json| {
        Case::resource(type_name, config.clone())
            .imported_by("cluster/${self.name}")
            .tested_in("proxmox::firewall::a_new_name_keeps_the_object", &["name"])
            .updates(json!({ "comment": "second" }))
    };
    let mut cases = vec![
        in_cluster(ALIAS, &alias).updates(json!({ "cidr": "198.51.100.7/32" })),
        in_cluster(IP_SET, &set)
            .needs("alias", ALIAS, alias.clone())
            .updates(json!({ "cidr": { "name": "dc/${alias.name}", "comment": "second" } })),
        with_rule_edits(Case::resource(GROUP, group))
            .updates(json!({ "comment": "second" }))
            // Proxmox refuses these two in a group's rules, and the other three draw a warning.
            .tested_in(
                "proxmox::firewall::a_group_holds_no_group_and_no_interface",
                &["rule.security_group", "rule.iface"],
            )
            .tested_in("proxmox::firewall::a_new_name_keeps_the_object", &["name"])
            .tested_in(
                "proxmox::firewall::bad_input_is_refused_before_any_request",
                &["node_name", "vm_id", "container_id"],
            ),
    ];
    cases.extend(on_guests(ALIAS, &alias, NAMED_IN_GUESTS));
    cases.extend(on_guests(IP_SET, &set, NAMED_IN_GUESTS));
    cases
}
