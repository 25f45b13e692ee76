//! No input makes a decoder panic. Those of one cloud have their laws beside them.

use ironbridge_bridge::{codec, ignore_changes};
use ironbridge_core::{Path, Value};
use ironbridge_tests::trials;
use libtest_mimic::Trial;
use proptest::prelude::*;
use tfplugin_proto::DynamicValue;

use crate::fixture::CLOUD;
use crate::generate::{Unknowns, edit, runner};

pub fn trials() -> Vec<Trial> {
    trials![
        damaged_messagepack_is_decoded_or_refused,
        endless_nesting_is_refused,
        any_stored_value_is_opened_or_refused,
        any_path_is_followed_or_refused,
    ]
}

/// Any value, with keys that are mostly `names`.
fn any_value(names: Vec<String>) -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![
        Just(Value::Null),
        Just(Value::Unknown),
        any::<bool>().prop_map(Value::Bool),
        any::<i64>().prop_map(Value::Int),
        any::<f64>().prop_map(Value::number),
        ".{0,8}".prop_map(Value::from),
    ];
    scalar.prop_recursive(4, 40, 5, move |inner| {
        let key = prop_oneof![9 => prop::sample::select(names.clone()), 1 => ".{0,4}"];
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::List),
            prop::collection::btree_map(key, inner, 0..5).prop_map(Value::Map),
        ]
    })
}

fn damaged_messagepack_is_decoded_or_refused() {
    let schema = CLOUD.resources[0].schema();
    let damage = prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..4);
    let law = |((value, _), damage): ((Value, Value), Vec<(prop::sample::Index, u8)>)| {
        let mut message = ironbridge_terraform::codec::encode(&value).unwrap();
        for (at, byte) in damage {
            *at.get_mut(&mut message.msgpack) = byte;
        }
        // What it accepts must survive the next round.
        if let Ok(decoded) = ironbridge_terraform::codec::decode(schema, Some(&message)) {
            let again = ironbridge_terraform::codec::encode(&decoded);
            prop_assert!(ironbridge_terraform::codec::decode(schema, again.as_ref()).is_ok());
        }
        Ok(())
    };
    runner(1_000).run(&(edit(schema, Unknowns::Sometimes), damage), law).unwrap();
}

fn endless_nesting_is_refused() {
    const LIST_OF_ONE: u8 = 0x91;
    let message = DynamicValue { msgpack: vec![LIST_OF_ONE; 1 << 20] };
    let decoded = ironbridge_terraform::codec::decode(CLOUD.resources[0].schema(), Some(&message));
    assert!(decoded.unwrap_err().to_string().contains("depth limit"));
}

/// State that was edited by hand, and inputs from a program in a language without types.
fn any_stored_value_is_opened_or_refused() {
    let served = ironbridge::clouds().into_iter().flat_map(|cloud| &cloud.resources);
    for resource in served.filter(|resource| resource.name.renamed_to.is_none()) {
        let schema = resource.schema();
        let paths = ironbridge_tests::config::settable(schema);
        let names = paths.values().map(|attribute| attribute.name.clone()).collect();
        let law = |value: Value| {
            for value in [codec::decode(schema, &value), value] {
                let Ok(fitted) = schema.conform(value) else { continue };
                resource.validate(&fitted);
                prop_assert_eq!(schema.conform(fitted.clone()).ok(), Some(fitted));
            }
            Ok(())
        };
        runner(60).run(&any_value(names), law).unwrap();
    }
}

fn any_path_is_followed_or_refused() {
    let value = || any_value(["a", "b", "*"].map(String::from).into());
    let law = |(path, old, new): (String, Value, Value)| {
        let _ = Path::from(path.as_str()).to_string();
        if let Ok(once) = ignore_changes::apply(std::slice::from_ref(&path), &old, &new) {
            prop_assert_eq!(ignore_changes::apply(&[path], &old, &once).ok(), Some(once));
        }
        Ok(())
    };
    runner(3_000).run(&(r#"[ab*.\[\]"\\019é]{0,9}"#, value(), value()), law).unwrap();
}
