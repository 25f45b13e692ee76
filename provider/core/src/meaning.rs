//! When two values mean the same, and which elements of two collections belong together.

use std::collections::BTreeSet;

use crate::Value;
use crate::schema::{Attribute, Kind, Object, Shape};

/// How two values are compared. The left one is ours, the right one is from state or the cloud.
#[derive(Clone, Copy)]
pub(crate) struct Lens {
    legacy: bool,
    /// Looks only at what the user decided and the cloud can confirm.
    configured_only: bool,
}

impl Attribute {
    /// Whether the two mean the same. An unknown is the same as nothing.
    pub fn same(&self, ours: &Value, theirs: &Value) -> bool {
        Lens::whole(self).attribute(self, ours, theirs)
    }
}

impl Lens {
    pub fn whole(attribute: &Attribute) -> Self {
        Self { legacy: attribute.is_legacy(), configured_only: false }
    }

    pub fn configured(attribute: &Attribute) -> Self {
        Self { legacy: attribute.is_legacy(), configured_only: true }
    }

    pub fn attribute(self, attribute: &Attribute, ours: &Value, theirs: &Value) -> bool {
        let unseen = !attribute.is_settable() || attribute.is_state_only();
        (self.configured_only && unseen)
            || (attribute.omitted_when_empty && self.is_hollow(ours) && self.is_hollow(theirs))
            || attribute.stored_as.is_some_and(|convert| is_stored_form(convert, ours, theirs))
            || self.shape(&attribute.shape, ours, theirs)
    }

    pub fn shape(self, shape: &Shape, ours: &Value, theirs: &Value) -> bool {
        if ours.is_unknown() || theirs.is_unknown() {
            return self.configured_only;
        }
        let declared = |same: fn(&Value, &Value) -> bool| ours.is_known() && same(ours, theirs);
        if (self.legacy && ours.is_zero() && theirs.is_zero())
            || shape.same_if.is_some_and(declared)
        {
            return true;
        }
        match (&shape.kind, ours, theirs) {
            (Kind::List(element), Value::List(ours), Value::List(theirs)) => {
                ours.len() == theirs.len()
                    && ours.iter().zip(theirs).all(|(a, b)| self.shape(element, a, b))
            }
            (Kind::Set(element), Value::List(ours), Value::List(theirs)) => {
                ours.len() == theirs.len()
                    && self.members(element, ours, theirs).iter().all(Option::is_some)
            }
            (Kind::Map(element), ..) if self.legacy || (ours.is_set() && theirs.is_set()) => {
                self.keys(ours).eq(self.keys(theirs))
                    && self.keys(ours).all(|key| self.shape(element, &ours[key], &theirs[key]))
            }
            (Kind::Object(object), Value::Map(_), Value::Map(_)) => {
                let mut attributes = object.attributes.iter();
                attributes.all(|each| self.attribute(each, each.of(ours), each.of(theirs)))
            }
            _ => ours == theirs,
        }
    }

    /// Whether a value holds nothing but zeros, however many single blocks deep.
    fn is_hollow(self, value: &Value) -> bool {
        match value {
            Value::List(items) => match items.as_slice() {
                [Value::Map(block)] => block.values().all(|value| self.is_hollow(value)),
                others => others.is_empty(),
            },
            Value::Unknown => self.configured_only,
            other => other.is_zero(),
        }
    }

    /// SDKv2 drops a map's null entries.
    pub fn keys(self, map: &Value) -> impl Iterator<Item = &str> {
        let entries = map.entries().iter();
        entries.filter(move |(_, value)| !(self.legacy && value.is_null())).map(|(key, _)| &**key)
    }

    /// For each of our elements in a list or set, the position of its counterpart among theirs.
    pub fn pairs(self, shape: &Shape, ours: &[Value], theirs: &[Value]) -> Vec<Option<usize>> {
        match (&shape.kind, shape.nested().filter(|nested| nested.identity().next().is_some())) {
            (_, Some(keyed)) => {
                matching(ours.len(), theirs.len(), |i, j| same_key(keyed, &ours[i], &theirs[j]))
            }
            (Kind::Set(element), None) => self.members(element, ours, theirs),
            _ => (0..ours.len()).map(|index| (index < theirs.len()).then_some(index)).collect(),
        }
    }

    fn members(self, element: &Shape, ours: &[Value], theirs: &[Value]) -> Vec<Option<usize>> {
        if element.is_scalar() && element.same_if.is_none() && ours.iter().all(Value::is_set) {
            // Plain members need no search, which matters for sets of thousands.
            let mut free: BTreeSet<_> = theirs.iter().zip(0..).collect();
            let take = |member| {
                let found = *free.range((member, 0)..=(member, usize::MAX)).next()?;
                free.take(&found).map(|(_, position)| position)
            };
            return ours.iter().map(take).collect();
        }
        matching(ours.len(), theirs.len(), |i, j| self.shape(element, &ours[i], &theirs[j]))
    }
}

fn is_stored_form(convert: fn(&str) -> String, written: &Value, stored: &Value) -> bool {
    let text = written.as_str().or(written.is_null().then_some(""));
    text.zip(stored.as_str()).is_some_and(|(text, stored)| convert(text) == stored)
}

fn same_key(object: &Object, ours: &Value, theirs: &Value) -> bool {
    object.identity().all(|key| key.same(key.of(ours), key.of(theirs)))
}

/// Pairs as many left items with distinct right items as `fits` allows.
///
/// Taking the first fit is not enough: an element that leaves an attribute to the cloud fits
/// several, and could take the only one that fits another.
pub(crate) fn matching(
    left: usize,
    right: usize,
    fits: impl Fn(usize, usize) -> bool,
) -> Vec<Option<usize>> {
    fn claim(
        item: usize,
        owners: &mut [Option<usize>],
        tried: &mut [bool],
        fits: &impl Fn(usize, usize) -> bool,
    ) -> bool {
        // Engines mostly keep the order, so the search starts at the item's own position.
        let count = owners.len();
        let candidates = (0..count).map(|offset| (item + offset) % count);
        if let Some(free) = candidates.clone().find(|&j| owners[j].is_none() && fits(item, j)) {
            owners[free] = Some(item);
            return true;
        }
        for taken in candidates {
            if let Some(owner) = owners[taken].filter(|_| !tried[taken] && fits(item, taken)) {
                tried[taken] = true;
                if claim(owner, owners, tried, fits) {
                    owners[taken] = Some(item);
                    return true;
                }
            }
        }
        false
    }

    let mut owners = vec![None; right];
    for item in 0..left {
        claim(item, &mut owners, &mut vec![false; right], &fits);
    }
    let mut pairs = vec![None; left];
    for (position, owner) in owners.into_iter().enumerate() {
        if let Some(owner) = owner {
            pairs[owner] = Some(position);
        }
    }
    pairs
}

#[cfg(test)]
mod tests {
    use super::matching;

    #[test]
    fn a_loose_element_gives_way_to_one_that_fits_only_its_partner() {
        assert_eq!(matching(2, 2, |i, j| i == 0 || j == 0), [Some(1), Some(0)]);
    }

    #[test]
    fn no_partner_is_given_twice() {
        assert_eq!(matching(3, 2, |_, j| j == 1), [Some(1), None, None]);
    }
}
