//! Converts any type's attributes to and from the API's JSON, guided by its schema.
//!
//! Attributes are JSON too, as the core would hand them to a struct: unset ones are left out, and
//! a block that appears once is bare. A field has its attribute's name in camel case.

use ironbridge_core::schema::{Attribute, Object};
use serde_json::{Map, Value as Json};

/// Whether the attribute travels in a request's body.
pub fn is_sent(attribute: &Attribute) -> bool {
    attribute.is_settable() && !attribute.identity && !attribute.local && attribute.name != "id"
}

pub fn field_name(attribute: &Attribute) -> String {
    match attribute.name.as_str() {
        "effective_annotations" => "annotations".to_owned(),
        "options" => "option".to_owned(),
        regular => camel_case(regular),
    }
}

pub fn to_api(object: &Object, attributes: &Json) -> Json {
    let field = |attribute: &Attribute| {
        let value = attributes.get(&attribute.name)?;
        Some((field_name(attribute), convert_blocks(attribute, value, to_api)))
    };
    object.attributes.iter().filter(|each| is_sent(each)).filter_map(field).collect()
}

/// The attributes that the API reports. It leaves out zero values, and so does this.
pub fn from_api(object: &Object, fields: &Json) -> Json {
    let attribute = |attribute: &Attribute| {
        let value = match fields.get(field_name(attribute))? {
            // 64-bit integers come as text.
            Json::String(text) => attribute.shape.parse(text).as_ref().map(Json::from)?,
            other => convert_blocks(attribute, other, from_api),
        };
        Some((attribute.name.clone(), value))
    };
    let reported = object.attributes.iter().filter(|each| is_sent(each) || !each.is_settable());
    reported.filter_map(attribute).collect()
}

/// Copies into the blocks of `body` what `current` holds there beyond our attributes. An update
/// replaces whole blocks, and would otherwise erase what was set by other means.
pub fn keep_foreign_fields(object: &Object, body: &mut Json, current: &Json) {
    for attribute in object.attributes.iter().filter(|each| each.single) {
        let name = field_name(attribute);
        let (Some(nested), Some(block)) = (attribute.shape.nested(), body.get_mut(&name)) else {
            continue;
        };
        keep_foreign_fields(nested, block, &current[&name]);
        let ours: Vec<_> =
            nested.attributes.iter().filter(|it| is_sent(it)).map(field_name).collect();
        for (field, value) in entries(&current[&name]).filter(|(field, _)| !ours.contains(field)) {
            block[field] = value.clone();
        }
    }
}

fn convert_blocks(
    attribute: &Attribute,
    value: &Json,
    convert: fn(&Object, &Json) -> Json,
) -> Json {
    match (attribute.shape.nested(), value) {
        (Some(nested), Json::Array(blocks)) => {
            blocks.iter().map(|it| convert(nested, it)).collect()
        }
        (Some(nested), Json::Object(_)) => convert(nested, value),
        _ => value.clone(),
    }
}

pub fn camel_case(snake: &str) -> String {
    let mut words = snake.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |name, word| name + &word[..1].to_uppercase() + &word[1..])
}

/// The elements of an array; none for anything else.
pub fn items(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}

/// The entries of an object; none for anything else.
pub fn entries(json: &Json) -> impl Iterator<Item = (&String, &Json)> {
    json.as_object().into_iter().flat_map(Map::iter)
}
