//! The parameters that a route takes, and their validation.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

use super::{
    error::{Error, Result},
    format::{Format, is_digits},
    properties::{parse_boolean, parts},
    wire::Sent,
};

/// One parameter. It serialises as in Proxmox's own schema.
#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Param {
    #[serde(skip)]
    pub name: &'static str,
    #[serde(rename = "type")]
    kind: Kind,
    optional: bool,
    #[serde(serialize_with = "serialize_format")]
    format: (Option<Format>, Vec<Param>),
    #[serde(rename = "enum")]
    choices: Option<&'static [&'static str]>,
    max_length: Option<usize>,
    min_length: Option<usize>,
    minimum: Option<i64>,
    maximum: Option<i64>,
    pattern: Option<&'static str>,
    requires: Option<&'static str>,
    /// In a property string: the field whose key may be left out.
    #[serde(rename = "default_key")]
    default_key: Option<u8>,
    /// In a property string: another name for this field.
    alias: Option<&'static str>,
    /// The field that takes the name of this alias as its value, as `model` does in `virtio=MAC`.
    key_alias: Option<&'static str>,
    /// For an array: what each item must be.
    items: Option<Box<Param>>,
    /// For `scsi[n]`: how many there are.
    #[serde(skip)]
    count: u32,
    /// Proxmox has it, and the sandbox answers "not simulated".
    unsimulated: Option<bool>,
}

/// Proxmox's schema names a format or, if it has no name, lists its fields.
fn serialize_format<S: Serializer>(
    (format, fields): &(Option<Format>, Vec<Param>),
    serializer: S,
) -> std::result::Result<S::Ok, S::Error> {
    match format {
        None if !fields.is_empty() => serializer.collect_map(fields.iter().map(|f| (f.name, f))),
        _ => format.serialize(serializer),
    }
}

#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    #[default]
    String,
    Boolean,
    Integer,
    Number,
    Array,
}

/// Parameters are optional until marked [`Param::required`].
impl Param {
    pub fn string(name: &'static str) -> Param {
        Param { name, optional: true, ..Param::default() }
    }

    pub fn boolean(name: &'static str) -> Param {
        Param { kind: Kind::Boolean, ..Param::string(name) }
    }

    pub fn integer(name: &'static str) -> Param {
        Param { kind: Kind::Integer, ..Param::string(name) }
    }

    pub fn formatted(name: &'static str, format: Format) -> Param {
        Param::string(name).of_format(format)
    }

    /// It may have a fraction, and is kept as text.
    pub fn number(name: &'static str) -> Param {
        Param { kind: Kind::Number, ..Param::string(name) }
    }

    /// A parameter that is sent once for each item. It is kept as text, with NULs between them.
    pub fn array(item: Param) -> Param {
        let array = Param { kind: Kind::Array, ..Param::string(item.name) };
        Param { items: Some(Box::new(item.required())), ..array }
    }

    pub fn unsimulated(name: &'static str) -> Param {
        Param { unsimulated: Some(true), ..Param::string(name) }
    }

    pub fn of_format(mut self, format: Format) -> Param {
        self.format.0 = Some(format);
        self
    }

    /// Makes it a property string with these fields.
    pub fn holding(mut self, fields: impl IntoIterator<Item = Param>) -> Param {
        self.format.1.extend(fields);
        self
    }

    pub fn default_key(self) -> Param {
        Param { default_key: Some(1), ..self }
    }

    pub fn alias_of(self, field: &'static str) -> Param {
        Param { alias: Some(field), ..self }
    }

    pub fn setting(self, field: &'static str) -> Param {
        Param { key_alias: Some(field), ..self }
    }

    /// Lets a name such as `scsi[n]` stand for `count` parameters, from `scsi0`.
    pub fn times(self, count: u32) -> Param {
        Param { count, ..self }
    }

    pub fn maximum(self, maximum: i64) -> Param {
        Param { maximum: Some(maximum), ..self }
    }

    /// A regular expression that all of the text must match.
    pub fn pattern(self, pattern: &'static str) -> Param {
        Param { pattern: Some(pattern), ..self }
    }

    pub fn answers_to(&self, name: &str) -> bool {
        let Some(family) = self.name.strip_suffix("[n]") else { return self.name == name };
        let index = name.strip_prefix(family);
        index.is_some_and(|index| {
            index.parse().is_ok_and(|n: u32| n < self.count && n.to_string() == index)
        })
    }

    pub fn choice(name: &'static str, choices: &'static [&'static str]) -> Param {
        Param { choices: Some(choices), ..Param::string(name) }
    }

    pub fn required(self) -> Param {
        Param { optional: false, ..self }
    }

    pub fn max_length(self, characters: usize) -> Param {
        Param { max_length: Some(characters), ..self }
    }

    pub fn min_length(self, characters: usize) -> Param {
        Param { min_length: Some(characters), ..self }
    }

    pub fn minimum(self, minimum: i64) -> Param {
        Param { minimum: Some(minimum), ..self }
    }

    pub fn requires(self, other: &'static str) -> Param {
        Param { requires: Some(other), ..self }
    }

    /// Returns the value, or Proxmox's complaint about it.
    fn check(&self, name: &str, values: &[String]) -> std::result::Result<Scalar, String> {
        if let Some(item) = &self.items {
            values.iter().try_for_each(|text| item.check_text(name, text))?;
            return Ok(Scalar::Text(values.join("\0")));
        }
        let wrong_type = |got: &str| {
            let kind = match self.kind {
                Kind::String => "string",
                Kind::Boolean => "boolean",
                Kind::Integer => "integer",
                Kind::Number => "number",
                Kind::Array => "array",
            };
            format!("type check ('{kind}') failed - got {got}")
        };
        if values.len() > 1 && !self.format.0.is_some_and(|format| format.is_list) {
            return Err(wrong_type("ARRAY"));
        }
        let text = values.join(",");
        let whole = match self.kind {
            Kind::String => return self.check_text(name, &text).map(|()| Scalar::Text(text)),
            Kind::Boolean => matches!(text.as_str(), "0" | "1").then(|| i64::from(text == "1")),
            Kind::Integer => parse_integer(&text),
            Kind::Number | Kind::Array => None,
        };
        let number = match self.kind {
            Kind::Number => text.parse().ok().filter(|number: &f64| number.is_finite()),
            _ => whole.map(|whole| whole as f64),
        };
        let number = number.ok_or_else(|| wrong_type(&format!("'{text}'")))?;
        if let Some(complaint) = self.format.0.and_then(|format| format.complaint(&text)) {
            return Err(format!("invalid format - {complaint}\n"));
        }
        if let Some(min) = self.minimum.filter(|&min| number < min as f64) {
            return Err(format!("value must have a minimum value of {min}"));
        }
        if let Some(max) = self.maximum.filter(|&max| number > max as f64) {
            return Err(format!("value must have a maximum value of {max}"));
        }
        Ok(whole.map_or(Scalar::Text(text), Scalar::Number))
    }

    fn check_fields(&self, name: &str, text: &str) -> std::result::Result<(), String> {
        let fields = &self.format.1;
        let default_key = fields.iter().find(|field| field.default_key.is_some());
        let mut sent = Sent::new();
        for part in parts(text) {
            let (key, value) = match (part.split_once('='), default_key) {
                (Some(("", _) | (_, "")), _) => {
                    return Err("missing key in comma-separated list property".to_owned());
                }
                (Some(pair), _) => pair,
                (None, Some(field)) => (field.name, part),
                (None, None) => {
                    return Err(
                        "value without key, but schema does not define a default key".into()
                    );
                }
            };
            let field = fields.iter().find(|field| field.name == key);
            if let Some(other) = field.and_then(|field| field.key_alias) {
                sent.insert(other.to_owned(), vec![key.to_owned()]);
            }
            let key = field.and_then(|field| field.alias).unwrap_or(key);
            let is_boolean = field.is_some_and(|field| matches!(field.kind, Kind::Boolean));
            let flag = parse_boolean(value).filter(|_| is_boolean);
            let value = flag.map_or(value.to_owned(), |flag| u8::from(flag).to_string());
            if sent.insert(key.to_owned(), vec![value]).is_some() {
                return Err(format!("duplicate key in comma-separated list property: {key}"));
            }
        }
        match validate_with_prefix(&format!("{name}."), fields, sent) {
            Ok(_) => Ok(()),
            Err(Error::Parameters(errors)) => {
                let lines = errors.iter().map(|(path, message)| format!("\n{path}: {message}"));
                Err(format!("format error{}", String::from_iter(lines)))
            }
            Err(other) => Err(other.text()),
        }
    }

    fn check_text(&self, name: &str, text: &str) -> std::result::Result<(), String> {
        let (format, fields) = &self.format;
        let complaint = if fields.is_empty() { None } else { self.check_fields(name, text).err() };
        let complaint = complaint.or_else(|| format.and_then(|format| format.complaint(text)));
        if let Some(complaint) = complaint {
            return Err(format!("invalid format - {complaint}\n"));
        }
        let matches =
            |pattern| regex_lite::Regex::new(&whole_text(pattern)).map(|r| r.is_match(text));
        if self.pattern.is_some_and(|pattern| !matches(pattern).expect("patterns are ours")) {
            return Err("value does not match the regex pattern".to_owned());
        }
        if let Some(max) = self.max_length.filter(|&max| text.chars().count() > max) {
            return Err(format!("value may only be {max} characters long"));
        }
        if let Some(min) = self.min_length.filter(|&min| text.chars().count() < min) {
            return Err(format!("value must be at least {min} characters long"));
        }
        match self.choices {
            Some(choices) if !choices.contains(&text) => Err(format!(
                "value '{text}' does not have a value in the enumeration '{}'",
                choices.join(", ")
            )),
            _ => Ok(()),
        }
    }
}

/// Perl prints a compiled expression as `(?^:...)`.
fn whole_text(pattern: &str) -> String {
    format!("^(?:{})$", pattern.replace("(?^:", "(?:").replace(r"\0", r"\x00"))
}

/// Proxmox takes any run of digits, so one too long to hold is clamped and not refused.
fn parse_integer(text: &str) -> Option<i64> {
    let clamped = if text.starts_with('-') { i64::MIN } else { i64::MAX };
    is_digits(text.strip_prefix(['+', '-']).unwrap_or(text))
        .then(|| text.parse().unwrap_or(clamped))
}

/// A valid value. Booleans are the numbers 0 and 1, as in replies.
#[derive(Clone, PartialEq, Serialize, serde::Deserialize)]
#[serde(untagged)]
pub enum Scalar {
    Text(String),
    Number(i64),
}

/// Valid parameters, or the options of a section of a configuration file.
#[derive(Clone, Default, Serialize, serde::Deserialize)]
pub struct Params(pub BTreeMap<String, Scalar>);

impl Params {
    pub fn text(&self, name: &str) -> Option<&str> {
        match self.0.get(name)? {
            Scalar::Text(text) => Some(text),
            Scalar::Number(_) => None,
        }
    }

    pub fn number(&self, name: &str) -> Option<i64> {
        match self.0.get(name)? {
            Scalar::Number(number) => Some(*number),
            Scalar::Text(_) => None,
        }
    }

    pub fn flag(&self, name: &str) -> Option<bool> {
        self.0.get(name).map(|value| *value != Scalar::Number(0))
    }

    /// Removes a text and returns it; empty if there was none.
    pub fn take(&mut self, name: &str) -> String {
        match self.0.remove(name) {
            Some(Scalar::Text(text)) => text,
            _ => String::new(),
        }
    }

    pub fn set(&mut self, name: &str, text: impl Into<String>) {
        self.0.insert(name.to_owned(), Scalar::Text(text.into()));
    }
}

pub const MISSING_PROPERTY: &str = "property is missing and it is not optional";
pub const UNKNOWN_PROPERTY: &str =
    "property is not defined in schema and the schema does not allow additional properties";

pub fn validate(schema: &[Param], sent: Sent) -> Result<Params> {
    validate_with_prefix("", schema, sent)
}

/// Errors name each parameter after `prefix`, as in `net0.bridge`.
fn validate_with_prefix(prefix: &str, schema: &[Param], sent: Sent) -> Result<Params> {
    let mut errors = BTreeMap::new();
    let mut complain =
        |name: &str, complaint: String| errors.insert(format!("{prefix}{name}"), complaint);
    for missing in schema.iter().filter(|param| !param.optional && !sent.contains_key(param.name)) {
        complain(missing.name, MISSING_PROPERTY.to_owned());
    }
    let mut params = Params::default();
    for (name, values) in &sent {
        let Some(param) = schema.iter().find(|param| param.answers_to(name)) else {
            complain(name, UNKNOWN_PROPERTY.to_owned());
            continue;
        };
        if param.unsimulated.is_some() {
            return Err(Error::not_simulated(&format!("Parameter '{name}'")));
        }
        if let Some(other) = param.requires.filter(|&other| !sent.contains_key(other)) {
            complain(other, format!("missing property required by '{prefix}{name}'"));
        }
        match param.check(name, values) {
            Ok(value) => drop(params.0.insert(name.clone(), value)),
            Err(complaint) => drop(complain(name, complaint)),
        }
    }
    if errors.is_empty() { Ok(params) } else { Err(Error::Parameters(errors)) }
}
