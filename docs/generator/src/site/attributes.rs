//! A page's arguments and outputs, and a section for each nested block.

use ironbridge_bridge::names::{is_flattened, type_suffix};
use ironbridge_core::schema::{Attribute, Kind, Object, Presence, Shape};

use super::html::by_language;
use super::reference::Page;
use crate::notes::{self, capitalised};
use crate::prose::inside;
use crate::{Language, Role};

/// Words of a block's name that its heading has in capitals.
const ACRONYMS: &str =
    "amd api bgp cidr cpu dhcp dns efi gpu ha ip lb lvp numa os rng sev ssh tpm usb vga vip vm";

/// The blocks that lead to an attribute, the outermost first, each with the object that holds it.
type Trail<'a> = [(&'a Object, &'a Attribute)];

impl Page<'_> {
    pub(super) fn attributes(self) -> Vec<String> {
        let schema = self.subject.schema();
        let (arguments, outputs): (Vec<_>, Vec<_>) =
            in_order(schema).into_iter().partition(|attribute| is_argument(attribute, &[]));
        let first = if self.subject.role == Role::Provider { "Settings" } else { "Arguments" };
        let mut parts = Vec::new();
        for (heading, attributes) in [(first, arguments), ("Outputs", outputs)] {
            if !attributes.is_empty() {
                parts.push(format!("## {heading}"));
                parts.extend(attributes.iter().map(|attribute| self.entry(schema, attribute, &[])));
            }
        }
        let blocks = self.blocks(schema, &[]);
        if !blocks.is_empty() {
            parts.push("## Nested blocks".to_owned());
            parts.extend(blocks);
        }
        parts
    }

    fn blocks(self, object: &Object, trail: &Trail) -> Vec<String> {
        let mut parts = Vec::new();
        for attribute in in_order(object) {
            let Some(nested) = inside(attribute) else { continue };
            let trail = &[trail, &[(object, attribute)]].concat();
            let level = if trail.len() == 1 { "###" } else { "####" };
            parts.push(format!("{level} {} {{#block-{}}}", heading(attribute), anchor(trail)));
            let step = |end: usize| {
                let (object, attribute) = trail[end];
                let name = self.name(object, attribute);
                format!("<a href=\"#{}\">{name}</a>", attribute_anchor(&trail[..=end]))
            };
            let steps: Vec<_> = (0..trail.len()).map(step).collect();
            parts.push(format!(
                "<p class=\"trail\">{}{}</p>",
                steps.join(" › "),
                self.class(trail)
            ));
            parts.extend(in_order(nested).iter().map(|each| self.entry(nested, each, trail)));
            parts.extend(self.blocks(nested, trail));
        }
        parts
    }

    /// The class that a program builds a block with, in the languages that need one.
    fn class(self, trail: &Trail) -> String {
        let is_built = |(_, attribute): &(_, &Attribute)| attribute.is_settable();
        if self.subject.role != Role::Resource || !trail.iter().all(is_built) {
            return String::new();
        }
        let token = self.subject.token();
        let mut name = token.rsplit(':').next().unwrap_or_default().to_owned();
        // It can be wider than a phone, so it may break between its parts.
        name.extend(trail.iter().map(|(_, attribute)| format!("<wbr>{}", type_suffix(attribute))));
        by_language("span", |language| match language {
            Language::Go | Language::Java | Language::CSharp | Language::Python => {
                format!("<br>Built with <code>{name}Args</code>")
            }
            _ => String::new(),
        })
    }

    fn entry(self, object: &Object, attribute: &Attribute, above: &Trail) -> String {
        let trail = &[above, &[(object, attribute)]].concat();
        let mut kind = by_language("span", |language| kind(attribute, language));
        if inside(attribute).is_some() {
            kind = format!("<a href=\"#block-{}\">{kind}</a>", anchor(trail));
        }
        let mut body = self.prose(object, &attribute.description);
        let mut notes = notes::about(attribute);
        notes.extend(attribute.deprecated.map(|advice| format!("Deprecated: {advice}")));
        if !notes.is_empty() {
            body += &format!("<div class=\"notes\">{}</div>", self.prose(object, &notes.join(" ")));
        }
        format!(
            "<div class=\"entry\" id=\"{}\"><p class=\"head\">{} <span class=\"kind\">{kind}</span> {}</p>{body}</div>",
            attribute_anchor(trail),
            self.name(object, attribute),
            self.badges(attribute, above),
        )
    }

    fn badges(self, attribute: &Attribute, above: &Trail) -> String {
        let badge =
            |class: &str, text: &str| format!("<span class=\"badge {class}\">{text}</span> ");
        let (is_resource, is_argument) =
            (self.subject.role == Role::Resource, is_argument(attribute, above));
        let is_auto_named = is_resource && above.is_empty() && attribute.name == "name";
        let mut badges = by_language("span", |language| match attribute.presence {
            _ if !is_argument && above.is_empty() => String::new(),
            _ if !is_argument => badge("", "output"),
            _ if is_auto_named && language.is_pulumi() => badge("", "generated if unset"),
            Presence::Required => badge("required", "required"),
            Presence::OptionalComputed if attribute.default.is_none() => {
                badge("", "computed if unset")
            }
            _ => String::new(),
        });
        let inherits = |flag: fn(&Attribute) -> bool| {
            flag(attribute) || above.iter().any(|(_, block)| flag(block))
        };
        if is_resource && is_argument && inherits(|each| each.replaces) {
            badges += &badge("replaces", "forces replacement");
        }
        if inherits(|each| each.sensitive) {
            badges += &badge("secret", "secret");
        }
        if attribute.deprecated.is_some() {
            badges += &badge("replaces", "deprecated");
        }
        badges
    }
}

/// SDKv2 lets a configuration set `id`, to no effect.
fn is_argument(attribute: &Attribute, above: &Trail) -> bool {
    let is_own_id = above.is_empty() && attribute.name == "id" && attribute.is_computed();
    attribute.is_settable() && !is_own_id
}

/// What is required comes first and outputs last. `timeouts` has a section of its own.
fn in_order(object: &Object) -> Vec<&Attribute> {
    let is_listed = |each: &&Attribute| each.name != "timeouts";
    let mut attributes: Vec<_> = object.attributes.iter().filter(is_listed).collect();
    attributes.sort_by_key(|each| (each.presence != Presence::Required, !each.is_settable()));
    attributes
}

fn heading(block: &Attribute) -> String {
    let word = |word: &str| match ACRONYMS.split_whitespace().any(|known| known == word) {
        true => word.to_uppercase(),
        false => word.to_owned(),
    };
    capitalised(&block.name.split('_').map(word).collect::<Vec<_>>().join(" "))
}

fn anchor(trail: &Trail) -> String {
    trail.iter().map(|(_, attribute)| attribute.name.as_str()).collect::<Vec<_>>().join("-")
}

/// The prefix keeps it apart from the headings' anchors.
fn attribute_anchor(trail: &Trail) -> String {
    format!("attribute-{}", anchor(trail))
}

fn kind(attribute: &Attribute, language: Language) -> String {
    match (attribute.shape.element(), is_flattened(attribute)) {
        (_, true) if attribute.block && !language.is_pulumi() => "block".to_owned(),
        _ if attribute.block && !language.is_pulumi() => "repeatable block".to_owned(),
        (Some(element), true) if language.is_pulumi() => words(element, language, ""),
        _ => words(&attribute.shape, language, ""),
    }
}

/// "list of strings"; `ending` makes the first word plural.
fn words(shape: &Shape, language: Language, ending: &str) -> String {
    let word = match shape.kind {
        Kind::Bool => "boolean",
        Kind::Integer => "integer",
        Kind::Number => "number",
        Kind::String => "string",
        Kind::Set(_) if !language.is_pulumi() => "set",
        Kind::List(_) | Kind::Set(_) => "list",
        Kind::Map(_) => "map",
        Kind::Object(_) => "object",
    };
    let of = shape.element().map(|element| format!(" of {}", words(element, language, "s")));
    format!("{word}{ending}{}", of.unwrap_or_default())
}
