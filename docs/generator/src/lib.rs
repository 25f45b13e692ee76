//! Generates the docs site, and the examples and text of the Pulumi schemas.
//!
//! Nothing here names a type. Pages follow from the core's schemas, and each example is the HCL in
//! `examples/`: [`convert`] makes Pulumi YAML of it, and Pulumi's generators do the rest.

pub mod convert;
mod language;
mod notes;
pub mod package;
mod prose;
pub mod site;
mod subject;
mod tools;
mod translation;

pub use language::Language;
pub use subject::{Role, Subject};
pub use translation::Translation;
