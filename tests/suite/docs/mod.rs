//! The docs site, and the examples in the languages other than HCL.

mod conversion;
mod coverage;
mod site;

use std::sync::OnceLock;

use ironbridge_core::Cloud;
use ironbridge_core::schema::Object;
use ironbridge_docs::{Subject, Translation};
use ironbridge_tests::{Tier, trials};
use libtest_mimic::Trial;

pub fn trials() -> Vec<Trial> {
    let own = trials![every_type_and_attribute_is_described];
    [own, conversion::trials(), coverage::trials(), site::trials()].into_iter().flatten().collect()
}

/// The cloud's examples in every language, made once for all tests.
pub fn translation(cloud: &'static Cloud) -> &'static Translation {
    Tier::Sdks.assert_available();
    static ALL: OnceLock<Vec<OnceLock<Translation>>> = OnceLock::new();
    let clouds = ironbridge::clouds();
    let all = ALL.get_or_init(|| clouds.iter().map(|_| OnceLock::new()).collect());
    let at = clouds.iter().position(|each| each.name == cloud.name).expect("it is served");
    all[at].get_or_init(|| Translation::of(cloud).unwrap_or_else(|error| panic!("{error:#}")))
}

fn every_type_and_attribute_is_described() {
    let mut silent = Vec::new();
    for subject in ironbridge::clouds().into_iter().flat_map(Subject::all) {
        if subject.schema().description.trim().is_empty() {
            silent.push(subject.path());
        }
        find_undescribed(&subject.path(), subject.schema(), &mut silent);
    }
    assert!(silent.is_empty(), "these need a doc comment: {silent:#?}");
}

fn find_undescribed(path: &str, object: &Object, silent: &mut Vec<String>) {
    for attribute in &object.attributes {
        let path = format!("{path}.{}", attribute.name);
        if let Some(nested) = attribute.shape.element().unwrap_or(&attribute.shape).object() {
            find_undescribed(&path, nested, silent);
        }
        if attribute.description.trim().is_empty() {
            silent.push(path);
        }
    }
}
