//! Where a provider's settings come from, besides its configuration.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::schema::{Attribute, Object};
use crate::{Error, Result, Value};

/// Added to each schema version in the sandbox. Real runs, ours and upstream's, then refuse the
/// state as too new.
const SANDBOX_VERSIONS: i64 = 1_000_000;

/// Which clouds a provider may reach.
#[derive(Clone, Default)]
pub enum Realm {
    /// The user's, as the configuration and the environment say.
    #[default]
    Real,
    /// Only the simulation, whose endpoints and credentials these variables hold.
    Sandbox(Arc<BTreeMap<String, String>>),
}

impl Realm {
    pub fn is_sandbox(&self) -> bool {
        matches!(self, Self::Sandbox(_))
    }

    /// An environment variable that is not empty. The sandbox sees only its own.
    pub fn variable(&self, name: &str) -> Option<String> {
        let value = match self {
            Self::Real => std::env::var(name).ok(),
            Self::Sandbox(variables) => variables.get(name).cloned(),
        };
        value.filter(|value| !value.is_empty())
    }

    /// The schema version to store for a type's own `version`.
    pub fn stored_version(&self, version: i64) -> i64 {
        if self.is_sandbox() { version + SANDBOX_VERSIONS } else { version }
    }

    /// The type's own version behind a stored one, unless the state is from the other realm.
    pub(crate) fn own_version(&self, stored: i64) -> Result<i64> {
        self.admit(stored >= SANDBOX_VERSIONS)?;
        Ok(stored % SANDBOX_VERSIONS)
    }

    /// Refuses state from the other realm: a refresh would forget its objects, and a destroy
    /// could hit a real object that has the name of a simulated one.
    pub fn admit(&self, made_in_sandbox: bool) -> Result<()> {
        match (self.is_sandbox(), made_in_sandbox) {
            (true, false) => Err(Error::new(
                "This state describes real infrastructure, so the sandbox refuses it.",
            )
            .next_step("Use a separate workspace, stack or folder for the sandbox.")),
            (false, true) => {
                Err(Error::new("This state was made in the sandbox, so a real run refuses it.")
                    .next_step(
                        "Run the command under `ironbridge sandbox --`, or start a new state.",
                    ))
            }
            _ => Ok(()),
        }
    }

    /// The settings in force: the configuration, else the environment, else the default.
    pub(crate) fn resolve(&self, schema: &Object, config: &Value) -> Result<Value> {
        let resolve = |setting: &Attribute| {
            // In the sandbox the user's endpoints and credentials count for nothing.
            let is_heard = !self.is_sandbox() || setting.kept_in_sandbox;
            let written = setting.of(config);
            let value = if is_heard && !setting.is_unset(written) && written.as_str() != Some("") {
                match setting.shape.nested() {
                    Some(nested) if written.is_set() => {
                        let blocks = written.items().iter();
                        blocks.map(|block| self.resolve(nested, block)).collect::<Result<_>>()?
                    }
                    _ => written.clone(),
                }
            } else if let Some(nested) = setting.shape.nested().filter(|it| self.sets_part_of(it)) {
                // A variable for a setting inside a block counts without the block being written.
                Value::List(vec![self.resolve(nested, &Value::Null)?])
            } else {
                let users = if is_heard { Self::Real.setting(setting)? } else { None };
                let value = users.or(self.setting(setting)?).or(setting.default.clone());
                value.unwrap_or(setting.absent())
            };
            Ok((setting.name.clone(), value))
        };
        schema.attributes.iter().map(resolve).collect()
    }

    fn sets_part_of(&self, block: &Object) -> bool {
        let mut names = block.attributes.iter().flat_map(|setting| setting.env);
        names.any(|name| self.variable(name).is_some())
    }

    fn setting(&self, setting: &Attribute) -> Result<Option<Value>> {
        let found = setting.env.iter().find_map(|name| Some((name, self.variable(name)?)));
        let parse = |(name, text): (&&str, String)| {
            let misfit = || Error::new(format!("{name} must be {}.", setting.shape.noun()));
            setting.shape.parse(&text).ok_or_else(misfit)
        };
        found.map(parse).transpose()
    }
}
