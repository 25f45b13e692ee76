//! The built site: its links, its content in each language, and its use in a browser.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use ironbridge_docs::{Language, Subject, site};
use ironbridge_tests::{Run, Tier, World, programs, read_file, trials, write_file};
use libtest_mimic::Trial;

pub fn trials() -> Vec<Trial> {
    Tier::Sdks.assign_all(trials![
        has_no_broken_link,
        a_broken_link_is_found,
        has_each_example_in_each_language,
        works_in_chromium,
    ])
}

static SITE: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("site");
    site::build(&folder).unwrap_or_else(|error| panic!("{error:#}"));
    folder
});

fn has_no_broken_link() {
    site::check_links(&SITE).unwrap_or_else(|error| panic!("{error:#}"));
}

fn a_broken_link_is_found() {
    let folder = tempfile::tempdir().unwrap();
    let check = |target: &str| {
        let page = format!("<h1 id=\"title\"><a href=\"{target}\">Link</a></h1>");
        write_file(&folder.path().join("index.html"), page);
        site::check_links(folder.path()).map_err(|error| error.to_string())
    };
    assert_eq!(check("index.html#title"), Ok(()));
    assert!(check("gone.html").unwrap_err().contains("gone.html"));
    assert!(check("index.html#gone").unwrap_err().contains("#gone"));

    // The site lacks the rest of the repository, so these are checked as the manual is read.
    let page = site::manual_page(
        "[demo](../examples/demo), [rule](../examples/resources/proxmox_harule/main.tf)",
    );
    assert_eq!(page.unwrap(), "demo (`examples/demo`), [rule](resources/proxmox_harule.md)");
    assert!(site::manual_page("[it](../gone.rs)").unwrap_err().to_string().contains("gone.rs"));
}

fn has_each_example_in_each_language() {
    for subject in ironbridge::clouds().into_iter().flat_map(Subject::all) {
        let page = read_file(&SITE.join(subject.path() + ".html"));
        for key in Language::ALL.map(Language::key) {
            let (_, example) = page.split_once(&format!("<div data-for=\"{key}\">")).expect(key);
            assert!(example.contains(&format!("language-{key}")), "{} in {key}", subject.path());
        }
    }
}

/// Leaves its screenshots in `target/tmp/screenshots`.
fn works_in_chromium() {
    let world = World::reaching(&ironbridge_proxmox::CLOUD, [].into());
    let repository = programs::repository();
    let mut node = world.command("node");
    node.arg(repository.join("tests/browser/site.cts"))
        .args([programs::find_program("chromium").expect("no chromium is on PATH"), SITE.clone()])
        .arg(SITE.with_file_name("screenshots"))
        .env("NODE_PATH", programs::get_tool_path("node/node_modules"))
        .envs(env::vars().filter(|(name, _)| name == "IRONBRIDGE_TEST_ALL"));
    Run::of(node).succeeded();
}
