//! Section files, the form of most of Proxmox's configuration: named sections, each with a type
//! and options, under one digest.

use std::collections::BTreeMap;

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    error::{Result, fail},
    format::{CONFIG_ID, split_list},
    schema::{Param, Params, Scalar},
};

#[derive(Clone, Serialize, Deserialize)]
pub struct Section {
    pub kind: String,
    pub options: Params,
}

#[derive(Default, Serialize, Deserialize)]
pub struct SectionFile {
    sections: BTreeMap<String, Section>,
    /// The XOR of the sections' hashes. Like Proxmox's hash of the file it depends only on the
    /// contents, but a write need not read the other sections.
    digest: [u8; 20],
}

impl SectionFile {
    pub fn get(&self, id: &str) -> Option<&Section> {
        self.sections.get(id)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Section)> {
        self.sections.iter().map(|(id, section)| (id.as_str(), section))
    }

    pub fn insert(&mut self, id: &str, section: Section) {
        self.remove(id);
        self.toggle_in_digest(id, &section);
        self.sections.insert(id.to_owned(), section);
    }

    pub fn remove(&mut self, id: &str) -> Option<Section> {
        let section = self.sections.remove(id)?;
        self.toggle_in_digest(id, &section);
        Some(section)
    }

    fn toggle_in_digest(&mut self, id: &str, section: &Section) {
        let hash = digest(&SHA1_FOR_LEGACY_USE_ONLY, json!([id, section]).to_string().as_bytes());
        self.digest.iter_mut().zip(hash.as_ref()).for_each(|(byte, other)| *byte ^= other);
    }

    fn digest(&self) -> String {
        let nibbles = self.digest.iter().flat_map(|byte| [byte >> 4, byte & 15]);
        nibbles.filter_map(|nibble| char::from_digit(nibble.into(), 16)).collect()
    }

    /// A section as the API returns it, with its id under `id_key`.
    pub fn describe(&self, id_key: &str, id: &str, section: &Section) -> Value {
        let mut described = json!(section.options);
        described[id_key] = id.into();
        described["type"] = section.kind.as_str().into();
        described["digest"] = self.digest().into();
        described
    }
}

/// The options that one type of section has.
pub struct SectionType {
    pub name: &'static str,
    pub required: &'static [&'static str],
    pub optional: &'static [&'static str],
}

impl SectionType {
    /// Checks the options that an update sets.
    pub fn check_options(&self, options: &Params) -> Result<()> {
        for (name, value) in &options.0 {
            if !self.required.iter().chain(self.optional).any(|known| known == name) {
                fail!("unexpected property '{name}'");
            }
            if matches!(value, Scalar::Text(text) if text.contains(['\n', '\r'])) {
                fail!("property contains a line feed");
            }
        }
        Ok(())
    }

    pub fn new_section(&self, options: Params) -> Result<Section> {
        self.check_options(&options)?;
        if let Some(name) = self.required.iter().find(|&&name| !options.0.contains_key(name)) {
            fail!("missing value for required option '{name}'");
        }
        Ok(Section { kind: self.name.to_owned(), options })
    }

    /// `section` after `update`. An option that is both set and deleted ends up deleted.
    pub fn updated(&self, section: &Section, update: Update) -> Result<Section> {
        self.check_options(&update.set)?;
        let mut section = section.clone();
        section.options.0.extend(update.set.0);
        for name in &update.delete {
            if self.required.contains(&name.as_str()) {
                fail!("unable to delete required option '{name}'");
            }
            if !self.optional.contains(&name.as_str()) {
                fail!("no such option '{name}'");
            }
            section.options.0.remove(name);
        }
        Ok(section)
    }
}

/// What a PUT asks of a section.
pub struct Update {
    pub set: Params,
    pub delete: Vec<String>,
    digest: String,
}

impl Update {
    /// The parameters that every such PUT takes.
    pub fn params() -> [Param; 2] {
        [
            Param::formatted("delete", CONFIG_ID.list()).max_length(4096),
            Param::string("digest").max_length(64),
        ]
    }

    pub fn new(mut params: Params) -> Update {
        let delete = split_list(&params.take("delete")).map(str::to_owned).collect();
        Update { delete, digest: params.take("digest"), set: params }
    }

    pub fn check_digest(&self, file: &SectionFile) -> Result<()> {
        if !self.digest.is_empty() && self.digest != file.digest() {
            fail!("detected modified configuration - file changed by other user? Try again.");
        }
        Ok(())
    }
}
