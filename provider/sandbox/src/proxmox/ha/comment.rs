//! What becomes of a comment on its way into a configuration file and back.

use percent_encoding::percent_decode;

use crate::proxmox::{
    error::{Result, fail},
    schema::{Param, Params},
};

pub fn param() -> Param {
    Param::string("comment").max_length(4096)
}

/// Rules percent-decode a comment that they are given, taking each character for a byte of UTF-8.
pub fn decode_for_rule(options: &mut Params) -> Result<()> {
    let Some(comment) = options.text("comment") else { return Ok(()) };
    let Some(bytes) = as_latin_1(comment) else { fail!("Wide character") };
    options.set("comment", percent_decode(&bytes).decode_utf8_lossy());
    Ok(())
}

/// The rules file escapes all white space but the space itself.
pub fn store_escaped(options: &mut Params) {
    let comment = options.take("comment");
    store(options, &comment, &[' ']);
}

/// The other files are read as Latin-1, but text beyond Latin-1 is written to them as UTF-8.
pub fn store_raw(options: &mut Params) {
    let mut comment = options.take("comment");
    if as_latin_1(&comment).is_none() {
        comment = comment.bytes().map(char::from).collect();
    }
    store(options, &comment, &[' ', '\t', '\x0b', '\x0c']);
}

/// A line loses its outer `padding`, and a comment that Perl takes for false is not written.
fn store(options: &mut Params, comment: &str, padding: &[char]) {
    let trimmed = comment.trim_matches(padding);
    if comment != "0" && !trimmed.is_empty() {
        options.set("comment", trimmed);
    }
}

fn as_latin_1(text: &str) -> Option<Vec<u8>> {
    text.chars().map(|c| u8::try_from(c).ok()).collect()
}
