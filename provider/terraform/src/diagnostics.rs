//! Diagnostics and paths in the protocol's terms.

use ironbridge_core::{Diagnostic, Diagnostics, Path, Severity, Step};
use tfplugin_proto::attribute_path::step::Selector;
use tfplugin_proto::{self as proto, attribute_path};

pub fn encode(diagnostics: Diagnostics) -> Vec<proto::Diagnostic> {
    diagnostics.0.into_iter().map(encode_one).collect()
}

fn encode_one(diagnostic: Diagnostic) -> proto::Diagnostic {
    let Diagnostic { severity, summary, mut detail, path, import_id } = diagnostic;
    if let Some(id) = import_id {
        let id = shlex::try_quote(&id).unwrap_or_default();
        detail += &format!("\n\n  terraform import ADDRESS {id}");
    }
    let severity = match severity {
        Severity::Error => proto::diagnostic::Severity::Error,
        Severity::Warning => proto::diagnostic::Severity::Warning,
    };
    let attribute = (!path.0.is_empty()).then(|| encode_path(&path));
    proto::Diagnostic { severity: severity.into(), summary, detail, attribute }
}

/// The protocol cannot address a member of a set, so a path ends at the set.
pub fn encode_path(path: &Path) -> proto::AttributePath {
    let selector = |step: &Step| match step {
        Step::Attribute(name) => Some(Selector::Attribute(name.clone())),
        Step::Key(key) => Some(Selector::Key(key.clone())),
        Step::Index(index) => Some(Selector::Index(*index as i64)),
        Step::Member(_) => None,
    };
    let selectors = path.0.iter().map_while(selector);
    proto::AttributePath {
        steps: selectors
            .map(|selector| attribute_path::Step { selector: Some(selector) })
            .collect(),
    }
}
