//! Reads a struct's JSON Schema into an [`Object`].
//!
//! A struct that does not fit is a mistake in our source, which the tests of its cloud meet at
//! once; so this module panics where others return errors.

use std::cell::RefCell;
use std::rc::Rc;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::Value as Json;

use super::{Attribute, Kind, Mode, Object, Presence, Shape};
use crate::Value;

type Flag = Rc<dyn Fn(&mut Attribute)>;

const FLAGS_KEY: &str = "x-flags";

thread_local! {
    /// A function cannot live in JSON Schema, so the schema holds its index in this table.
    static FLAGS: RefCell<Vec<Flag>> = const { RefCell::new(Vec::new()) };
}

/// Has `flag` applied to the attribute that `schema` describes.
pub(crate) fn attach(schema: &mut schemars::Schema, flag: impl Fn(&mut Attribute) + 'static) {
    let index = FLAGS.with_borrow_mut(|flags| {
        flags.push(Rc::new(flag));
        flags.len() - 1
    });
    let indexes = schema.ensure_object().entry(FLAGS_KEY).or_insert(Json::Array(Vec::new()));
    indexes.as_array_mut().expect("flags are kept in an array").push(index.into());
}

impl Object {
    /// The attributes of a struct, in the order of its fields.
    pub fn of<T: JsonSchema>(mode: Mode) -> Self {
        let settings = SchemaSettings::draft2020_12().with(|with| with.inline_subschemas = true);
        let schema = settings.into_generator().into_root_schema_for::<T>();
        let object = object(schema.as_value(), mode);
        FLAGS.with_borrow_mut(Vec::clear);
        object
    }
}

fn object(json: &Json, mode: Mode) -> Object {
    let is_required = |name: &str| array(&json["required"]).iter().any(|each| each == name);
    let fields = json["properties"].as_object().into_iter().flatten();
    Object {
        description: description(json),
        attributes: fields.map(|(name, json)| field(name, json, is_required(name), mode)).collect(),
    }
}

fn field(name: &str, json: &Json, required: bool, mode: Mode) -> Attribute {
    let json = &merge_nullable(json);
    let mut shape = shape(json, mode);
    let single = shape.object().is_some();
    if single {
        // `None` is an empty list, not a list that holds null.
        shape.nullable = false;
        shape = Shape { kind: Kind::List(Box::new(shape)), max: Some(1.0), ..Shape::default() };
    }
    let mut attribute = Attribute {
        name: name.to_owned(),
        description: description(json),
        block: shape.nested().is_some(),
        presence: if required { Presence::Required } else { Presence::Optional },
        default: serde_default(json, mode),
        shape,
        mode,
        single,
        ..Attribute::default()
    };
    apply_flags(json, &mut attribute);
    match attribute.presence {
        Presence::Output => make_output(&mut attribute),
        Presence::Required if attribute.block => drop(attribute.shape.min.get_or_insert(1.0)),
        // Under the strict rules only a computed attribute may be planned as other than written.
        Presence::Optional if mode == Mode::Strict && attribute.default.is_some() => {
            attribute.presence = Presence::OptionalComputed;
        }
        _ => {}
    }
    assert!(
        !(mode == Mode::Strict && attribute.block && attribute.is_computed()),
        "{name}: only the legacy mode lets the cloud fill in a block"
    );
    let mut inside = attribute.shape.nested().into_iter().flat_map(|nested| &nested.attributes);
    assert!(inside.all(|each| each.stored_as.is_none()), "{name}: `stored_as` is inside a block");
    attribute
}

/// `#[serde(default)]` on a string or collection only says that it may be left out.
fn serde_default(json: &Json, mode: Mode) -> Option<Value> {
    let default = Value::from(json["default"].clone());
    match default {
        Value::Bool(_) | Value::Int(_) if mode == Mode::Strict => Some(default),
        Value::Map(_) => None,
        _ => Some(default).filter(|default| !default.is_zero()),
    }
}

/// Whatever is inside an output is an output, and has no limits.
fn make_output(attribute: &mut Attribute) {
    attribute.presence = Presence::Output;
    attribute.block = false;
    attribute.default = None;
    attribute.shape.max = None;
    if let Kind::List(element) | Kind::Set(element) = &mut attribute.shape.kind
        && let Kind::Object(nested) = &mut element.kind
    {
        nested.attributes.iter_mut().for_each(make_output);
    }
}

fn element(json: &Json, mode: Mode) -> Box<Shape> {
    let json = &merge_nullable(json);
    let mut holder = Attribute { shape: shape(json, mode), ..Attribute::default() };
    apply_flags(json, &mut holder);
    assert!(!holder.sensitive, "mark a collection of secrets with the `sensitive` flag");
    Box::new(holder.shape)
}

fn shape(json: &Json, mode: Mode) -> Shape {
    let types: Vec<_> = array(&json["type"]).iter().chain([&json["type"]]).collect();
    let has_type = |name: &str| types.iter().any(|each| *each == name);
    let one_of = choices(json);
    let kind = if has_type("boolean") {
        Kind::Bool
    } else if has_type("integer") {
        Kind::Integer
    } else if has_type("number") {
        Kind::Number
    } else if has_type("string") || !one_of.is_empty() {
        Kind::String
    } else if has_type("array") && json["uniqueItems"] == true {
        Kind::Set(element(&json["items"], mode))
    } else if has_type("array") {
        Kind::List(element(&json["items"], mode))
    } else if json["additionalProperties"].is_object() {
        Kind::Map(element(&json["additionalProperties"], mode))
    } else {
        assert!(has_type("object"), "no attribute type fits {json}");
        Kind::Object(object(json, mode))
    };
    let bound = |keys: [&str; 4]| keys.iter().find_map(|key| json[key].as_f64());
    let widest = (json["format"] == "uint32").then_some(f64::from(u32::MAX));
    Shape {
        kind,
        nullable: has_type("null") || json["nullable"] == true,
        one_of,
        min: bound(["minimum", "minLength", "minItems", "minProperties"]),
        max: bound(["maximum", "maxLength", "maxItems", "maxProperties"]).or(widest),
        ..Shape::default()
    }
}

/// The variants of a Rust enum. Documented variants come as `oneOf`, others as `enum`.
fn choices(json: &Json) -> Vec<Value> {
    let listed = array(&json["enum"]).iter().chain([&json["const"]]);
    let own = listed.filter(|choice| !choice.is_null()).map(|choice| choice.clone().into());
    own.chain(array(&json["oneOf"]).iter().flat_map(choices)).collect()
}

/// Turns `anyOf: [T, null]`, which is how some `Option`s come, into one schema.
fn merge_nullable(json: &Json) -> Json {
    let mut merged = json.clone();
    if let [Json::Object(inner), _null] = array(&json["anyOf"]) {
        for (key, value) in inner.iter().filter(|(key, _)| json[key.as_str()].is_null()) {
            merged[key] = value.clone();
        }
        let flags = [&json["anyOf"][0], json].into_iter().flat_map(|each| array(&each[FLAGS_KEY]));
        merged[FLAGS_KEY] = flags.cloned().collect();
        merged["nullable"] = true.into();
    }
    merged
}

fn apply_flags(json: &Json, attribute: &mut Attribute) {
    for index in array(&json[FLAGS_KEY]).iter().filter_map(Json::as_u64) {
        FLAGS.with_borrow(|flags| flags[index as usize].clone())(attribute);
    }
}

/// A doc comment with the lines of each paragraph joined.
fn description(json: &Json) -> String {
    let paragraphs = json["description"].as_str().unwrap_or_default().split("\n\n");
    paragraphs.map(|paragraph| paragraph.replace('\n', " ")).collect::<Vec<_>>().join("\n\n")
}

fn array(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}
