//! The markup of the language switch. `site.css` hides whatever is not for the chosen language.

use pulldown_cmark::{Event, Parser, html};

use crate::Language;

/// Markup that differs by language. Languages that agree share one copy.
pub fn by_language(tag: &str, markup: impl Fn(Language) -> String) -> String {
    let mut variants: Vec<(String, Vec<&str>)> = Vec::new();
    for language in Language::ALL {
        let markup = markup(language);
        match variants.iter_mut().find(|(known, _)| *known == markup) {
            Some((_, keys)) => keys.push(language.key()),
            None => variants.push((markup, vec![language.key()])),
        }
    }
    if let [(same, _)] = &variants[..] {
        return same.clone();
    }
    // Markdown resumes inside an element after an empty line.
    let gap = if tag == "div" { "\n\n" } else { "" };
    let element = |(markup, keys): &(String, Vec<&str>)| {
        format!("<{tag} data-for=\"{}\">{gap}{markup}{gap}</{tag}>{gap}", keys.join(" "))
    };
    variants.iter().filter(|(markup, _)| !markup.is_empty()).map(element).collect()
}

pub fn escaped(text: &str) -> String {
    let mut markup = String::new();
    html::push_html(&mut markup, [Event::Text(text.into())].into_iter());
    markup
}

pub fn code(text: &str) -> String {
    format!("<code>{}</code>", escaped(text))
}

pub fn fenced(language: &str, code: &str) -> String {
    format!("````{language}\n{}\n````", code.trim_end())
}

/// A description as one line of HTML, with `span` to mark up its code. A `<name>` stays text.
pub fn paragraphs(markdown: &str, span: impl Fn(&str) -> String) -> String {
    let events = Parser::new(markdown).map(|event| match event {
        Event::Code(text) => Event::InlineHtml(span(&text).into()),
        Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
        other => other,
    });
    let mut markup = String::new();
    html::push_html(&mut markup, events);
    markup.trim_end().replace('\n', "&#10;")
}
