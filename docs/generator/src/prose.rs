//! Finds what the code spans in a description name, so that each language gets its own spelling.

use ironbridge_bridge::names::property;
use ironbridge_core::schema::{Attribute, Object};
use pulldown_cmark::{Event, Parser};

use crate::Subject;

/// Where a description stands.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub subject: Subject,
    /// The type or block that holds the attribute.
    pub object: &'a Object,
}

impl<'a> Place<'a> {
    pub fn top(subject: Subject) -> Self {
        Self { subject, object: subject.schema() }
    }

    /// The attribute that a code span names, with the object that holds it. A single word may as
    /// well be a value or a command, so it counts only as a sibling's name.
    pub fn named(self, span: &str) -> Option<(&'a Object, &'a Attribute)> {
        let mut choices = self.object.attributes.iter().flat_map(|each| &each.shape.one_of);
        if choices.any(|choice| choice.as_str() == Some(span)) {
            return None;
        }
        let sibling = self.object.attribute(span).map(|attribute| (self.object, attribute));
        sibling.or_else(|| find(self.subject.schema(), span).filter(|_| span.contains('_')))
    }

    /// The text with the names that Pulumi's schema has.
    pub fn for_pulumi(self, markdown: &str) -> String {
        let (mut renamed, mut done) = (String::new(), 0);
        for (event, range) in Parser::new(markdown).into_offset_iter() {
            if let Event::Code(span) = event
                && let Some((object, attribute)) = self.named(&span)
            {
                renamed += &markdown[done..range.start];
                renamed += &format!("`{}`", property(object, attribute));
                done = range.end;
            }
        }
        renamed + &markdown[done..]
    }
}

/// The attributes inside a block, a list or map of objects, or a bare object.
pub fn inside(attribute: &Attribute) -> Option<&Object> {
    attribute.shape.element().unwrap_or(&attribute.shape).object()
}

fn find<'a>(object: &'a Object, name: &str) -> Option<(&'a Object, &'a Attribute)> {
    let deeper = || object.attributes.iter().filter_map(inside).find_map(|it| find(it, name));
    object.attribute(name).map(|attribute| (object, attribute)).or_else(deeper)
}
