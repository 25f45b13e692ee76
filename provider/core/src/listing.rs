//! Finds the objects of one type that the credentials can see.

use std::collections::HashSet;
use std::time::Duration;

use wildmatch::WildMatch;

use crate::lifecycle::{Operation, detached};
use crate::reconcile::refreshed;
use crate::served::Job;
use crate::{Error, Instance, Private, Provider, ResourceType, Result, Secret, Value};

const LIST_TIMEOUT: Duration = Duration::from_mins(20);
/// How many listed objects to read at a time: enough to hide latency, too few to swamp a cloud.
pub const READS_AT_ONCE: usize = 32;

#[derive(Clone, Debug, Default)]
pub struct Listing {
    pub found: Vec<Found>,
    pub skipped: Vec<Skipped>,
}

#[derive(Clone, Debug)]
pub struct Found {
    /// What `import` takes.
    pub import_id: String,
    /// What people call the object. It may be empty, and need not be unique.
    pub name: String,
}

/// Something that exists but is not the user's to manage as this type.
#[derive(Clone, Debug)]
pub struct Skipped {
    pub name: String,
    /// Completes "Skipped X: ...", as in "its router owns it".
    pub reason: String,
}

impl Found {
    /// What messages call the object.
    pub fn title(&self) -> &str {
        if self.name.is_empty() { &self.import_id } else { &self.name }
    }

    pub fn skipped(&self, reason: impl Into<String>) -> Skipped {
        Skipped { name: self.title().to_owned(), reason: reason.into() }
    }
}

impl Listing {
    /// For a type of which no object can be taken.
    pub fn skipping(what: &str, reason: &str) -> Self {
        let mut listing = Self::default();
        listing.skip(what, reason);
        listing
    }

    pub fn add(&mut self, import_id: impl Into<String>, name: impl Into<String>) {
        self.found.push(Found { import_id: import_id.into(), name: name.into() });
    }

    pub fn skip(&mut self, name: impl Into<String>, reason: impl Into<String>) {
        self.skipped.push(Skipped { name: name.into(), reason: reason.into() });
    }
}

/// Says that other objects name one of this type by one of its attributes.
#[derive(Clone, Copy, Debug)]
pub struct Reference {
    /// The attribute of this type, such as `id` or `fleet.0.membership`.
    pub attribute: &'static str,
    /// The attributes that hold its value, or a collection of such, in any type of the cloud.
    /// `network_id` is one of that name at any depth; `network.uuid` is one in a `network` block.
    pub held_by: &'static [&'static str],
}

/// Chooses objects by patterns in which `*` is any text and `?` any character. Without a pattern
/// it chooses all.
pub struct NameFilter(Vec<WildMatch>);

impl NameFilter {
    pub fn new<S: AsRef<str>>(patterns: impl IntoIterator<Item = S>) -> Self {
        Self(patterns.into_iter().map(|pattern| WildMatch::new(pattern.as_ref())).collect())
    }

    pub fn admits(&self, name: &str) -> bool {
        self.0.is_empty() || self.0.iter().any(|pattern| pattern.matches(name))
    }
}

impl Provider {
    /// The objects whose name or import id `filter` admits, each once and in the order of names.
    pub async fn list(
        &self,
        resource: &'static ResourceType,
        filter: &NameFilter,
    ) -> Result<Listing> {
        let client = self.client()?;
        // Types that are listed together may share what they read, as refreshes do.
        let call =
            self.call(LIST_TIMEOUT, Private::default()).for_refresh(self.has_written.clone());
        let listing = detached(async move {
            let job = Job { schema: resource.schema(), client: &*client, call: &call };
            resource.operations.list(&job).await
        });
        let Listing { mut found, mut skipped } =
            listing.await.map_err(|error| self.without_credentials(error))?;
        found.retain(|each| filter.admits(&each.name) || filter.admits(&each.import_id));
        found.sort_by(|a, b| (&a.name, &a.import_id).cmp(&(&b.name, &b.import_id)));
        let mut seen = HashSet::new();
        found.retain(|each| seen.insert(each.import_id.clone()));
        skipped.retain(|each| filter.admits(&each.name));
        skipped.sort_by(|a, b| (&a.name, &a.reason).cmp(&(&b.name, &b.reason)));
        Ok(Listing { found, skipped })
    }

    /// Reads a listed object as an import would, or says why it is skipped. Such reads come in
    /// numbers, so they share lists as refreshes do.
    pub async fn read_found(
        &self,
        resource: &'static ResourceType,
        found: &Found,
    ) -> Result<Result<Instance, Skipped>> {
        let schema = resource.schema();
        let call = (self.call(resource.timeout("read", &Value::Null), Private::of_import(schema)))
            .for_refresh(self.has_written.clone());
        let operation = Operation::Import { given: found.import_id.clone() };
        let read = self.run(resource, &call, operation).await;
        match read.map_err(|error| self.without_credentials(error)) {
            Ok(Some(actual)) => {
                let value = refreshed(schema, &Value::Null, &actual);
                Ok(Ok(Instance { value, private: call.finish().0 }))
            }
            Ok(None) => Ok(Err(found.skipped("it no longer exists"))),
            Err(error) if error.is_out_of_reach() => {
                Ok(Err(found.skipped(format!("it cannot be read ({error})"))))
            }
            Err(error) => Err(error),
        }
    }

    fn without_credentials(&self, error: Error) -> Error {
        let credentials =
            self.connection().map(|connection| connection.secrets).unwrap_or_default();
        error.masking(credentials.iter().map(Secret::expose))
    }
}
