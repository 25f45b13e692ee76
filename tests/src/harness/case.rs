//! What the author of a resource or data source writes to have it tested.

use ironbridge_core::{Action, Cloud, Value};
use ironbridge_sandbox::Options;
use serde_json::Value as Json;

use crate::{Tier, World};

/// How many scenarios share a world and an engine's run.
pub(crate) const BATCH_SIZE: usize = 20;
pub(crate) const NUMBERS_PER_SCENARIO: usize = 10;
/// The id of the sandbox's first spare VM, so that a unique number also names a guest.
pub(crate) const FIRST_NUMBER: usize = 1000;

/// Where cases run. Those on back ends of different names never share a world.
#[derive(Clone, Copy)]
pub struct BackEnd {
    pub name: &'static str,
    pub start: fn(&'static Cloud) -> World,
}

impl BackEnd {
    pub const SANDBOX: Self = Self {
        name: "sandbox",
        start: |cloud| World::with_sandbox(cloud, Self::sandbox_options()),
    };

    /// The lab's services spend a good part of a second on each write.
    pub fn is_slow(&self) -> bool {
        self.name.starts_with("lab")
    }

    /// The tier of a trial that uses this back end and would otherwise be in `default_tier`.
    pub fn get_tier(&self, default_tier: Tier) -> Tier {
        if self.is_slow() { Tier::OpenStack } else { default_tier }
    }

    /// A sandbox that has a Proxmox VM for each unique number.
    pub fn sandbox_options() -> Options {
        Options { guests: (BATCH_SIZE * NUMBERS_PER_SCENARIO) as u32, ..Options::default() }
    }
}

/// One way to use a type. It runs under each of the type's names.
///
/// Values are JSON with Terraform's attribute names; a single block may be written as an object.
/// A string may hold `${NEED.attribute}`, and `${unique.0}` to `${unique.9}`: numbers that no other
/// case in the same world has.
///
/// From the configuration the harness derives the removal of each optional attribute and the
/// flipping of each boolean, so make it a full one.
#[derive(Clone)]
pub struct Case {
    pub(crate) type_name: &'static str,
    pub(crate) label: &'static str,
    /// Present for a data source.
    pub(crate) result: Option<Value>,
    pub(crate) needs: Vec<Need>,
    pub(crate) config: Value,
    pub(crate) edits: Vec<Edit>,
    pub(crate) import_id: &'static str,
    pub(crate) pinned: Vec<&'static str>,
    pub(crate) shared: Vec<&'static str>,
    /// Pairs of a test name and an attribute path.
    pub(crate) delegated: Vec<(&'static str, &'static str)>,
    pub(crate) one_way: Vec<&'static str>,
    pub(crate) skips_peer_comparison: bool,
    pub(crate) outlives_destroy: bool,
    pub(crate) left_on_purpose: Option<&'static str>,
    pub(crate) back_end: BackEnd,
}

#[derive(Clone)]
pub(crate) struct Need {
    pub name: &'static str,
    pub type_name: &'static str,
    pub config: Value,
}

#[derive(Clone)]
pub(crate) struct Edit {
    pub patch: Value,
    pub action: Action,
    pub together: bool,
}

impl Case {
    pub fn resource(type_name: &'static str, config: Json) -> Self {
        Self {
            type_name,
            label: "",
            result: None,
            needs: Vec::new(),
            config: config.into(),
            edits: Vec::new(),
            import_id: "${self.id}",
            pinned: Vec::new(),
            shared: Vec::new(),
            delegated: Vec::new(),
            one_way: Vec::new(),
            skips_peer_comparison: false,
            outlives_destroy: false,
            left_on_purpose: None,
            back_end: BackEnd::SANDBOX,
        }
    }

    /// `result` holds the attributes to check, and may refer to what the case needs.
    pub fn data_source(type_name: &'static str, config: Json, result: Json) -> Self {
        Self { result: Some(result.into()), ..Self::resource(type_name, config) }
    }

    /// Tells several cases of one type apart.
    pub fn labelled(self, label: &'static str) -> Self {
        Self { label, ..self }
    }

    /// A resource that must exist first. It may refer to those named before it.
    pub fn needs(mut self, name: &'static str, type_name: &'static str, config: Json) -> Self {
        self.needs.push(Need { name, type_name, config: config.into() });
        self
    }

    /// Other values, each tried alone, that update the object in place. An object reaches into the
    /// first block of that name; an array stands for all the blocks. Engines try the first update.
    pub fn updates(self, values: Json) -> Self {
        self.edit(values, Action::Update, false)
    }

    /// Other values, each tried alone, that replace the object.
    pub fn replaces(self, values: Json) -> Self {
        self.edit(values, Action::Replace, false)
    }

    /// One update of attributes that cannot change alone; null removes one.
    pub fn updates_together(self, values: Json) -> Self {
        self.edit(values, Action::Update, true)
    }

    /// One replacement by attributes that cannot change alone; null removes one.
    pub fn replaces_together(self, values: Json) -> Self {
        self.edit(values, Action::Replace, true)
    }

    /// What to give to `import`, if not the id: `"${self.node_name}/${self.id}"`.
    pub fn imported_by(self, import_id: &'static str) -> Self {
        Self { import_id, ..self }
    }

    /// An attribute of the configuration, such as `"disk.interface"`, for which the back end takes
    /// no other value. It is neither flipped nor removed. It counts as exercised only if an import
    /// must read the value back from the cloud, and the value differs from that of an unset attribute.
    pub fn pins(mut self, path: &'static str) -> Self {
        self.pinned.push(path);
        self
    }

    /// An attribute, such as `"tags"`, that holds only the user's share of a collection. An import
    /// or a refresh cannot tell which further entries are the user's, and is not asked to.
    pub fn shares(mut self, name: &'static str) -> Self {
        self.shared.push(name);
        self
    }

    /// Attributes that the test `test_name` exercises, because the harness cannot: they need what no
    /// resource makes, or draw a warning. That test fails unless it sets each of them, to two values
    /// if this case already verifies one.
    pub fn tested_in(mut self, test_name: &'static str, paths: &[&'static str]) -> Self {
        self.delegated.extend(paths.iter().map(|path| (test_name, *path)));
        self
    }

    /// An attribute whose update cannot be undone, such as a size that only grows. The way back is
    /// a new object.
    pub fn one_way(mut self, path: &'static str) -> Self {
        self.one_way.push(path);
        self
    }

    /// For a case that the peer cannot plan, such as one of a type that only older versions have.
    pub fn skip_peer_comparison(self) -> Self {
        Self { skips_peer_comparison: true, ..self }
    }

    /// For an object that can still be read after its delete, such as a cluster's options.
    pub fn outlives_destroy(self) -> Self {
        Self { outlives_destroy: true, ..self }
    }

    /// For a configuration that asks to keep a part after the delete. `text` is in that part's id.
    pub fn leaves(self, text: &'static str) -> Self {
        Self { left_on_purpose: Some(text), ..self }
    }

    pub fn on(self, back_end: BackEnd) -> Self {
        Self { back_end, ..self }
    }

    pub fn back_end(&self) -> BackEnd {
        self.back_end
    }

    fn edit(mut self, values: Json, action: Action, together: bool) -> Self {
        self.edits.push(Edit { patch: values.into(), action, together });
        self
    }
}
