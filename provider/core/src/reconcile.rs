//! Merges what the cloud reports into what we planned or stored, keeping our spelling wherever
//! the meaning is equal.

use crate::Value;
use crate::meaning::Lens;
use crate::schema::{Attribute, Object};

/// The state after a read. `known` is null for an import.
pub(crate) fn refreshed(object: &Object, known: &Value, actual: &Value) -> Value {
    object.build(|attribute| {
        let (ours, theirs) = (attribute.of(known), attribute.of(actual));
        if known.is_null() {
            let default = attribute.default.as_ref().filter(|_| attribute.is_state_only());
            return if theirs.is_null() { default.unwrap_or(theirs) } else { theirs }.clone();
        }
        if attribute.is_state_only() || attribute.same(ours, theirs) {
            return ours.clone();
        }
        match (attribute.shape.nested(), theirs) {
            (Some(nested), Value::List(blocks)) => {
                refreshed_blocks(attribute, nested, ours, blocks)
            }
            _ => theirs.clone(),
        }
    })
}

fn refreshed_blocks(
    attribute: &Attribute,
    nested: &Object,
    ours: &Value,
    theirs: &[Value],
) -> Value {
    let pairs = Lens::configured(attribute).pairs(&attribute.shape, ours.items(), theirs);
    // Blocks that we know keep our order; those that we do not come last.
    let known = ours.items().iter().zip(&pairs).filter_map(|(block, pair)| Some((block, (*pair)?)));
    let new = (0..theirs.len()).filter(|at| !pairs.contains(&Some(*at)));
    let blocks = known.chain(new.map(|at| (&Value::Null, at)));
    blocks.map(|(block, at)| refreshed(nested, block, &theirs[at])).collect()
}

/// The state after a write: the plan, with its unknowns filled in. An engine accepts no more.
pub(crate) fn settled(object: &Object, planned: &Value, actual: &Value) -> Value {
    object.build(|attribute| {
        let (ours, theirs) = (attribute.of(planned), attribute.of(actual));
        match (attribute.shape.nested(), ours) {
            _ if ours.is_known() => ours.clone(),
            (Some(nested), Value::List(blocks)) => {
                let lens = Lens::configured(attribute);
                let pairs = lens.pairs(&attribute.shape, blocks, theirs.items());
                let counterpart = |pair: Option<usize>| pair.map_or(&Value::Null, |at| &theirs[at]);
                let paired = blocks.iter().zip(pairs.into_iter().map(counterpart));
                paired.map(|(block, actual)| settled(nested, block, actual)).collect()
            }
            _ if theirs.is_null() => attribute.absent(),
            _ => theirs.clone(),
        }
    })
}

/// The result of a data source. SDKv2 lets it report on its arguments too: a filter by one tag
/// comes back as all of the object's tags.
pub(crate) fn looked_up(object: &Object, planned: &Value, actual: &Value) -> Value {
    let settled = settled(object, planned, actual);
    object.build(|attribute| {
        let (ours, theirs) = (attribute.of(&settled), attribute.of(actual));
        let says_more = !theirs.is_zero() || (ours.is_null() && attribute.shape.is_scalar());
        if attribute.is_legacy() && !attribute.block && says_more { theirs } else { ours }.clone()
    })
}

/// The attributes that the cloud holds otherwise than they were written.
pub(crate) fn disagreements<'a>(
    object: &'a Object,
    planned: &'a Value,
    actual: &'a Value,
) -> impl Iterator<Item = &'a Attribute> {
    let agrees = |each: &Attribute| {
        Lens::configured(each).attribute(each, each.of(planned), each.of(actual))
    };
    object.attributes.iter().filter(move |each| each.name != "id" && !agrees(each))
}
