//! The findings about HA rules, held to recorded verdicts of Proxmox's own code.

use std::collections::BTreeMap;
use std::path::PathBuf;

use ironbridge_tests::{Declaration, World, name_of, read_file, with_reference};
use libtest_mimic::Trial;
use serde_json::{Value as Json, json};

use super::{Row, foreseen};
use crate::proxmox::{Api, declare, world};

pub fn trials() -> Vec<Trial> {
    vec![with_reference(
        name_of!(proxmox_refuses_just_the_rules_that_draw_a_warning),
        proxmox_refuses_just_the_rules_that_draw_a_warning,
    )]
}

fn rule(name: &str, guests: &[u32], values: Json) -> Declaration {
    let kind = if values["nodes"].is_null() { "resource-affinity" } else { "node-affinity" };
    let resources = Vec::from_iter(guests.iter().map(|id| format!("vm:{id}")));
    let config = json!({ "rule": name, "type": kind, "resources": resources });
    declare(name, "proxmox_harule", config).with(values)
}

/// For Proxmox's table. Guests from 700 need not exist, since only rules are compared.
pub fn rows(world: &World) -> Vec<Row> {
    let api = Api::of(world);
    for id in 100..=105 {
        api.post("cluster/ha/resources", &[("sid", &format!("vm:{id}"))]);
    }
    let by_hand = [("rule", "by-hand"), ("type", "node-affinity"), ("nodes", "pve1")];
    api.post("cluster/ha/rules", &[&by_hand[..], &[("resources", "vm:100,vm:101")]].concat());
    let [together, apart] = ["positive", "negative"].map(|it| json!({ "affinity": it }));
    let on = |nodes: Json| json!({ "nodes": nodes });
    let off = |nodes: Json| json!({ "nodes": nodes, "affinity": "negative" });
    let after = |first: &str, it| Declaration { depends_on: vec![first.into()], ..it };
    let not_known_yet = json!({ "resources": ["${new_guest.id}", "vm:720", "vm:721", "vm:722"] });
    vec![
        Row::create(rule("pinned_twice", &[100], on(json!({ "pve1": 1 }))))
            .says("'pinned_twice' contradicts by-hand: A guest may be in one node rule only"),
        Row::create(
            rule("disabled", &[100], on(json!({ "pve2": 1 }))).with(json!({ "disable": true })),
        ),
        Row::create(rule("pinned_nowhere", &[700], on(json!({ "pve7": 1 }))))
            .says(r#"no node "pve7""#),
        Row::create(rule("alone", &[701], together.clone())).says("needs two guests"),
        Row::create(rule("too_many", &[702, 703, 704, 705], apart.clone()))
            .says("needs more nodes than there are: Keeping 4 guests apart"),
        Row::create(declare("new_guest", "proxmox_haresource", json!({ "resource_id": "ct:201" }))),
        Row::create(rule("too_many_later", &[], apart.clone()).with(not_known_yet))
            .says("Keeping 4 guests apart"),
        Row::create(rule("together", &[706, 707], together.clone())),
        Row::create(after("together", rule("torn", &[706, 707], apart.clone())))
            .says("contradicts together: vm:706, vm:707 would be kept both together and apart"),
        Row::create(rule("one_node", &[708, 709], on(json!({ "pve1": 1 })))),
        Row::create(after("one_node", rule("crowded", &[708, 709], apart)))
            .says("vm:708, vm:709 would be kept apart, but only on pve1"),
        Row::create(rule("ranked", &[710], on(json!({ "pve1": 2, "pve2": 1 })))),
        Row::create(after("ranked", rule("with_ranked", &[710, 711], together.clone())))
            .says("node rule whose priorities differ"),
        Row::create(rule("left", &[712], on(json!({ "pve1": 1 })))),
        Row::create(after("left", rule("right", &[713], on(json!({ "pve2": 1 }))))),
        Row::create(after("right", rule("across", &[712, 713], together)))
            .says("contradicts left, right"),
        Row::create(rule("off_all", &[714], off(json!({ "pve1": 0, "pve2": 0, "pve3": 0 }))))
            .says("excludes every node"),
        Row::create(rule("off_one", &[715, 716], off(json!({ "pve1": 0 })))),
        Row::create(after("off_one", rule("fits", &[715, 716], json!({ "affinity": "negative" })))),
        Row::create(rule("off_two", &[717, 718], off(json!({ "pve1": 0, "pve2": 0 })))),
        Row::create(after(
            "off_two",
            rule("unfit", &[717, 718], json!({ "affinity": "negative" })),
        ))
        .says("vm:717, vm:718 would be kept apart, but only on pve3"),
        Row::change(
            rule("old_name", &[102], on(json!({ "pve1": 1 }))),
            json!({ "rule": "new-name" }),
        ),
        Row::change(
            rule("giver", &[103, 104], on(json!({ "pve1": 1 }))),
            json!({ "resources": ["vm:103"] }),
        ),
        Row::create(after("giver", rule("taker", &[104], on(json!({ "pve2": 1 }))))),
    ]
}

/// Replays each recorded scenario, and plans each new rule just before Proxmox gave its verdict.
fn proxmox_refuses_just_the_rules_that_draw_a_warning(reference: PathBuf) {
    let mut scenarios = BTreeMap::<_, Vec<Json>>::new();
    for line in read_file(&reference.join("data/proxmox-ha-transcripts.jsonl")).lines() {
        let step: Json = serde_json::from_str(line).unwrap();
        scenarios.entry(step["scenario"].to_string()).or_default().push(step);
    }
    let is_infeasible =
        |step: &Json| step["reason"].as_str().is_some_and(|it| it.ends_with("is invalid."));
    let mut verdicts = [0, 0];
    for steps in scenarios.values().filter(|steps| steps.iter().any(is_infeasible)) {
        let world = world();
        let api = Api::of(&world);
        for step in steps.iter().filter(|step| step["method"] != "GET") {
            let [method, path] = ["method", "path"].map(|key| step[key].as_str().unwrap());
            let text = |it: &Json| it.as_str().map_or_else(|| it.to_string(), str::to_owned);
            let params = step["params"].as_object().unwrap().iter();
            let params = BTreeMap::from_iter(params.map(|(name, it)| (name.as_str(), text(it))));
            let is_accepted = step["status"] == 200;
            if (method, path) == ("POST", "/cluster/ha/rules")
                && (is_accepted || is_infeasible(step))
            {
                let new = recorded_rule(&params);
                let said = foreseen(&world, new.resource(), None, &new.config);
                assert_eq!(said.0.is_empty(), is_accepted, "{step}\n{said}");
                verdicts[usize::from(is_accepted)] += 1;
            }
            if is_accepted {
                let form = Vec::from_iter(params.iter().map(|(name, it)| (*name, it.as_str())));
                api.send(method.parse().unwrap(), &path[1..], &form);
            }
        }
    }
    assert!(verdicts.iter().all(|count| *count >= 10), "refused and accepted: {verdicts:?}");
}

fn recorded_rule(params: &BTreeMap<&str, String>) -> Declaration {
    let node = |text: &str| {
        let (name, priority) = text.split_once(':').unwrap_or((text, "0"));
        (name.to_owned(), json!(priority.parse::<u32>().unwrap()))
    };
    let config = json!({
        "rule": params["rule"], "type": params["type"], "affinity": params.get("affinity"),
        "resources": Vec::from_iter(params["resources"].split(',')),
        "nodes": params.get("nodes").map(|nodes| Json::from_iter(nodes.split(',').map(node))),
        "disable": params.contains_key("disable"),
    });
    declare("new", "proxmox_harule", config)
}
