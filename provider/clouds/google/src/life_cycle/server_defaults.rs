//! Tells what Google fills in by itself from what somebody changed.
//!
//! Google may answer a write with a block or value that the configuration leaves out. Planning to
//! remove it would never settle, and ignoring all that is left out would miss real drift. So each
//! write notes what Google added, and a read hides that for as long as it stays the same.

use std::collections::BTreeMap;

use aws_lc_rs::digest::{SHA256, digest};
use ironbridge_core::schema::{Attribute, Object};
use ironbridge_core::{Call, Value};
use serde_json::{Value as Json, json};

use crate::wire::{from_api, is_sent, to_api};

const NOTE: &str = "server_defaults";

/// One place where the attributes at the API are not the wanted ones.
pub struct Gap {
    /// A JSON pointer.
    pointer: String,
    /// Whether nothing was wanted there.
    pub is_addition: bool,
}

impl Gap {
    pub fn is_in(&self, attribute: &Attribute) -> bool {
        is_in(&self.pointer, attribute)
    }
}

pub fn gaps(schema: &Object, wanted: &Json, actual: &Json) -> Vec<Gap> {
    let mut gaps = Vec::new();
    compare(schema, "", wanted, actual, &mut gaps);
    gaps
}

/// Notes what Google added to the attributes that were just written.
pub fn learn(call: &Call, schema: &Object, written: &[&Attribute], wanted: &Json, actual: &Json) {
    let was_written = |pointer: &str| written.iter().any(|attribute| is_in(pointer, attribute));
    let (mut noted, settings) = (noted(call), without_outputs(schema, actual));
    noted.retain(|pointer, _| !was_written(pointer));
    for Gap { pointer, is_addition } in gaps(schema, wanted, actual) {
        if is_addition && was_written(&pointer) {
            let fingerprint = settings.pointer(&pointer).map(fingerprint).unwrap_or_default();
            noted.insert(pointer, fingerprint);
        }
    }
    call.remember(NOTE, (!noted.is_empty()).then(|| json!(noted).to_string()));
}

pub fn hide(call: &Call, schema: &Object, actual: &mut Json) {
    for (pointer, noted) in noted(call) {
        if without_outputs(schema, actual).pointer(&pointer).map(fingerprint) == Some(noted) {
            actual.pointer_mut(&pointer).map(Json::take);
        }
    }
}

/// A block that Google added is the same block when only its status has changed.
fn without_outputs(schema: &Object, attributes: &Json) -> Json {
    from_api(schema, &to_api(schema, attributes))
}

fn compare(object: &Object, parent: &str, wanted: &Json, actual: &Json, gaps: &mut Vec<Gap>) {
    for attribute in object.attributes.iter().filter(|each| is_sent(each)) {
        let pointer = format!("{parent}/{}", attribute.name);
        match (attribute.shape.nested(), &wanted[&attribute.name], &actual[&attribute.name]) {
            (_, Json::Null, actual) if attribute.is_computed() || is_hollow(actual) => {}
            (_, Json::Null, _) => gaps.push(Gap { pointer, is_addition: true }),
            (Some(nested), wanted @ Json::Object(_), actual) => {
                compare(nested, &pointer, wanted, actual, gaps);
            }
            (Some(nested), Json::Array(wanted), Json::Array(all)) if wanted.len() == all.len() => {
                for (at, (wanted, actual)) in wanted.iter().zip(all).enumerate() {
                    compare(nested, &format!("{pointer}/{at}"), wanted, actual, gaps);
                }
            }
            (_, wanted, actual) => {
                if !attribute.same(&wanted.clone().into(), &actual.clone().into()) {
                    gaps.push(Gap { pointer, is_addition: false });
                }
            }
        }
    }
}

fn is_hollow(json: &Json) -> bool {
    match json {
        Json::Object(fields) => fields.values().all(is_hollow),
        other => Value::from(other.clone()).is_zero(),
    }
}

fn is_in(pointer: &str, attribute: &Attribute) -> bool {
    pointer.split('/').nth(1) == Some(&attribute.name)
}

fn noted(call: &Call) -> BTreeMap<String, String> {
    call.recall(NOTE).and_then(|note| serde_json::from_str(&note).ok()).unwrap_or_default()
}

/// Private state is never encrypted, so it does not get the value itself.
fn fingerprint(value: &Json) -> String {
    let mut sorted = value.clone();
    sorted.sort_all_objects();
    let hash = digest(&SHA256, sorted.to_string().as_bytes());
    hex::encode(&hash.as_ref()[..8])
}
