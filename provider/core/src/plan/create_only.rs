//! Inputs that only a create takes and that no read reports. An import cannot learn them, so the
//! first configured value must not cost the object.

use crate::Value;
use crate::schema::{Attribute, Object};

/// The flags that an attribute has by itself or from the blocks around it.
#[derive(Clone, Copy, Default)]
struct Flags {
    replaces: bool,
    not_read_back: bool,
}

/// The value with each such input left out, at any depth.
pub(super) fn without(schema: &Object, value: &Value) -> Value {
    strip(schema, Flags::default(), value)
}

fn strip(object: &Object, around: Flags, value: &Value) -> Value {
    if !value.is_set() {
        return value.clone();
    }
    object.build(|attribute| {
        let flags = Flags {
            replaces: around.replaces || only_replaces(attribute),
            not_read_back: around.not_read_back || attribute.not_read_back,
        };
        match (attribute.shape.nested(), attribute.of(value)) {
            _ if flags.replaces && flags.not_read_back => attribute.absent(),
            (Some(nested), Value::List(blocks)) => {
                blocks.iter().map(|block| strip(nested, flags, block)).collect()
            }
            (_, other) => other.clone(),
        }
    })
}

/// Whether no part of the attribute can change in place.
fn only_replaces(attribute: &Attribute) -> bool {
    let all_inside = |nested: &Object| {
        nested.attributes.iter().filter(|each| each.is_settable()).all(only_replaces)
    };
    attribute.replaces || attribute.shape.nested().is_some_and(all_inside)
}
