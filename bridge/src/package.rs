//! The Pulumi package schema of a cloud.

use std::collections::BTreeMap;

use ironbridge_core::schema::{Attribute, Kind, Object, Presence, Shape};
use ironbridge_core::{Cloud, TypeInfo};
use serde_json::{Value as Json, json};

use crate::check::auto_named;
use crate::names::{is_flattened, is_property, lower_first, property, type_suffix};

/// Upstream's version, so that its SDKs accept us, with ours as build metadata.
pub fn version(cloud: &Cloud) -> String {
    format!("{}+ironbridge.{}", cloud.upstream.pulumi_version, env!("CARGO_PKG_VERSION"))
}

pub fn to_json(cloud: &Cloud) -> Json {
    let name = cloud.upstream.pulumi_package;
    let mut types = Types::default();
    let mut resources = BTreeMap::new();
    let mut functions = BTreeMap::new();
    for resource in &cloud.resources {
        resources.extend(
            resource.name.pulumi.iter().map(|token| (token, types.resource(token, resource))),
        );
    }
    for source in &cloud.data_sources {
        functions
            .extend(source.name.pulumi.iter().map(|token| (token, types.function(token, source))));
    }
    let settings = cloud.settings();
    let config =
        Owner { module: &format!("{name}:config"), name: String::new(), is_function: false };
    let provider =
        Owner { module: &format!("{name}:index"), name: "Provider".to_owned(), ..config };
    let provider_properties = types.properties(&provider, settings, |_| true);
    let mut package = json!({
        "name": name,
        "version": version(cloud),
        "description": settings.description,
        "license": "Apache-2.0",
        "meta": { "moduleFormat": "(.*)(?:/[^/]*)" },
        "config": { "variables": types.properties(&config, settings, |_| true) },
        "provider": {
            "description": settings.description,
            "inputProperties": provider_properties,
            "properties": provider_properties,
        },
        "resources": resources,
        "functions": functions,
        "types": types.0,
    });
    package.sort_all_objects();
    package
}

/// What a nested type is named after.
struct Owner<'a> {
    /// `gcp:gkeonprem`
    module: &'a str,
    name: String,
    is_function: bool,
}

impl<'a> Owner<'a> {
    fn of(token: &'a str, is_function: bool) -> Self {
        let (module, rest) =
            token.rsplit_once('/').expect("a token reads package:module/file:Name");
        let name = rest.rsplit(':').next().unwrap_or_default().to_owned();
        Self { module, name, is_function }
    }
}

/// The nested types met so far, by token.
#[derive(Default)]
struct Types(BTreeMap<String, Json>);

impl Types {
    fn resource(&mut self, token: &str, info: &TypeInfo) -> Json {
        let (owner, schema) = (Owner::of(token, false), info.schema());
        let is_input = |each: &Attribute| is_property(each) && each.is_settable();
        let is_auto_named =
            |each: &Attribute| auto_named(schema).is_some_and(|name| name.name == each.name);
        let outputs = self.properties(&owner, schema, is_property);
        without_empty_lists(json!({
            "description": schema.description,
            "inputProperties": self.properties(&owner, schema, is_input),
            "requiredInputs": names(schema, |each| is_required(each) && !is_auto_named(each)),
            "properties": outputs,
            "required": names(schema, |each| is_property(each) && (is_always_known(each) || is_auto_named(each))),
            "stateInputs": { "type": "object", "properties": outputs },
        }))
    }

    fn function(&mut self, token: &str, info: &TypeInfo) -> Json {
        let (owner, schema) = (Owner::of(token, true), info.schema());
        let is_input = |each: &Attribute| is_property(each) && each.is_settable();
        let is_output = |each: &Attribute| each.name != "timeouts";
        let mut function = json!({
            "description": schema.description,
            "outputs": self.object(&owner, schema, is_output, is_always_known),
        });
        if schema.attributes.iter().any(is_input) {
            function["inputs"] = self.object(&owner, schema, is_input, is_required);
        }
        function
    }

    fn object(
        &mut self,
        owner: &Owner,
        object: &Object,
        include: impl Fn(&Attribute) -> bool + Copy,
        require: fn(&Attribute) -> bool,
    ) -> Json {
        without_empty_lists(json!({
            "type": "object",
            "properties": self.properties(owner, object, include),
            "required": names(object, |each| include(each) && require(each)),
        }))
    }

    fn properties(
        &mut self,
        owner: &Owner,
        object: &Object,
        include: impl Fn(&Attribute) -> bool,
    ) -> Json {
        let included = object.attributes.iter().filter(|each| include(each));
        included.map(|each| (property(object, each), self.property(owner, each))).collect()
    }

    fn property(&mut self, owner: &Owner, attribute: &Attribute) -> Json {
        let bare = attribute.shape.element().filter(|_| is_flattened(attribute));
        let mut json = self.type_of(owner, attribute, bare.unwrap_or(&attribute.shape));
        json["description"] = attribute.description.as_str().into();
        if attribute.sensitive {
            json["secret"] = true.into();
        }
        if let Some(advice) = attribute.deprecated {
            json["deprecationMessage"] = advice.into();
        }
        json
    }

    fn type_of(&mut self, owner: &Owner, attribute: &Attribute, shape: &Shape) -> Json {
        match &shape.kind {
            Kind::Bool => json!({ "type": "boolean" }),
            Kind::Integer => json!({ "type": "integer" }),
            Kind::Number => json!({ "type": "number" }),
            Kind::String => json!({ "type": "string" }),
            Kind::List(element) | Kind::Set(element) => {
                json!({ "type": "array", "items": self.type_of(owner, attribute, element) })
            }
            Kind::Map(element) => {
                json!({ "type": "object", "additionalProperties": self.type_of(owner, attribute, element) })
            }
            Kind::Object(object) => {
                let suffix = type_suffix(attribute);
                let name = if owner.name.is_empty() {
                    lower_first(&suffix)
                } else {
                    owner.name.clone() + &suffix
                };
                let token = format!("{}/{name}:{name}", owner.module);
                // A resource's inputs and outputs share one type, so only inputs can be required.
                let require = if owner.is_function { is_always_known } else { is_required };
                let json = self.object(&Owner { name, ..*owner }, object, |_| true, require);
                self.0.insert(token.clone(), json);
                json!({ "$ref": format!("#/types/{token}") })
            }
        }
    }
}

fn is_required(attribute: &Attribute) -> bool {
    attribute.presence == Presence::Required
}

fn is_always_known(attribute: &Attribute) -> bool {
    attribute.presence != Presence::Optional
}

fn names(object: &Object, include: impl Fn(&Attribute) -> bool) -> Vec<String> {
    let included = object.attributes.iter().filter(|each| include(each));
    let mut names: Vec<_> = included.map(|each| property(object, each)).collect();
    names.sort();
    names
}

fn without_empty_lists(mut json: Json) -> Json {
    if let Some(entries) = json.as_object_mut() {
        entries.retain(|_, value| *value != json!([]));
    }
    json
}
