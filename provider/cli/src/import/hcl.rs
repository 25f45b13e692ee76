//! Lays out HCL as `terraform fmt` does. The quoting is hcl-edit's.

use hcl_edit::expr::Expression;
use unicode_segmentation::UnicodeSegmentation;

/// A list that is longer than this gets a line for each element.
const WIDEST_LIST: usize = 72;

/// The inside of a block or an object. Attributes come before blocks.
#[derive(Default)]
pub struct Body {
    attributes: Vec<(String, String)>,
    blocks: Vec<String>,
}

impl Body {
    /// `value` is an expression, of one line or more.
    pub fn set(&mut self, name: &str, value: impl Into<String>) -> &mut Self {
        self.attributes.push((key(name), value.into()));
        self
    }

    pub fn has(&self, name: &str) -> bool {
        self.attributes.iter().any(|(written, _)| *written == key(name))
    }

    pub fn add(&mut self, block: String) -> &mut Self {
        self.blocks.push(block);
        self
    }

    /// `head` is the block's type and labels.
    pub fn block(&self, head: &str) -> String {
        format!("{head} {}", self.object())
    }

    pub fn object(&self) -> String {
        let attributes = (!self.attributes.is_empty()).then(|| self.aligned());
        let parts: Vec<_> = attributes.iter().chain(&self.blocks).map(String::as_str).collect();
        if parts.is_empty() { "{}".to_owned() } else { enclosed('{', &parts.join("\n\n"), '}') }
    }

    /// Neighbours of one line each have their `=` in one column.
    fn aligned(&self) -> String {
        let is_one_line = |(_, value): &(String, String)| !value.contains('\n');
        let width = |name: &str| name.graphemes(true).count();
        let mut lines = Vec::new();
        for run in self.attributes.chunk_by(|a, b| is_one_line(a) && is_one_line(b)) {
            let widest = run.iter().map(|(name, _)| width(name)).max().unwrap_or_default();
            for (name, value) in run {
                lines.push(format!("{name}{} = {value}", " ".repeat(widest - width(name))));
            }
        }
        lines.join("\n")
    }
}

pub fn string(text: &str) -> String {
    // hcl-edit takes `$${` and `%%{` to be escaped already, so it is shown no brace.
    let escaped = |part: &str| {
        let quoted = Expression::from(part).to_string();
        quoted[1..quoted.len() - 1].to_owned()
    };
    let inside = Vec::from_iter(text.split('{').map(escaped)).join("{");
    format!("\"{}\"", inside.replace("${", "$${").replace("%{", "%%{"))
}

pub fn list(elements: &[String]) -> String {
    let line = elements.join(", ");
    match line.contains('\n') || (line.len() > WIDEST_LIST && elements.len() > 1) {
        true => enclosed('[', &(elements.join(",\n") + ","), ']'),
        false => format!("[{line}]"),
    }
}

fn key(name: &str) -> String {
    let is_word = name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter));
    let is_keyword = ["for", "null", "true", "false"].contains(&name);
    if is_word && !is_keyword { name.to_owned() } else { string(name) }
}

fn enclosed(open: char, inside: &str, close: char) -> String {
    let indented =
        |line: &str| if line.is_empty() { "\n".to_owned() } else { format!("  {line}\n") };
    format!("{open}\n{}{close}", String::from_iter(inside.split('\n').map(indented)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_of_several_lines_ends_the_alignment() {
        let map = Body::default().set("for", "1").set("e\u{301}", "2").set("a-b", "3").object();
        let mut body = Body::default();
        body.add(Body::default().block("empty"));
        body.set("a", "1").set("long", string("${\"}\n")).set("map", map).set("z", list(&[]));
        let expected = "it {\n  a    = 1\n  long = \"$${\\\"}\\n\"\n  map = {\n    \"for\" = 1\n    \
            \"e\u{301}\"   = 2\n    a-b   = 3\n  }\n  z = []\n\n  empty {}\n}";
        assert_eq!(body.block("it"), expected);
    }
}
