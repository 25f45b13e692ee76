//! The fixed flavors.

use serde_json::{Value, json};

use crate::openstack::wire::{Answer, Error, Request, Result};

/// Id, name, megabytes of memory and gigabytes of disk.
const FLAVORS: [(&str, &str, u64, u64); 2] =
    [("1", "m1.tiny", 512, 1), ("2", "m1.small", 2048, 20)];

fn all(version: u32) -> impl Iterator<Item = Value> {
    FLAVORS.into_iter().map(move |(id, name, ram, disk)| {
        let mut flavor = json!({
            "id": id, "name": name, "ram": ram, "disk": disk, "vcpus": 1, "swap": "",
            "rxtx_factor": 1.0, "links": [],
            "os-flavor-access:is_public": true,
            "OS-FLV-EXT-DATA:ephemeral": 0, "OS-FLV-DISABLED:disabled": false,
        });
        if version >= 55 {
            flavor["description"] = Value::Null;
        }
        if version >= 61 {
            flavor["extra_specs"] = json!({});
        }
        flavor
    })
}

pub fn flavor(id: &str) -> Option<Value> {
    all(0).find(|flavor| flavor["id"] == id)
}

pub fn read(request: &Request) -> Result<Answer> {
    let find = |id: &str| {
        all(request.version)
            .find(|flavor| flavor["id"] == id)
            .ok_or_else(|| Error::new(404, format!("Flavor {id} could not be found.")))
    };
    match request.path[1..] {
        ["detail"] => {
            let at_least = |flavor: &Value, field: &str, parameter| {
                flavor[field].as_u64() >= request.param(parameter).and_then(|it| it.parse().ok())
            };
            let found = all(request.version)
                .filter(|it| at_least(it, "ram", "minRam") && at_least(it, "disk", "minDisk"));
            // Nova ignores `is_public` unless an administrator asks.
            let handled = ["minRam", "minDisk", "is_public"];
            request.page("flavors", request.filtered(found.collect(), &[], &handled)?)
        }
        [id] => Ok(Answer::ok(json!({ "flavor": find(id)? }))),
        [id, "os-extra_specs"] => find(id).map(|_| Answer::ok(json!({ "extra_specs": {} }))),
        _ => Err(request.not_simulated()),
    }
}
