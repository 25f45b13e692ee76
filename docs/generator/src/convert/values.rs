//! Converts arguments, blocks and expressions.

use anyhow::{Context, Result, bail, ensure};
use hcl_edit::expr::{Expression, FuncCall, ObjectKey};
use hcl_edit::structure::{Body, Structure};
use hcl_edit::template::{Element, Template};
use ironbridge_bridge::names::{is_flattened, is_property, property};
use ironbridge_core::schema::{Attribute, Kind, Object, Shape};
use serde_json::{Value as Json, json};

use super::declarations::{Scope, name_of};
use super::unsupported;

impl Scope<'_> {
    pub fn body(&self, object: &Object, body: &Body, is_outermost: bool) -> Result<Json> {
        let mut properties = json!({});
        for structure in body {
            let name = name_of(structure);
            let attribute = object.attribute(name).filter(|it| !is_outermost || is_property(it));
            let attribute = attribute.with_context(|| unsupported(format!("`{name}`")))?;
            let slot = &mut properties[property(object, attribute)];
            match structure {
                Structure::Attribute(argument) => {
                    *slot = self.argument(attribute, &argument.value).context(name.to_owned())?;
                }
                Structure::Block(block) => {
                    let nested = attribute.shape.nested();
                    let nested = nested.with_context(|| format!("`{name}` is no block"))?;
                    let item = self.body(nested, &block.body, false).context(name.to_owned())?;
                    match slot {
                        Json::Array(items) => items.push(item),
                        _ if is_flattened(attribute) => *slot = item,
                        _ => *slot = json!([item]),
                    }
                }
            }
        }
        properties.as_object_mut().expect("it is an object").retain(|_, value| !value.is_null());
        Ok(properties)
    }

    fn argument(&self, attribute: &Attribute, expression: &Expression) -> Result<Json> {
        Ok(match self.value(Some(&attribute.shape), expression)? {
            Json::Array(items) if is_flattened(attribute) => {
                items.into_iter().next().unwrap_or_default()
            }
            value => value,
        })
    }

    /// `shape` is what the value must become, if that is known: HCL converts by itself between
    /// strings and numbers, and typed languages do not.
    pub fn value(&self, shape: Option<&Shape>, expression: &Expression) -> Result<Json> {
        Ok(match self.resolve(expression) {
            Expression::Array(items) => {
                let element = shape.and_then(Shape::element);
                items.iter().map(|item| self.value(element, item)).collect::<Result<_>>()?
            }
            Expression::Object(entries) => {
                let entries = entries.iter().map(|(key, value)| (key, value.expr()));
                let entries = entries.map(|(key, value)| self.entry(shape, &text_of(key)?, value));
                entries.collect::<Result<_>>()?
            }
            Expression::StringTemplate(template) => self.template(template)?.into(),
            Expression::HeredocTemplate(heredoc) => self.template(&heredoc.template)?.into(),
            Expression::FuncCall(call) => match only_argument(call) {
                Some(("jsonencode", data)) => self.text(&self.literal(data)?.to_string()).into(),
                Some(("tolist" | "toset", items)) => self.value(shape, items)?,
                _ => self.interpolation(expression)?.into(),
            },
            Expression::Traversal(_) => self.interpolation(expression)?.into(),
            other => match (self.literal(other)?, shape) {
                (Json::Null, _) => Json::Null,
                (Json::String(text), None | Some(Shape { kind: Kind::String, .. })) => {
                    self.text(&text).into()
                }
                (Json::String(text), Some(shape)) => {
                    let parsed = shape.parse(&text);
                    (&parsed.with_context(|| format!("{text:?} is not {}", shape.noun()))?).into()
                }
                (scalar, Some(Shape { kind: Kind::String, .. })) => scalar.to_string().into(),
                (scalar, _) => scalar,
            },
        })
    }

    /// An object's attributes are renamed, and a map's keys are not.
    fn entry(&self, of: Option<&Shape>, key: &str, value: &Expression) -> Result<(String, Json)> {
        let Some(object) = of.and_then(|shape| shape.object().or(shape.nested())) else {
            return Ok((self.text(key), self.value(of.and_then(Shape::element), value)?));
        };
        let attribute = object.attribute(key).with_context(|| format!("`{key}` is unknown"))?;
        Ok((property(object, attribute), self.argument(attribute, value)?))
    }

    fn literal(&self, expression: &Expression) -> Result<Json> {
        Ok(match self.resolve(expression) {
            Expression::Null(_) => Json::Null,
            Expression::Bool(flag) => (**flag).into(),
            Expression::Number(number) => {
                number.as_i64().map_or(number.as_f64().into(), Json::from)
            }
            Expression::String(text) => text.as_str().into(),
            Expression::Array(items) => {
                items.iter().map(|item| self.literal(item)).collect::<Result<_>>()?
            }
            Expression::Object(entries) => {
                let entries = entries.iter();
                let entries =
                    entries.map(|(key, it)| Ok((text_of(key)?, self.literal(it.expr())?)));
                let mut object: Json = entries.collect::<Result<_>>()?;
                // As Terraform's `jsonencode` does.
                object.sort_all_objects();
                object
            }
            other => bail!(unsupported(quoted(other))),
        })
    }

    fn template(&self, template: &Template) -> Result<String> {
        let part = |element: &Element| match element {
            Element::Literal(text) => Ok(self.text(text)),
            Element::Interpolation(inner) => {
                let strips = inner.strip.strip_start() || inner.strip.strip_end();
                ensure!(!strips, unsupported("`~` in a template"));
                match self.value(Some(&Shape::default()), &inner.expr)? {
                    Json::String(text) => Ok(text),
                    _ => bail!(unsupported(format!("{} in a template", quoted(&inner.expr)))),
                }
            }
            Element::Directive(_) => bail!(unsupported("`%{ }` in a template")),
        };
        template.iter().map(part).collect()
    }

    /// Escapes literal text. Pulumi YAML reads `$$` as `$`, and leaves `$word` alone.
    fn text(&self, text: &str) -> String {
        self.texts.borrow_mut().insert(text.to_owned());
        let mut pieces = text.split('$');
        let start = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(start, |done, piece| {
            done + if piece.starts_with(char::is_alphanumeric) { "$" } else { "$$" } + piece
        })
    }
}

/// The function's name and its argument, if it is called with one.
pub fn only_argument(call: &FuncCall) -> Option<(&str, &Expression)> {
    let is_plain = call.args.len() == 1 && !call.args.expand_final() && !call.name.is_namespaced();
    is_plain.then_some((call.name.name.as_str(), call.args.get(0)?))
}

pub fn quoted(expression: &Expression) -> String {
    format!("`{}`", expression.to_string().trim())
}

fn text_of(key: &ObjectKey) -> Result<String> {
    match key {
        ObjectKey::Ident(name) => Ok(name.as_str().to_owned()),
        ObjectKey::Expression(Expression::String(text)) => Ok(text.as_str().to_owned()),
        ObjectKey::Expression(other) => bail!(unsupported(format!("the key {}", quoted(other)))),
    }
}
