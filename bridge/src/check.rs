//! What `Check` adds to a program's inputs: an automatic name and, for SDKv2 types, defaults.

use aws_lc_rs::digest::{SHA256, digest};
use ironbridge_core::schema::{Attribute, Kind, Object};
use ironbridge_core::{Diagnostics, Value};

use crate::codec::DEFAULTS_KEY;
use crate::names::{is_flattened, property};
use crate::proto::check_request::Autonaming;
use crate::proto::check_request::autonaming::Mode;
use crate::secrets;

const LONGEST_NAME: usize = 255;
const SUFFIX_DIGITS: usize = 7;

/// The attribute that is named automatically when a program leaves it out.
pub fn auto_named(schema: &Object) -> Option<&Attribute> {
    let name = schema.attribute("name");
    name.filter(|name| name.is_settable() && matches!(name.shape.kind, Kind::String))
}

/// Whether `Check` filled in this input, and not the program.
pub fn is_default(inputs: &Value, name: &str) -> bool {
    inputs[DEFAULTS_KEY].items().iter().any(|key| key.as_str() == Some(name))
}

/// What the engine tells us for making up a name.
pub struct Naming<'a> {
    pub logical_name: &'a str,
    pub random_seed: &'a [u8],
    pub options: Option<&'a Autonaming>,
}

impl Naming<'_> {
    /// A replacement is checked without old inputs, and so gets a new name.
    pub fn fill(
        &self,
        schema: &Object,
        olds: &Value,
        news: &mut Value,
        problems: &mut Diagnostics,
    ) {
        let Some(attribute) = auto_named(schema).filter(|_| news["name"].is_null()) else { return };
        let name = match self.options {
            // Also a name that the program used to give: dropping it must not cost the object.
            _ if !olds["name"].is_null() => olds["name"].clone(),
            Some(options) if options.mode() == Mode::Disable => {
                return problems
                    .refuse("name", "must be set, since automatic naming is turned off");
            }
            Some(options) => options.proposed_name.as_str().into(),
            None => self.random(attribute).into(),
        };
        set_default(news, "name", name);
    }

    fn random(&self, attribute: &Attribute) -> String {
        let longest = attribute.shape.max.map_or(LONGEST_NAME, |max| max as usize);
        let stem: String =
            self.logical_name.chars().take(longest.saturating_sub(SUFFIX_DIGITS + 1)).collect();
        let digits = hex::encode(digest(&SHA256, self.random_seed));
        format!("{stem}-{}", &digits[..SUFFIX_DIGITS])
    }
}

/// Writes the defaults of SDKv2 types into the inputs, as the Go bridge does. An object keeps the
/// default that it was created with.
pub fn fill_defaults(object: &Object, olds: &Value, news: &mut Value) {
    if !matches!(news, Value::Map(_)) || secrets::content(news).is_some() {
        return;
    }
    for attribute in object.attributes.iter().filter(|each| each.is_legacy()) {
        let name = property(object, attribute);
        let (old, mut new) = (&olds[name.as_str()], news[name.as_str()].clone());
        match (&attribute.default, attribute.shape.nested(), &mut new) {
            (Some(default), _, Value::Null) => {
                let kept = Some(old).filter(|old| is_default(olds, &name) && old.is_set());
                set_default(news, &name, kept.unwrap_or(default).clone());
                continue;
            }
            (_, Some(nested), Value::List(blocks)) => {
                for (at, block) in blocks.iter_mut().enumerate() {
                    fill_defaults(nested, &old[at], block);
                }
            }
            (_, Some(nested), block @ Value::Map(_)) if is_flattened(attribute) => {
                fill_defaults(nested, old, block)
            }
            _ => continue,
        }
        news.insert(name, new);
    }
}

fn set_default(inputs: &mut Value, name: &str, value: Value) {
    let keys: Value = inputs[DEFAULTS_KEY].items().iter().cloned().chain([name.into()]).collect();
    inputs.insert(DEFAULTS_KEY, keys);
    inputs.insert(name, value);
}

/// Marks every input that is, or holds, a sensitive attribute; else the stack has it in clear.
pub fn mark_sensitive(schema: &Object, config: &Value, inputs: &mut Value) {
    for attribute in schema.attributes.iter().filter(|each| holds_sensitive(each, each.of(config)))
    {
        let name = property(schema, attribute);
        let secret = secrets::wrap(inputs[name.as_str()].clone());
        inputs.insert(name, secret);
    }
}

fn holds_sensitive(attribute: &Attribute, value: &Value) -> bool {
    let in_block = |nested: &Object, block| {
        nested.attributes.iter().any(|each| holds_sensitive(each, each.of(block)))
    };
    match attribute.shape.nested() {
        _ if attribute.sensitive => !attribute.is_unset(value),
        Some(nested) => value.items().iter().any(|block| in_block(nested, block)),
        None => false,
    }
}
