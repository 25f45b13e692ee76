//! A cloud's schema, for the engine and in the form of `terraform providers schema -json`.

use ironbridge_core::schema::{Attribute, Kind, Object, Presence, Shape};
use ironbridge_core::{Cloud, Realm, TypeInfo};
use serde_json::{Value as Json, json};
use tfplugin_proto::nested_block::Nesting;
use tfplugin_proto::{self as proto, TextKind};

use crate::{identity, listing};

pub(crate) fn provider(cloud: &Cloud, realm: &Realm) -> proto::ProviderSchema {
    let entry = |info: &TypeInfo, version| {
        let block =
            proto::Block { deprecated: info.name.renamed_to.is_some(), ..block(info.schema()) };
        (info.name.terraform.clone(), proto::Schema { version, block: Some(block) })
    };
    let resources = cloud.resources.iter();
    let list = proto::Schema { version: 0, block: Some(block(&listing::schema())) };
    let listed = cloud.resources.iter().filter(|each| each.is_importable());
    proto::ProviderSchema {
        provider: Some(proto::Schema { version: 0, block: Some(block(cloud.settings())) }),
        resource_schemas: resources
            .map(|each| entry(each, realm.stored_version(each.definition.version)))
            .collect(),
        data_source_schemas: cloud.data_sources.iter().map(|each| entry(each, 0)).collect(),
        list_resource_schemas: listed
            .map(|each| (each.name.terraform.clone(), list.clone()))
            .collect(),
        provider_meta: cloud
            .module_meta
            .map(|meta| proto::Schema { version: 0, block: Some(block(&meta())) }),
        capabilities: Some(proto::provider_schema::Capabilities {
            get_provider_schema_optional: true,
            move_resource_state: true,
            generate_resource_config: true,
        }),
    }
}

pub(crate) fn identities(cloud: &Cloud) -> proto::IdentitySchemas {
    let attribute = |attribute: &Attribute| proto::identity_schema::Attribute {
        name: attribute.name.clone(),
        r#type: type_of(&attribute.shape).to_string().into_bytes(),
        required_for_import: attribute.presence == Presence::Required,
        optional_for_import: attribute.presence != Presence::Required,
        description: attribute.description.clone(),
    };
    let schemas = cloud.resources.iter().filter(|each| each.is_importable()).map(|resource| {
        let version = resource.definition.identity_version.unwrap_or_default();
        let attributes = identity::schema(resource).attributes.iter().map(attribute).collect();
        (resource.name.terraform.clone(), proto::IdentitySchema { version, attributes })
    });
    proto::IdentitySchemas { schemas: schemas.collect() }
}

fn block(object: &Object) -> proto::Block {
    let (blocks, attributes): (Vec<_>, Vec<_>) =
        object.attributes.iter().partition(|each| each.block);
    proto::Block {
        attributes: attributes.into_iter().map(attribute).collect(),
        block_types: blocks.into_iter().map(nested_block).collect(),
        description: object.description.clone(),
        description_kind: TextKind::Markdown.into(),
        deprecated: false,
    }
}

fn attribute(attribute: &Attribute) -> proto::Attribute {
    let shape = &attribute.shape;
    let inside = shape.nested().or(shape.object()).filter(|_| attribute.nested_type);
    proto::Attribute {
        name: attribute.name.clone(),
        r#type: if inside.is_some() { Vec::new() } else { type_of(shape).to_string().into_bytes() },
        nested_type: inside.map(|object| proto::NestedType {
            attributes: block(object).attributes,
            nesting: nesting(shape).into(),
        }),
        description: attribute.description.clone(),
        description_kind: TextKind::Markdown.into(),
        required: attribute.presence == Presence::Required,
        optional: matches!(attribute.presence, Presence::Optional | Presence::OptionalComputed),
        computed: attribute.is_computed(),
        sensitive: attribute.sensitive,
        deprecated: attribute.deprecated.is_some(),
    }
}

fn nested_block(attribute: &Attribute) -> proto::NestedBlock {
    let shape = &attribute.shape;
    let object = shape.nested().or(shape.object()).expect("a block holds objects");
    // A minimum would make the engine demand the block; ours applies only if it is there.
    let min = shape.min.filter(|_| attribute.presence == Presence::Required);
    proto::NestedBlock {
        type_name: attribute.name.clone(),
        block: Some(proto::Block {
            description: attribute.description.clone(),
            deprecated: attribute.deprecated.is_some(),
            ..block(object)
        }),
        nesting: nesting(shape).into(),
        min_items: min.unwrap_or_default() as i64,
        max_items: shape.max.unwrap_or_default() as i64,
    }
}

fn nesting(shape: &Shape) -> Nesting {
    match shape.kind {
        Kind::List(_) => Nesting::List,
        Kind::Set(_) => Nesting::Set,
        _ => Nesting::Single,
    }
}

fn type_of(shape: &Shape) -> Json {
    match &shape.kind {
        Kind::Bool => json!("bool"),
        Kind::Integer | Kind::Number => json!("number"),
        Kind::String => json!("string"),
        Kind::List(element) => json!(["list", type_of(element)]),
        Kind::Set(element) => json!(["set", type_of(element)]),
        Kind::Map(element) => json!(["map", type_of(element)]),
        Kind::Object(object) => {
            let fields = object.attributes.iter().map(|each| (&each.name, type_of(&each.shape)));
            json!(["object", Json::from_iter(fields)])
        }
    }
}

/// What `terraform providers schema -json` prints for this provider.
pub fn to_json(cloud: &Cloud) -> Json {
    let schema = provider(cloud, &Realm::Real);
    let schema_json = |schema: &proto::Schema| json!({ "version": schema.version, "block": schema.block.as_ref().map(block_json) });
    let identity_json = |identity: &proto::IdentitySchema| {
        let attributes = identity.attributes.iter().map(|each| {
            let json = json!({
                "type": parsed(&each.r#type),
                "description": each.description,
                "required_for_import": each.required_for_import,
                "optional_for_import": each.optional_for_import,
            });
            (&each.name, without_zeros(json))
        });
        json!({ "version": identity.version, "attributes": Json::from_iter(attributes) })
    };
    let identities = identities(cloud).schemas;
    let mut json = without_zeros(json!({
        "provider": schema.provider.as_ref().map(schema_json),
        "resource_schemas": Json::from_iter(schema.resource_schemas.iter().map(|(name, each)| (name, schema_json(each)))),
        "data_source_schemas": Json::from_iter(schema.data_source_schemas.iter().map(|(name, each)| (name, schema_json(each)))),
        "list_resource_schemas": Json::from_iter(schema.list_resource_schemas.iter().map(|(name, each)| (name, schema_json(each)))),
        "resource_identity_schemas": Json::from_iter(identities.iter().map(|(name, each)| (name, identity_json(each)))),
    }));
    json.sort_all_objects();
    json
}

fn attributes_json(attributes: &[proto::Attribute]) -> Json {
    let described = attributes.iter().map(|each| {
        let (key, shape) = match &each.nested_type {
            None => ("type", parsed(&each.r#type)),
            Some(nested) => {
                let mode = nested.nesting().as_str_name().to_lowercase();
                let attributes = attributes_json(&nested.attributes);
                ("nested_type", json!({ "attributes": attributes, "nesting_mode": mode }))
            }
        };
        let json = json!({
            key: shape,
            "description": each.description,
            "description_kind": "markdown",
            "required": each.required,
            "optional": each.optional,
            "computed": each.computed,
            "sensitive": each.sensitive,
            "deprecated": each.deprecated,
        });
        (&each.name, without_zeros(json))
    });
    described.collect()
}

fn block_json(block: &proto::Block) -> Json {
    let blocks = block.block_types.iter().map(|each| {
        let json = json!({
            "nesting_mode": each.nesting().as_str_name().to_lowercase(),
            "block": each.block.as_ref().map(block_json),
            "min_items": each.min_items,
            "max_items": each.max_items,
        });
        (&each.type_name, without_zeros(json))
    });
    without_zeros(json!({
        "attributes": attributes_json(&block.attributes),
        "block_types": Json::from_iter(blocks),
        "description": block.description,
        "description_kind": "markdown",
        "deprecated": block.deprecated,
    }))
}

fn parsed(type_constraint: &[u8]) -> Json {
    serde_json::from_slice(type_constraint).expect("`type_of` wrote it")
}

/// The engine leaves out what is false, zero or empty.
fn without_zeros(mut json: Json) -> Json {
    let zeros = [json!(false), json!(0), json!(""), json!({})];
    if let Some(entries) = json.as_object_mut() {
        entries.retain(|_, value| !zeros.contains(value));
    }
    json
}
