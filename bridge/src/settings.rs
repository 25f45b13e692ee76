//! Provider settings, which Pulumi sends as text whatever their type.

use ironbridge_core::schema::{Kind, Object};
use ironbridge_core::{Diagnostics, Error, Path, Realm, Result, Value};

use crate::names::property;
use crate::{codec, secrets};

/// Marks a provider in a sandbox stack. Marks on resources do not suffice: the engine may create
/// a resource before it shows us any old one.
const SANDBOX_KEY: &str = "ironbridgeSandbox";

/// Keys that the engine keeps among the settings.
const ENGINE_KEYS: [&str; 3] = ["version", "pluginDownloadURL", "__internal"];

/// The provider block that the settings stand for.
pub fn decode(schema: &Object, settings: &Value) -> Value {
    let mut settings = secrets::reveal(settings);
    for attribute in
        schema.attributes.iter().filter(|each| !matches!(each.shape.kind, Kind::String))
    {
        let name = property(schema, attribute);
        match settings[name.as_str()].as_str().map(str::trim) {
            Some("") => settings.insert(name, Value::Null),
            Some(text) => {
                // Text that is not JSON stays, for validation to refuse.
                if let Ok(json) = serde_json::from_str::<serde_json::Value>(text) {
                    settings.insert(name, json);
                }
            }
            None => {}
        }
    }
    codec::decode(schema, &settings)
}

/// Only a warning, since an SDK that is newer than we are may send more than we know.
pub fn warn_of_strangers(schema: &Object, settings: &Value, problems: &mut Diagnostics) {
    let is_known = |key: &str| {
        key == SANDBOX_KEY
            || ENGINE_KEYS.contains(&key)
            || schema.attributes.iter().any(|each| property(schema, each) == key)
    };
    for key in settings.entries().keys().filter(|key| !is_known(key)) {
        problems.warn(
            Path::default(),
            format!("Unknown setting {key}"),
            "It has no effect. Check its spelling.",
        );
    }
}

pub fn mark_realm(realm: &Realm, settings: &mut Value) {
    if realm.is_sandbox() {
        settings.insert(SANDBOX_KEY, "true");
    }
}

/// Refuses a provider that a stack got in the other realm.
pub fn admit(realm: &Realm, package: &str, settings: &Value) -> Result<(), Error> {
    realm.admit(!settings[SANDBOX_KEY].is_null()).map_err(|error| match realm.is_sandbox() {
        // An import stores a new provider's settings as configured, without our mark.
        true => error.next_step(format!(
            "Use a separate stack for the sandbox. To start such a stack with an import, first \
             run `pulumi config set {package}:{SANDBOX_KEY} true`."
        )),
        false => error,
    })
}
