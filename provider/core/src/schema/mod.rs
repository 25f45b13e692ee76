//! The description of a type from which both engines' schemas, validation and planning follow.

pub(crate) mod derive;

use std::sync::Arc;

use crate::Value;
pub use crate::relation::Relation;

/// The rules under which a type is planned.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// Terraform's own rules, for types whose upstream uses the plugin framework.
    #[default]
    Strict,
    /// For types whose upstream uses SDKv2: null equals the zero value, a default needs no
    /// computed attribute, and the cloud may fill in whole blocks.
    Legacy,
}

/// Who sets an attribute.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Presence {
    Required,
    #[default]
    Optional,
    /// The user may; otherwise a default or the cloud does.
    OptionalComputed,
    /// Only the cloud.
    Output,
}

#[derive(Clone, Default)]
pub struct Object {
    pub description: String,
    pub attributes: Vec<Attribute>,
}

/// One field of a struct. [`crate::flags`] explains each flag.
#[derive(Clone, Default)]
pub struct Attribute {
    pub name: String,
    pub description: String,
    pub shape: Shape,
    pub mode: Mode,
    pub presence: Presence,
    pub default: Option<Value>,
    /// Written as `name { ... }` in HCL.
    pub block: bool,
    /// Its objects' attributes keep their own flags in Terraform, so some may be left out.
    pub nested_type: bool,
    /// A list in state, whose one element the struct holds bare.
    pub single: bool,
    pub identity: bool,
    pub replaces: bool,
    pub changes_on_update: bool,
    pub sensitive: bool,
    pub local: bool,
    pub not_read_back: bool,
    pub stored_as: Option<fn(&str) -> String>,
    pub false_is_a_choice: bool,
    pub omitted_when_empty: bool,
    pub relations: Vec<Relation>,
    pub deprecated: Option<&'static str>,
    pub env: &'static [&'static str],
    pub kept_in_sandbox: bool,
}

/// Says why a known value is unfit, completing the sentence "It ...".
pub type Check = Arc<dyn Fn(&Value) -> Result<(), String> + Send + Sync>;

/// A type, with the values that it allows and which of them mean the same.
#[derive(Clone, Default)]
pub struct Shape {
    pub kind: Kind,
    /// Whether a collection may hold null in this place.
    pub nullable: bool,
    pub one_of: Vec<Value>,
    /// Bounds of a number, of a string's length or of a collection's size.
    pub min: Option<f64>,
    pub max: Option<f64>,
    pub checks: Vec<Check>,
    pub same_if: Option<fn(&Value, &Value) -> bool>,
}

#[derive(Clone, Default)]
pub enum Kind {
    Bool,
    Integer,
    Number,
    #[default]
    String,
    List(Box<Shape>),
    Set(Box<Shape>),
    Map(Box<Shape>),
    Object(Object),
}

impl Object {
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }

    /// The attributes by which the user names the object, in the order of the struct.
    pub fn identity(&self) -> impl Iterator<Item = &Attribute> {
        self.attributes.iter().filter(|attribute| attribute.identity)
    }

    /// Builds a value of this object, one attribute at a time.
    pub fn build(&self, mut value_of: impl FnMut(&Attribute) -> Value) -> Value {
        self.attributes.iter().map(|each| (each.name.clone(), value_of(each))).collect()
    }

    /// The text of every sensitive attribute in `value`, at any depth.
    pub fn secrets<'a>(&self, value: &'a Value) -> Vec<&'a str> {
        let secrets_of = |attribute: &Attribute| {
            let value = &value[attribute.name.as_str()];
            match attribute.shape.nested() {
                _ if attribute.sensitive => value.strings(),
                Some(nested) => value.children().flat_map(|item| nested.secrets(item)).collect(),
                None => Vec::new(),
            }
        };
        self.attributes.iter().flat_map(secrets_of).collect()
    }
}

impl Attribute {
    pub fn is_legacy(&self) -> bool {
        self.mode == Mode::Legacy
    }

    pub fn is_settable(&self) -> bool {
        self.presence != Presence::Output
    }

    pub fn is_computed(&self) -> bool {
        matches!(self.presence, Presence::OptionalComputed | Presence::Output)
    }

    /// Whether state is the only place that knows the value.
    pub fn is_state_only(&self) -> bool {
        self.local || self.not_read_back
    }

    /// This attribute's part of an object's value.
    pub fn of<'a>(&self, object: &'a Value) -> &'a Value {
        &object[self.name.as_str()]
    }

    /// What stands for "not written": Terraform has no null list of blocks.
    pub fn absent(&self) -> Value {
        let is_list = matches!(self.shape.kind, Kind::List(_) | Kind::Set(_));
        if self.block && is_list { Value::List(Vec::new()) } else { Value::Null }
    }

    /// Whether a configuration leaves the attribute to its default or to the cloud.
    pub fn is_unset(&self, config: &Value) -> bool {
        // SDKv2 reads "" on a computed attribute as "whatever the cloud says".
        let blank = self.is_legacy() && self.is_computed() && config.as_str() == Some("");
        config.is_null() || *config == self.absent() || blank
    }
}

impl Shape {
    /// The shape of a collection's elements.
    pub fn element(&self) -> Option<&Shape> {
        match &self.kind {
            Kind::List(element) | Kind::Set(element) | Kind::Map(element) => Some(element),
            _ => None,
        }
    }

    pub fn object(&self) -> Option<&Object> {
        if let Kind::Object(object) = &self.kind { Some(object) } else { None }
    }

    /// The object that a list or set holds.
    pub fn nested(&self) -> Option<&Object> {
        match &self.kind {
            Kind::List(element) | Kind::Set(element) => element.object(),
            _ => None,
        }
    }

    pub fn is_set(&self) -> bool {
        matches!(self.kind, Kind::Set(_))
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self.kind, Kind::Bool | Kind::Integer | Kind::Number | Kind::String)
    }

    /// What SDKv2 stores in place of null.
    pub fn zero(&self) -> Value {
        match self.kind {
            Kind::Bool => Value::Bool(false),
            Kind::Integer | Kind::Number => Value::Int(0),
            Kind::String => Value::from(""),
            Kind::List(_) | Kind::Set(_) => Value::List(Vec::new()),
            Kind::Map(_) => Value::Map(Default::default()),
            Kind::Object(_) => Value::Null,
        }
    }

    /// Reads a scalar that was given as text, as environment variables and old state do.
    pub fn parse(&self, text: &str) -> Option<Value> {
        match self.kind {
            Kind::String => Some(text.into()),
            Kind::Integer | Kind::Number => Value::parse_number(text.trim()),
            Kind::Bool => match text.trim().to_ascii_lowercase().as_str() {
                "true" | "t" | "1" | "yes" | "on" => Some(true.into()),
                "false" | "f" | "0" | "no" | "off" => Some(false.into()),
                _ => None,
            },
            _ => None,
        }
    }

    /// The type in words, for error messages.
    pub fn noun(&self) -> &'static str {
        match self.kind {
            Kind::Bool => "true or false",
            Kind::Integer => "a whole number",
            Kind::Number => "a number",
            Kind::String => "a string",
            Kind::List(_) | Kind::Set(_) => "a list",
            Kind::Map(_) => "a map",
            Kind::Object(_) => "an object",
        }
    }
}
