//! Attributes that state holds in another form than they were written in; see
//! [`crate::flags::stored_as`].
//!
//! A [`crate::Plan`] holds new text as it was written, since that is what the cloud must get, and
//! unchanged text as it is stored. What an engine is shown or told to keep is all in stored form.

use crate::Value;
use crate::schema::Object;

impl Object {
    /// `planned` as state will hold it. `prior` is null for a create.
    pub fn as_stored(&self, prior: &Value, planned: &Value) -> Value {
        let mut stored = planned.clone();
        for attribute in self.attributes.iter().filter(|each| each.of(planned) != each.of(prior)) {
            if let Some((convert, text)) = attribute.stored_as.zip(attribute.of(planned).as_str()) {
                stored.insert(&attribute.name, convert(text));
            }
        }
        stored
    }

    /// Undoes [`Object::as_stored`], for an engine that hands back the plan that it was shown.
    pub fn as_written(&self, prior: &Value, shown: &Value, config: &Value) -> Value {
        let mut written = shown.clone();
        for attribute in self.attributes.iter().filter(|each| each.stored_as.is_some()) {
            if attribute.of(shown).is_set() && attribute.of(shown) != attribute.of(prior) {
                written.insert(&attribute.name, attribute.of(config).clone());
            }
        }
        written
    }
}
