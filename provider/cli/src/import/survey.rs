//! Lists and reads the objects, and keeps account of those that are left out.

use std::io::IsTerminal;

use anyhow::{Result, anyhow};
use futures_util::{StreamExt, stream};
use ironbridge_core::{
    Error, Found, Instance, NameFilter, Provider, READS_AT_ONCE, ResourceType, Skipped,
};

use super::references::References;
use super::{Object, counted};

/// A type's list may itself ask every node or guest, so few are made at a time.
const LISTS_AT_ONCE: usize = 8;

type Read = (&'static ResourceType, Found, Instance);

#[derive(Default)]
pub struct Survey {
    /// By type, then by name.
    pub objects: Vec<Object>,
    /// Whether the credentials could list at least one type.
    pub has_listed_any: bool,
    /// What is left out, and why.
    skipped: Vec<String>,
}

impl Survey {
    pub async fn take(
        provider: &Provider,
        types: &[&'static ResourceType],
        filter: &NameFilter,
    ) -> Result<Self> {
        let mut survey = Self::default();
        eprintln!("Listing {} of {}", counted(types.len(), "type"), provider.cloud.name);
        let listed = survey.list(provider, types, filter).await?;
        let read = survey.read(provider, &listed).await?;
        survey.describe(provider, read);
        Ok(survey)
    }

    pub fn report_skipped(&self) {
        for line in &self.skipped {
            // Names come from the cloud, and must not steer the terminal.
            eprintln!("Skipped {}.", line.replace(char::is_control, " ").trim_end_matches('.'));
        }
    }

    async fn list(
        &mut self,
        provider: &Provider,
        types: &[&'static ResourceType],
        filter: &NameFilter,
    ) -> Result<Vec<(&'static ResourceType, Found)>> {
        let list = async |&resource| (resource, provider.list(resource, filter).await);
        let mut listings = stream::iter(types).map(list).buffered(LISTS_AT_ONCE);
        let mut listed = Vec::new();
        while let Some((resource, listing)) = listings.next().await {
            let name = &resource.name.terraform;
            let listing = match listing {
                Ok(listing) => listing,
                Err(error) if error.is_out_of_reach() => {
                    self.skipped.push(format!("every {name}: it cannot be listed ({error})"));
                    continue;
                }
                Err(error) => return Err(failure(format!("cannot list {name}"), error)),
            };
            self.has_listed_any = true;
            if !listing.found.is_empty() {
                eprintln!("  {name}: {}", listing.found.len());
            }
            listing.skipped.iter().for_each(|skipped| self.skip(resource, skipped));
            listed.extend(listing.found.into_iter().map(|found| (resource, found)));
        }
        Ok(listed)
    }

    async fn read(
        &mut self,
        provider: &Provider,
        listed: &[(&'static ResourceType, Found)],
    ) -> Result<Vec<Read>> {
        let read = async |(at, (resource, found)): (usize, &(&'static ResourceType, Found))| {
            (at, provider.read_found(resource, found).await)
        };
        // In order, one slow object would hold up all the others.
        let mut reads =
            stream::iter(listed.iter().enumerate()).map(read).buffer_unordered(READS_AT_ONCE);
        let mut outcomes = Vec::new();
        while let Some((at, read)) = reads.next().await {
            let (resource, found) = &listed[at];
            let subject = || format!("cannot read {} {:?}", resource.name.terraform, found.title());
            outcomes.push((at, read.map_err(|error| failure(subject(), error))?));
            show_progress(outcomes.len(), listed.len());
        }
        outcomes.sort_by_key(|(at, _)| *at);
        let mut read = Vec::new();
        for ((resource, found), (_, outcome)) in listed.iter().zip(outcomes) {
            match outcome {
                Ok(instance) => read.push((*resource, found.clone(), instance)),
                Err(skipped) => self.skip(resource, &skipped),
            }
        }
        Ok(read)
    }

    fn describe(&mut self, provider: &Provider, read: Vec<Read>) {
        let references = References::among(
            read.iter().map(|(resource, _, it)| (&it.value, resource.definition.references)),
        );
        for (at, (resource, found, instance)) in read.into_iter().enumerate() {
            let description = provider.describe_keeping(resource, &instance, |path, value| {
                references.named_by(path, value).is_some_and(|(target, _)| target != at)
            });
            match description.obstacle {
                Some(obstacle) => self.skip(resource, &found.skipped(obstacle)),
                None => self.objects.push(Object {
                    resource,
                    found,
                    state: instance.value,
                    description,
                }),
            }
        }
    }

    fn skip(&mut self, resource: &ResourceType, Skipped { name, reason }: &Skipped) {
        self.skipped.push(format!("{} \"{name}\": {reason}", resource.name.terraform));
    }
}

/// One line that counts up on a terminal; in a log, a line for each hundred.
fn show_progress(done: usize, all: usize) {
    let line = format!("Read {done} of {}", counted(all, "object"));
    if std::io::stderr().is_terminal() {
        eprint!("\r{line}{}", if done == all { "\n" } else { "" });
    } else if done == all || done.is_multiple_of(100) {
        eprintln!("{line}");
    }
}

fn failure(summary: String, error: Error) -> anyhow::Error {
    anyhow!("{summary}: {}\n\nNothing was written.", error.diagnostic("").detail)
}
