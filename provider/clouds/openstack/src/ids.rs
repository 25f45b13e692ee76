//! Ids that are made of two others, or found by a name.

use crate::client::{CONFLICT, id_of};
use crate::prelude::*;

/// `form` shows the user what is expected, as in `SERVER/PORT`.
pub fn split_id<'a>(id: &'a str, form: &str) -> Result<(&'a str, &'a str)> {
    let parts =
        id.split_once('/').filter(|(first, second)| !first.is_empty() && !second.is_empty());
    parts.ok_or_else(|| Error::new(format!("The id must have the form {form}.")))
}

/// For the failed create of an object whose id is known beforehand. One that exists under that id
/// may be someone else's, so it is for the user to take it over.
pub fn may_exist_as(error: Error, id: &str) -> Error {
    match error.code() {
        _ if error.is_uncertain() => error
            .next_step(
                "It may have been created all the same. If so, delete or import it before running again.",
            )
            .importable_as(id),
        Some(CONFLICT) if error.to_string().contains("already exists") => error.importable_as(id),
        _ => error,
    }
}

/// The id of the one object that was `found` under `name`.
pub fn id_by_name(found: Vec<Json>, noun: &str, name: &str) -> Result<String> {
    match &found[..] {
        [only] => id_of(only).map(str::to_owned),
        [] => Err(Error::new(format!("No {noun} is called {name:?}."))),
        several => Err(Error::new(format!("{} {noun}s are called {name:?}.", several.len()))
            .next_step("Give the id instead.")),
    }
}
