//! Carries out a change of drives and options.

use ironbridge_core::prelude::*;
use reqwest::Method;

use super::drive::{Drive, Kind, Source, Volume};
use super::drive_plan::{DrivePlan, check_fits};
use super::hotplug_failure;
use super::options::Changes;
use crate::client::{Entry, Form};
use crate::guest::Guest;
use crate::properties::Size;

/// Returns the options that were changed. `options` adds all but the drives to the request.
///
/// Volumes move and grow first: a pending change holds a copy of its drive, which would go stale.
pub async fn reconfigure(
    guest: &Guest<'_>,
    call: &Call,
    mut config: Entry,
    drives: &DrivePlan,
    options: impl Fn(&Entry, &mut Changes) -> Result<()>,
) -> Result<Vec<String>> {
    for drive in &drives.moves {
        move_volume(guest, call, drive).await?;
    }
    for drive in &drives.grow {
        grow(guest, call, drive).await?;
    }
    let mut changes = Changes::default();
    drives.detach.iter().for_each(|key| changes.delete(key));
    if drives.detaches_first() {
        guest.configure(call, &std::mem::take(&mut changes.form)).await?;
    }
    if !(drives.moves.is_empty() && drives.grow.is_empty()) || drives.detaches_first() {
        config = guest.get(call, "config").await?;
    }

    options(&config, &mut changes)?;
    drives.write_edits(&config, &mut changes)?;
    let mut allocated = Vec::new();
    for drive in &drives.attach {
        let value = match (drive.named_volume(), &drive.source) {
            (Some(volume), _) => drive.attaching(&volume),
            (None, Source::File(file)) => {
                // Upstream's choice, where the datastore has one.
                let format = drive.format.as_deref().or(Some("qcow2"));
                drive.attaching(&guest.import_disk(call, file, &drive.datastore, format).await?)
            }
            (None, _) => {
                allocated.push(drive);
                drive.allocating()
            }
        };
        changes.set(&drive.key, value.encode()?);
    }
    if let Err(error) = send(guest, call, &changes.form, &config, &allocated).await {
        hotplug_failure::recover(guest, call, &config, &changes, error).await?;
    }
    Ok(changes.keys)
}

/// Grows the volumes that were just made from an image, and so have its size.
pub async fn grow_imported(guest: &Guest<'_>, call: &Call, drives: &[Drive]) -> Result<()> {
    let is_imported = |drive: &&Drive| drive.path.is_none() && drive.source != Source::Blank;
    for drive in drives.iter().filter(is_imported) {
        let Some(held) = Volume::at(&guest.get(call, "config").await?, &drive.key) else {
            continue;
        };
        check_fits(drive, &held)?;
        if drive.gib.map(Size::from_gib) > Some(held.size()?) {
            grow(guest, call, drive).await?;
        }
    }
    Ok(())
}

async fn send(
    guest: &Guest<'_>,
    call: &Call,
    form: &Form,
    before: &Entry,
    allocated: &[&Drive],
) -> Result<()> {
    if allocated.is_empty() {
        return guest.configure(call, form).await;
    }
    let volume = |config: &Entry, key: &str| Volume::at(config, key).map(|it| it.id().to_owned());
    // Sending it again would allocate again, so a part that is done counts for the whole. What is
    // then missing shows in the next plan.
    let is_done = || async {
        let now: Entry = guest.get(call, "config").await?;
        Ok(allocated.iter().any(|drive| volume(&now, &drive.key) != volume(before, &drive.key)))
    };
    // A POST makes a task of it. A cloud-init drive is too small to need one, and its volume has
    // a fixed name, so that it cannot be allocated twice.
    let is_quick = allocated.iter().all(|drive| drive.kind == Kind::CloudInit);
    guest
        .run(call, if is_quick { Method::PUT } else { Method::POST }, "config", form, is_done)
        .await
}

async fn move_volume(guest: &Guest<'_>, call: &Call, drive: &Drive) -> Result<()> {
    let form = Form::default().with("disk", &drive.key).with("storage", &drive.datastore);
    let form = form.with_some("format", drive.format.as_ref()).with("delete", 1);
    let is_done = || async {
        let held = Volume::at(&guest.get(call, "config").await?, &drive.key);
        Ok(held.is_some_and(|held| {
            let formats = held.extension().zip(drive.format.as_deref());
            held.datastore() == drive.datastore && formats.is_none_or(|(a, b)| a == b)
        }))
    };
    let moved = guest.run(call, Method::POST, "move_disk", &form, is_done).await;
    moved.map_err(|error| error.at(drive.kind.attribute()))
}

async fn grow(guest: &Guest<'_>, call: &Call, drive: &Drive) -> Result<()> {
    let size = Size::from_gib(drive.gib.unwrap_or_default());
    let form = Form::default().with("disk", &drive.key).with("size", size);
    // The size is absolute, so asking twice does no harm.
    let grown = guest.run(call, Method::PUT, "resize", &form, || async { Ok(false) }).await;
    grown.map_err(|error| error.at(Kind::Disk.attribute()))
}
