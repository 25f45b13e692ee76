//! Works out what to do to a VM's drives, before anything is done.
//!
//! It touches only slots whose blocks the plan changed. It never destroys a disk: one that leaves
//! its slot stays with the VM as `unusedN`.

use ironbridge_core::prelude::*;

use super::disk::Disk;
use super::drive::{Drive, Kind, Source, Volume};
use super::firmware::{EfiDisk, TpmState};
use super::options::{Changes, Fields};
use crate::client::Entry;
use crate::properties::Size;

#[derive(Default)]
pub struct DrivePlan {
    /// Slots to empty.
    pub detach: Vec<String>,
    /// Volumes to move to the drive's datastore or format.
    pub moves: Vec<Drive>,
    /// Volumes to grow to the drive's size.
    pub grow: Vec<Drive>,
    /// Drives that get a volume which their slot does not hold now.
    pub attach: Vec<Drive>,
    /// Drives whose fields to write, but for those that are settled by the second.
    pub edits: Vec<(Drive, Vec<Fields>)>,
}

/// Why drives are being planned.
#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    /// The VM is new, and holds what its source had.
    NewClone,
    /// The VM is new, or its creation is being finished.
    NewVm,
    Update,
}

impl DrivePlan {
    pub fn new(
        (before, after): (&[Drive], &[Drive]),
        config: &Entry,
        vm: u32,
        occasion: Occasion,
    ) -> Result<Self> {
        let mut plan = Self::default();
        let is_same_slot = |a: &Drive, b: &Drive| a.key == b.key && a.kind == b.kind;
        for gone in before.iter().filter(|old| !after.iter().any(|new| is_same_slot(old, new))) {
            let held = Volume::at(config, &gone.key).filter(|held| held.kind() == gone.kind);
            if let Some(held) = held {
                check_unchanged(gone, &held)?;
                plan.detach.push(held.key);
            }
        }
        // A VM can have one cloud-init drive, and a clone's may be in any slot.
        for wanted in after.iter().filter(|drive| drive.kind == Kind::CloudInit) {
            let others = Volume::all(config).into_iter().filter(|held| held.key != wanted.key);
            others.filter(|held| held.kind() == Kind::CloudInit).for_each(|it| plan.empty(&it.key));
        }
        for new in after {
            let old = before.iter().find(|old| is_same_slot(old, new));
            let held = Volume::at(config, &new.key).filter(|_| !plan.detach.contains(&new.key));
            match held {
                _ if old == Some(new) => {}
                None => plan.attach.push(new.clone()),
                Some(held) if held.kind() != new.kind => plan.displace(new, &held)?,
                Some(held) => plan.change(old, new, &held, (config, vm), occasion)?,
            }
        }
        Ok(plan)
    }

    /// Whether a slot must be emptied and filled again, or a cloud-init drive made anew. A running
    /// VM would only note the first step for later.
    pub fn detaches_first(&self) -> bool {
        let follows = |new: &Drive| new.kind == Kind::CloudInit || self.detach.contains(&new.key);
        !self.detach.is_empty() && self.attach.iter().any(follows)
    }

    /// Adds to a request the fields that change of the drives that stay.
    pub fn write_edits(&self, config: &Entry, changes: &mut Changes) -> Result<()> {
        for (drive, settled) in &self.edits {
            let Some(held) = Volume::at(config, &drive.key) else { continue };
            let mut value = held.fields.clone();
            drive.fields.write(&mut value, &Vec::from_iter(settled));
            if value != held.fields {
                changes.set(&drive.key, value.encode()?);
            }
        }
        Ok(())
    }

    fn empty(&mut self, key: &str) {
        if !self.detach.iter().any(|other| other == key) {
            self.detach.push(key.to_owned());
        }
    }

    /// A slot holds something of another kind, which the plan does not mention.
    fn displace(&mut self, new: &Drive, held: &Volume) -> Result<()> {
        if held.kind() != Kind::Cdrom {
            return Err(occupied(new, held));
        }
        self.empty(&new.key);
        self.attach.push(new.clone());
        Ok(())
    }

    fn change(
        &mut self,
        old: Option<&Drive>,
        new: &Drive,
        held: &Volume,
        (config, vm): (&Entry, u32),
        occasion: Occasion,
    ) -> Result<()> {
        let converts = held.extension().zip(new.format.as_deref()).is_some_and(|(a, b)| a != b);
        let is_misplaced = held.datastore() != new.datastore || converts;
        let names_another = new.named_volume().is_some_and(|volume| volume != held.id());
        let is_owned = held.belongs_to(vm);
        let actual = match new.kind {
            Kind::Cdrom | Kind::CloudInit => {
                if new.kind == Kind::CloudInit && is_misplaced {
                    self.empty(&new.key);
                }
                if names_another || self.detach.contains(&new.key) {
                    self.attach.push(new.clone());
                }
                return Ok(());
            }
            Kind::Disk => Disk::read(held)?.drive(),
            Kind::Efi => EfiDisk::read(config)?.unwrap_or_default().drive(),
            Kind::Tpm => TpmState::read(config)?.unwrap_or_default().drive(),
        };
        if let Some(old) = old {
            check_unchanged(old, held)?;
        }
        let differs = |key| new.fields.get(key) != actual.fields.get(key);
        if differs("efitype") || differs("version") {
            let reason = format!("The VM's {} is of another type, which cannot change.", new.key);
            return Err(
                new.refusal(reason, "Describe it as it is, or as the clone's source has it.")
            );
        }
        let is_renamed = old.is_none_or(|old| old.path != new.path) || !is_owned;
        let is_imported_over =
            occasion == Occasion::NewClone && matches!(new.source, Source::Import(_));
        let is_shown = old.is_some() || occasion != Occasion::Update;
        if names_another && is_renamed && !is_shown {
            return Err(occupied(new, held));
        }
        if (names_another && is_renamed)
            || is_imported_over
            || (differs("pre-enrolled-keys") && is_shown)
        {
            self.attach.push(new.clone());
            return Ok(());
        }
        if old.is_none() && new.path.is_none() && !is_owned && occasion == Occasion::Update {
            return Err(occupied(new, held));
        }

        let size = new.gib.map(Size::from_gib).filter(|_| old.is_none_or(|old| old.gib != new.gib));
        // The size of what is not the VM's is only a description.
        let grows = is_owned && size.is_some_and(|size| held.size().is_ok_and(|now| now < size));
        let is_resized = old.is_some() && size.is_some_and(|size| Some(size.gib()) != actual.gib);
        if !is_owned && (is_misplaced || (is_resized && actual.gib != Some(0))) {
            let reason = format!("{} holds {}, which is not this VM's.", new.key, held.id());
            return Err(new.refusal(reason, "Move or resize it through the guest that owns it."));
        }
        if is_owned && size.is_some() {
            check_fits(new, held)?;
        }
        if is_misplaced {
            self.moves.push(new.clone());
        }
        if grows {
            self.grow.push(new.clone());
        }
        if new.kind == Kind::Disk {
            let mut settled = Vec::from_iter(old.map(|old| old.fields.clone()));
            // A new VM gets every field spelled out, as upstream gives it.
            settled.extend((occasion == Occasion::Update).then_some(actual.fields));
            self.edits.push((new.clone(), settled));
        }
        Ok(())
    }
}

/// Fails if the volume is larger than the drive's size.
pub fn check_fits(drive: &Drive, held: &Volume) -> Result<()> {
    let size = held.size()?;
    match drive.gib {
        Some(gib) if gib < size.gib() => Err(drive.refusal(
            format!("Disk {} has {size}, and cannot shrink to {gib}G.", drive.key),
            &format!("Set its `size` to {} or more.", size.gib()),
        )),
        _ => Ok(()),
    }
}

/// Fails if a slot holds another disk than the plan showed.
fn check_unchanged(known: &Drive, held: &Volume) -> Result<()> {
    match known.named_volume().filter(|_| known.kind == Kind::Disk) {
        Some(volume) if volume != held.id() => Err(known.refusal(
            format!("{} holds {}, but the plan was made for {volume}.", known.key, held.id()),
            "Plan again.",
        )),
        _ => Ok(()),
    }
}

fn occupied(new: &Drive, held: &Volume) -> Error {
    let reason = format!("{} holds {}, which the plan does not mention.", new.key, held.id());
    new.refusal(reason, "Choose another interface, or detach that volume first.")
}
