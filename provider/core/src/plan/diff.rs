//! Lists what differs between the prior and the planned value.

use std::collections::BTreeSet;

use crate::meaning::Lens;
use crate::schema::{Attribute, Kind, Object, Shape};
use crate::{Path, Step, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    Add,
    Remove,
    Update,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// A removed element has its position in the prior value; others, in the planned one.
    pub path: Path,
    pub kind: ChangeKind,
    pub replaces: bool,
}

pub(super) fn changes(schema: &Object, prior: &Value, planned: &Value) -> Vec<Change> {
    let mut changes = Vec::new();
    object(schema, &Path::default(), false, prior, planned, &mut changes);
    changes
}

fn object(
    object: &Object,
    path: &Path,
    replaces: bool,
    old: &Value,
    new: &Value,
    changes: &mut Vec<Change>,
) {
    for attribute in object.attributes.iter().filter(|each| each.of(old) != each.of(new)) {
        let (old, new) = (attribute.of(old), attribute.of(new));
        let place = Place {
            attribute,
            path: path.attribute(&attribute.name),
            replaces: replaces || attribute.replaces,
        };
        if attribute.same(new, old) {
            // Only the spelling differs, in a way that the strict rules do not let us hide.
            changes.push(Change { path: place.path, kind: ChangeKind::Update, replaces: false });
        } else {
            place.compare(&attribute.shape, old, new, changes);
        }
    }
}

/// A position inside one attribute.
struct Place<'a> {
    attribute: &'a Attribute,
    path: Path,
    replaces: bool,
}

impl Place<'_> {
    fn compare(&self, shape: &Shape, old: &Value, new: &Value, changes: &mut Vec<Change>) {
        let lens = Lens::whole(self.attribute);
        if lens.shape(shape, new, old) {
            return;
        }
        let is_absent = |value: &Value| {
            value.is_null()
                || (value.is_zero() && (self.attribute.is_legacy() || self.attribute.block))
        };
        match (is_absent(old), is_absent(new)) {
            (true, false) => return changes.push(self.change(ChangeKind::Add, shape, new)),
            (false, true) if !shape.is_scalar() || new.is_null() => {
                return changes.push(self.change(ChangeKind::Remove, shape, old));
            }
            _ => {}
        }
        let found = changes.len();
        match (&shape.kind, new) {
            (Kind::Object(nested), Value::Map(_)) => {
                object(nested, &self.path, self.replaces, old, new, changes);
            }
            (Kind::Map(element), Value::Map(_)) => self.entries(element, old, new, changes),
            (Kind::List(_) | Kind::Set(_), Value::List(items)) => {
                self.items(shape, old.items(), items, changes);
            }
            _ => {}
        }
        if changes.len() == found {
            // Of a reordered list nothing inside has changed; of an unknown, anything may have.
            let inside = if new.is_unknown() { new } else { &Value::Null };
            changes.push(self.change(ChangeKind::Update, shape, inside));
        }
    }

    fn entries(&self, element: &Shape, old: &Value, new: &Value, changes: &mut Vec<Change>) {
        let lens = Lens::whole(self.attribute);
        let [before, after]: [BTreeSet<_>; 2] = [old, new].map(|map| lens.keys(map).collect());
        for &key in before.union(&after) {
            let place = self.then(Step::Key(key.to_owned()));
            match (before.contains(key), after.contains(key)) {
                (true, true) => place.compare(element, &old[key], &new[key], changes),
                (true, false) => changes.push(place.change(ChangeKind::Remove, element, &old[key])),
                (false, _) => changes.push(place.change(ChangeKind::Add, element, &new[key])),
            }
        }
    }

    fn items(&self, shape: &Shape, old: &[Value], new: &[Value], changes: &mut Vec<Change>) {
        let element = shape.element().expect("lists and sets have elements");
        let step = if shape.is_set() { Step::Member } else { Step::Index };
        let pairs = Lens::whole(self.attribute).pairs(shape, new, old);
        let kept: BTreeSet<_> = pairs.iter().flatten().collect();
        for (at, item) in old.iter().enumerate().filter(|(at, _)| !kept.contains(at)) {
            changes.push(self.then(step(at)).change(ChangeKind::Remove, element, item));
        }
        for (at, (item, pair)) in new.iter().zip(&pairs).enumerate() {
            let place = self.then(step(at));
            match pair {
                Some(before) => place.compare(element, &old[*before], item, changes),
                None => changes.push(place.change(ChangeKind::Add, element, item)),
            }
        }
    }

    fn then(&self, step: Step) -> Self {
        Self { path: self.path.then(step), ..*self }
    }

    fn change(&self, kind: ChangeKind, shape: &Shape, whole: &Value) -> Change {
        let replaces = self.replaces || holds_replacing(shape, whole);
        Change { path: self.path.clone(), kind, replaces }
    }
}

/// Whether a value that comes or goes whole takes an attribute with it that replaces.
fn holds_replacing(shape: &Shape, value: &Value) -> bool {
    match (&shape.kind, shape.element()) {
        (Kind::Object(object), _) => object.attributes.iter().any(|attribute| {
            let value = attribute.of(value);
            let has_value = if attribute.is_legacy() { !value.is_zero() } else { !value.is_null() };
            has_value && (attribute.replaces || holds_replacing(&attribute.shape, value))
        }),
        (_, Some(element)) if value.is_unknown() => holds_replacing(element, value),
        (_, Some(element)) => value.children().any(|item| holds_replacing(element, item)),
        _ => false,
    }
}
