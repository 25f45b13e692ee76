//! Random configurations for any schema, from few enough values that they often meet.

use std::collections::BTreeSet;

use ironbridge_core::Value;
use ironbridge_core::schema::{Attribute, Kind, Object, Presence, Shape};
use ironbridge_tests::sampling;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// Runs the same cases every time, unless IRONBRIDGE_SEED names others.
pub fn runner(cases: u32) -> TestRunner {
    let seed = sampling::get_seed();
    let cases = if sampling::is_exhaustive() { cases * 10 } else { cases };
    TestRunner::new(Config {
        cases,
        rng_seed: RngSeed::Fixed(seed),
        failure_persistence: None,
        ..Config::default()
    })
}

#[derive(Clone, Copy, PartialEq)]
pub enum Unknowns {
    Never,
    Sometimes,
}

/// A configuration, and the same after an edit of a few attributes.
pub fn edit(schema: &Object, unknowns: Unknowns) -> BoxedStrategy<(Value, Value)> {
    let is_edited = prop::collection::vec(prop::bool::weighted(0.15), schema.attributes.len());
    (config(schema, Unknowns::Never), config(schema, unknowns), is_edited)
        .prop_map(|(before, other, is_edited)| {
            let pairs = before.entries().iter().zip(other.entries()).zip(is_edited);
            let picked = pairs.map(|((old, new), is_edited)| if is_edited { new } else { old });
            let after = picked.map(|(name, value)| (name.clone(), value.clone())).collect();
            (before, after)
        })
        .boxed()
}

pub fn config(object: &Object, unknowns: Unknowns) -> BoxedStrategy<Value> {
    let fields =
        object.attributes.iter().map(|each| (Just(each.name.clone()), attribute(each, unknowns)));
    fields.collect::<Vec<_>>().prop_map(Value::from_iter).boxed()
}

fn attribute(attribute: &Attribute, unknowns: Unknowns) -> BoxedStrategy<Value> {
    let absent = Just(attribute.absent());
    match attribute.presence {
        _ if ["id", "timeouts"].contains(&attribute.name.as_str()) => absent.boxed(),
        Presence::Output => absent.boxed(),
        Presence::Required => value(&attribute.shape, unknowns),
        _ => prop_oneof![1 => absent, 2 => value(&attribute.shape, unknowns)].boxed(),
    }
}

fn value(shape: &Shape, unknowns: Unknowns) -> BoxedStrategy<Value> {
    let sizes = shape.min.map_or(0, |min| min.min(2.0) as usize)
        ..=shape.max.map_or(2, |max| max.min(2.0) as usize);
    let known = match &shape.kind {
        _ if !shape.one_of.is_empty() => select(shape.one_of.clone()).boxed(),
        Kind::Bool => any::<bool>().prop_map(Value::from).boxed(),
        Kind::Integer => (0..3i64).prop_map(Value::from).boxed(),
        Kind::Number => select(&[0.0, 0.1, 2.0, 1.5e-7]).prop_map(Value::number).boxed(),
        Kind::String => select(&["", "a", "A", "é ✓\n\"1\""]).prop_map(Value::from).boxed(),
        Kind::List(item) | Kind::Set(item) => {
            let is_set = shape.is_set();
            let key =
                shape.nested().and_then(|nested| Some(nested.identity().next()?.name.clone()));
            let distinct = move |mut items: Vec<Value>| {
                let mut seen = BTreeSet::new();
                items.retain(|item| match &key {
                    Some(key) => seen.insert(item[key.as_str()].clone()),
                    None => !is_set || seen.insert(item.clone()),
                });
                Value::List(items)
            };
            prop::collection::vec(element(item, unknowns), sizes).prop_map(distinct).boxed()
        }
        Kind::Map(item) => {
            let key = select(&["k", "a.b", "snake_key"]).prop_map(str::to_owned);
            prop::collection::btree_map(key, element(item, unknowns), sizes)
                .prop_map(Value::Map)
                .boxed()
        }
        // The engines never make one block of a list unknown, only its attributes or the list.
        Kind::Object(object) => return config(object, unknowns),
    };
    match unknowns {
        Unknowns::Never => known,
        Unknowns::Sometimes => prop_oneof![1 => Just(Value::Unknown), 5 => known].boxed(),
    }
}

fn element(shape: &Shape, unknowns: Unknowns) -> BoxedStrategy<Value> {
    match shape.nullable {
        true => prop_oneof![1 => Just(Value::Null), 3 => value(shape, unknowns)].boxed(),
        false => value(shape, unknowns),
    }
}
