//! The objects as HCL: for each type a file of `import` blocks, resources and their variables.

use ironbridge_core::schema::{self, Attribute, Kind, Shape};
use ironbridge_core::{Cloud, Path, SecretUse, Step, Value};

use super::Object;
use super::hcl::{self, Body, string};
use super::labels::Labels;
use super::output::File;
use super::provider_file::provide;
use super::references::References;
use crate::module::Module;

/// The files to add to `module`, and what to do next.
pub fn files(cloud: &Cloud, module: &Module, objects: &[Object]) -> (Vec<File>, String) {
    let provision = provide(cloud, module);
    let kinds = || objects.chunk_by(|a, b| a.resource.is_same_resource(b.resource));
    let labels = kinds().flat_map(|kind| {
        let mut labels = Labels::besides(module.resource_names(&kind[0].resource.name.terraform));
        kind.iter().map(move |it| labels.claim_for(&it.found, it.resource.definition.noun))
    });
    let nameable = objects.iter().map(|it| (&it.state, it.resource.definition.references));
    let mut writer = Writer {
        objects,
        labels: labels.collect(),
        provider: (provision.local_name != cloud.name).then_some(provision.local_name),
        references: References::among(nameable),
        variables: Labels::besides(module.variables.iter().cloned()),
        to_be_set: Vec::new(),
        current: 0,
        declared: Vec::new(),
    };
    let mut files = Vec::from_iter(provision.file);
    for kind in kinds() {
        let blocks: Vec<_> = kind.iter().flat_map(|_| writer.next_object()).collect();
        let name = format!("{}.tf", kind[0].resource.name.terraform);
        files.push(File { name, text: blocks.join("\n\n") + "\n" });
    }

    let mut advice = vec![provision.advice.to_owned()];
    if !writer.to_be_set.is_empty() {
        advice.push(format!("Set these secret variables: {}", writer.to_be_set.join(", ")));
    }
    advice.push("Next, in that folder: terraform init && terraform plan".to_owned());
    (files, advice.join("\n"))
}

struct Writer<'a> {
    objects: &'a [Object],
    /// The name of each object's resource.
    labels: Vec<String>,
    /// The provider's local name, unless the type names imply it.
    provider: Option<String>,
    references: References,
    variables: Labels,
    /// The variables that have no default.
    to_be_set: Vec<String>,
    /// The position of the object that is being written, and the blocks of its variables.
    current: usize,
    declared: Vec<String>,
}

impl Writer<'_> {
    fn next_object(&mut self) -> Vec<String> {
        let Object { resource, found, description, .. } = &self.objects[self.current];
        let (mut import, mut body) = (Body::default(), Body::default());
        import.set("to", self.address(self.current)).set("id", string(&found.import_id));
        if let Some(provider) = &self.provider {
            body.set("provider", provider);
        }
        let schema = resource.schema();
        let style = if takes_lists_as_blocks(schema) { Lists::AsBlocks } else { Lists::AsValues };
        self.fill(&mut body, schema, &description.config, &Path::default(), style);

        // Whatever value the variable has would differ from a secret that state lacks.
        let unreported = description.secrets.iter().filter(|(_, it)| *it == SecretUse::Unreported);
        let ignored: Vec<_> =
            unreported.filter_map(|(path, _)| path.root()).map(Into::into).collect();
        if !ignored.is_empty() {
            let lifecycle =
                Body::default().set("ignore_changes", hcl::list(&ignored)).block("lifecycle");
            body.add(format!(
                "# The cloud never reports this secret, so only a new object gets it.\n{lifecycle}"
            ));
        }
        let [kind, label] =
            [&resource.name.terraform, &self.labels[self.current]].map(|it| string(it));
        let mut blocks =
            vec![import.block("import"), body.block(&format!("resource {kind} {label}"))];
        blocks.append(&mut self.declared);
        self.current += 1;
        blocks
    }

    fn address(&self, at: usize) -> String {
        format!("{}.{}", self.objects[at].resource.name.terraform, self.labels[at])
    }

    fn fill(
        &mut self,
        body: &mut Body,
        object: &schema::Object,
        config: &Value,
        path: &Path,
        style: Lists,
    ) {
        for attribute in &object.attributes {
            let (value, path) = (attribute.of(config), path.attribute(&attribute.name));
            match attribute.shape.nested() {
                _ if attribute.sensitive => {
                    if let Some(variable) = self.variable(attribute, &path) {
                        body.set(&attribute.name, variable);
                    }
                }
                _ if attribute.is_unset(value) => {}
                Some(nested)
                    if attribute.block || (style == Lists::AsBlocks && !value.is_zero()) =>
                {
                    for (at, block) in value.items().iter().enumerate() {
                        let mut inner = Body::default();
                        self.fill(&mut inner, nested, block, &path.then(Step::Index(at)), style);
                        body.add(inner.block(&attribute.name));
                    }
                }
                _ => {
                    let expression = self.expression(attribute, &attribute.shape, value, &path);
                    body.set(&attribute.name, expression);
                }
            }
        }
    }

    /// `shape` is that of `attribute`, or of an element inside it.
    fn expression(
        &mut self,
        attribute: &Attribute,
        shape: &Shape,
        value: &Value,
        path: &Path,
    ) -> String {
        if let Some((target, inside)) = self.references.resolve(self.current, path, value) {
            return format!("{}.{inside}", self.address(target));
        }
        let mut body = Body::default();
        match (&shape.kind, value) {
            (Kind::List(element) | Kind::Set(element), Value::List(items)) => {
                let items = items.iter().enumerate().map(|(at, item)| {
                    self.expression(attribute, element, item, &path.then(Step::Index(at)))
                });
                return hcl::list(&Vec::from_iter(items));
            }
            (Kind::Map(element), Value::Map(entries)) => {
                for (key, item) in entries {
                    let path = path.then(Step::Key(key.clone()));
                    body.set(key, self.expression(attribute, element, item, &path));
                }
            }
            (Kind::Object(object), Value::Map(_)) => {
                self.fill(&mut body, object, value, path, Lists::AsValues);
                // Only a nested attribute may leave out what is not set.
                for each in object.attributes.iter().filter(|_| !attribute.nested_type) {
                    if !body.has(&each.name) {
                        body.set(&each.name, "null");
                    }
                }
            }
            (_, Value::String(text)) => return string(text),
            (_, other) => return serde_json::Value::from(other).to_string(),
        }
        body.object()
    }

    /// Declares a variable for the secret at `path`, if the object has one there.
    fn variable(&mut self, attribute: &Attribute, path: &Path) -> Option<String> {
        let secrets = &self.objects[self.current].description.secrets;
        let (_, usage) = secrets.iter().find(|(place, _)| place == path)?;
        let name =
            self.variables.claim(&format!("{}_{}", self.labels[self.current], attribute.name));
        let mut body = Body::default();
        body.set("description", string(&format!("The {path} of {}.", self.address(self.current))));
        if matches!(attribute.shape.kind, Kind::String) {
            body.set("type", "string");
        }
        body.set("sensitive", "true");
        match usage {
            SecretUse::Optional => _ = body.set("default", "null"),
            SecretUse::Needed | SecretUse::Unreported => self.to_be_set.push(name.clone()),
        }
        self.declared.push(body.block(&format!("variable {}", string(&name))));
        Some(format!("var.{name}"))
    }
}

/// How an attribute that is a list of objects is written. Blocks need not spell out each null.
#[derive(Clone, Copy, PartialEq)]
enum Lists {
    AsBlocks,
    AsValues,
}

/// Terraform allows [`Lists::AsBlocks`] only in a type whose every attribute SDKv2 could have declared.
fn takes_lists_as_blocks(object: &schema::Object) -> bool {
    object.attributes.iter().all(|each| match (&each.shape.kind, each.shape.element()) {
        _ if each.block => each.shape.nested().is_none_or(takes_lists_as_blocks),
        _ if each.nested_type => false,
        (Kind::Object(_), _) => false,
        (Kind::Map(_), Some(element)) if element.object().is_some() => false,
        (_, element) => element.and_then(Shape::element).is_none_or(Shape::is_scalar),
    })
}
