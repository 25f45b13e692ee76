//! Where in a value something is.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    Attribute(String),
    /// Position in a list.
    Index(usize),
    /// Position in a set. It has meaning only for the very value that was examined.
    Member(usize),
    /// Key in a map.
    Key(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Path(pub Vec<Step>);

impl Path {
    pub fn then(&self, step: Step) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }

    pub fn attribute(&self, name: &str) -> Self {
        self.then(Step::Attribute(name.to_owned()))
    }

    /// Whether the last attributes on the path are those of `dotted`, such as `network.uuid`.
    pub fn ends_in(&self, dotted: &str) -> bool {
        let mut names = self.0.iter().rev().filter_map(|step| match step {
            Step::Attribute(name) => Some(name.as_str()),
            _ => None,
        });
        dotted.rsplit('.').all(|name| names.next() == Some(name))
    }

    /// Name of the top-level attribute that the path leads into.
    pub fn root(&self) -> Option<&str> {
        if let Some(Step::Attribute(name)) = self.0.first() { Some(name) } else { None }
    }
}

/// Reads `disk.0.size`: names and list positions, separated by dots.
impl From<&str> for Path {
    fn from(dotted: &str) -> Self {
        let step = |part: &str| part.parse().map_or(Step::Attribute(part.to_owned()), Step::Index);
        Self(dotted.split('.').map(step).collect())
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(position, step)| match step {
            Step::Attribute(name) if position == 0 => write!(f, "{name}"),
            Step::Attribute(name) => write!(f, ".{name}"),
            Step::Index(index) => write!(f, "[{index}]"),
            Step::Member(_) => Ok(()),
            Step::Key(key) => write!(f, "[{key:?}]"),
        })
    }
}
