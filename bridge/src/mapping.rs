//! The map from Terraform's names to Pulumi's that `pulumi convert` asks for.
//!
//! Its form is that of the Go bridge: Terraform's shapes under `provider`, and beside them the
//! tokens and property names.

use ironbridge_core::schema::{Attribute, Kind, Object, Presence, Shape};
use ironbridge_core::{Cloud, TypeInfo};
use serde_json::{Value as Json, json};

use crate::names::{is_flattened, is_property, property};
use crate::{package, proto};

/// An empty answer tells the engine to ask another plugin.
pub(crate) fn answer(cloud: &Cloud, asked: &proto::MappingRequest) -> proto::MappingResponse {
    let is_ours = ["terraform", "tf"].contains(&asked.key.as_str())
        && ["", cloud.name].contains(&asked.provider.as_str());
    if !is_ours {
        return proto::MappingResponse::default();
    }
    proto::MappingResponse { provider: cloud.name.into(), data: to_json(cloud).to_string().into() }
}

fn to_json(cloud: &Cloud) -> Json {
    let resources: Vec<&TypeInfo> = cloud.resources.iter().map(|each| &**each).collect();
    let sources: Vec<&TypeInfo> = cloud.data_sources.iter().map(|each| &**each).collect();
    let by_name = |types: &[&TypeInfo], describe: fn(&TypeInfo) -> Json| -> Json {
        types.iter().map(|each| (&each.name.terraform, describe(each))).collect()
    };
    let shapes = |info: &TypeInfo| shapes(info.schema(), is_property);
    let names = |info: &TypeInfo| {
        let fields = names(info.schema(), is_property);
        json!({ "tok": info.name.pulumi[0], "fields": fields })
    };
    json!({
        "name": cloud.name,
        "version": package::version(cloud),
        "provider": {
            "schema": self::shapes(cloud.settings(), |_| true),
            "resources": by_name(&resources, shapes),
            "dataSources": by_name(&sources, shapes),
        },
        "config": self::names(cloud.settings(), |_| true),
        "resources": by_name(&resources, names),
        "dataSources": by_name(&sources, names),
    })
}

fn shapes(object: &Object, include: fn(&Attribute) -> bool) -> Json {
    let describe = |attribute: &Attribute| {
        let mut json = shape(&attribute.shape);
        json["required"] = (attribute.presence == Presence::Required).into();
        json["optional"] = (attribute.is_settable() && json["required"] == false).into();
        json["computed"] = attribute.is_computed().into();
        json["forceNew"] = attribute.replaces.into();
        json["sensitive"] = attribute.sensitive.into();
        if is_flattened(attribute) {
            json["maxItems"] = 1.into();
        }
        json
    };
    let included = object.attributes.iter().filter(|each| include(each));
    included.map(|each| (&each.name, describe(each))).collect()
}

/// The numbers are those of the bridge's `ValueType`. To it, a bare object is a map of a resource.
fn shape(shape: &Shape) -> Json {
    let collection = |number: u8, element: &Shape| match element.object() {
        Some(_) => json!({ "type": number, "element": self::shape(element)["element"] }),
        None => json!({ "type": number, "element": { "schema": self::shape(element) } }),
    };
    match &shape.kind {
        Kind::Bool => json!({ "type": 1 }),
        Kind::Integer => json!({ "type": 2 }),
        Kind::Number => json!({ "type": 3 }),
        Kind::String => json!({ "type": 4 }),
        Kind::List(element) => collection(5, element),
        Kind::Set(element) => collection(7, element),
        Kind::Map(element) => json!({ "type": 6, "element": { "schema": self::shape(element) } }),
        Kind::Object(object) => {
            json!({ "type": 6, "element": { "resource": shapes(object, |_| true) } })
        }
    }
}

/// Every name is spelled out, so that the converter's own rules for plurals never decide.
fn names(object: &Object, include: fn(&Attribute) -> bool) -> Json {
    let describe = |attribute: &Attribute| {
        let mut json = json!({ "name": property(object, attribute) });
        if let Some(nested) = attribute.shape.nested() {
            json["element"] = json!({ "fields": names(nested, |_| true) });
        }
        json
    };
    let included = object.attributes.iter().filter(|each| include(each));
    included.map(|each| (&each.name, describe(each))).collect()
}
