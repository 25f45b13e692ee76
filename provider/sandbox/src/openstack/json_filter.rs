//! The query language of Cinder's and Nova's JsonFilter: `[OPERATOR, ARGUMENT...]`, where an
//! argument is a value, a `$variable` of the host, or another query.

use std::cmp::Ordering;

use serde_json::Value;

/// Whether `host` passes. `None` is for a query that makes the real filter raise an error.
pub fn passes(query: &str, host: &Value) -> Option<bool> {
    match serde_json::from_str(query).ok()? {
        Value::Array(query) => evaluate(&query, host),
        _ => None,
    }
}

fn evaluate(query: &[Value], host: &Value) -> Option<bool> {
    let Some((operator, rest)) = query.split_first() else { return Some(true) };
    let mut arguments = Vec::new();
    for argument in rest {
        let value = match argument {
            Value::Array(inner) => evaluate(inner, host)?.into(),
            Value::String(text) => match text.strip_prefix('$') {
                Some(name) => name.split('.').fold(host, |value, key| &value[key]).clone(),
                None => argument.clone(),
            },
            other => other.clone(),
        };
        // The real filter drops a variable that the host lacks.
        arguments.extend(Some(value).filter(|value| !value.is_null()));
    }
    let is_true = |value: &Value| *value != false && *value != 0;
    let compares = |holds: fn(Ordering) -> bool| match arguments.split_first() {
        Some((first, others)) if !others.is_empty() => {
            others.iter().try_fold(true, |all, other| Some(all && holds(order(first, other)?)))
        }
        _ => Some(false),
    };
    let equals_first = |other: &Value| order(&arguments[0], other) == Some(Ordering::Equal);
    match operator.as_str()? {
        "=" => Some(arguments.len() > 1 && arguments[1..].iter().all(equals_first)),
        "in" => Some(arguments.iter().skip(1).any(equals_first)),
        "<" => compares(Ordering::is_lt),
        ">" => compares(Ordering::is_gt),
        "<=" => compares(Ordering::is_le),
        ">=" => compares(Ordering::is_ge),
        "not" => Some(!arguments.iter().all(is_true)),
        "or" => Some(arguments.iter().any(is_true)),
        "and" => Some(arguments.iter().all(is_true)),
        _ => None,
    }
}

/// As in Python, a number and a string have no order.
fn order(left: &Value, right: &Value) -> Option<Ordering> {
    match (left, right) {
        (Value::String(left), Value::String(right)) => Some(left.cmp(right)),
        (Value::Bool(left), Value::Bool(right)) => Some(left.cmp(right)),
        _ => left.as_f64()?.partial_cmp(&right.as_f64()?),
    }
}
