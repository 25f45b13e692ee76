//! Reads `clouds.yaml` and the two files that go with it.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use ironbridge_core::Realm;
use ironbridge_core::prelude::*;
use serde::Deserializer;
use serde::de::value::MapAccessDeserializer;
use serde::de::{MapAccess, Visitor};
use serde_saphyr::DuplicateKeyPolicy;

use super::Entry;

#[derive(Default, Deserialize)]
#[serde(default)]
struct File {
    clouds: BTreeMap<String, Entry>,
    #[serde(rename = "public-clouds")]
    profiles: BTreeMap<String, Entry>,
}

/// The entry called `name`, with its profile below it and its secrets and region above.
pub fn entry(name: &str, region: Option<&str>, realm: &Realm) -> Result<Entry> {
    let path = locate("clouds", realm.variable("OS_CLIENT_CONFIG_FILE")).ok_or_else(|| {
        Error::new("There is no clouds.yaml here, in ~/.config/openstack or in /etc/openstack.")
            .next_step("Put one there, or name it in OS_CLIENT_CONFIG_FILE.")
    })?;
    let clouds = read(&path)?.clouds;
    let mut entry = clouds.get(name).cloned().ok_or_else(|| {
        let names: Vec<_> = clouds.keys().collect();
        Error::new(format!("{} has no cloud called {name:?}. It has {names:?}.", path.display()))
    })?;
    if let Some(profile) = entry.profile.as_ref().or(entry.cloud.as_ref()) {
        let profiles = read_if_present("clouds-public", None)?.profiles;
        let shared = profiles.get(profile).ok_or_else(|| {
            Error::new(format!("No clouds-public.yaml has the profile {profile:?}."))
                .next_step("Add it there under `public-clouds`, or put its settings in the entry.")
        })?;
        entry = shared.under(&entry);
    }
    let secure = read_if_present("secure", realm.variable("OS_CLIENT_SECURE_FILE"))?;
    if let Some(secrets) = secure.clouds.get(name) {
        entry = entry.under(secrets);
    }
    let region = region.or(entry.region_name.as_deref());
    Ok(match entry.regions.iter().find(|each| Some(each.0.name.as_str()) == region) {
        Some(regional) => entry.under(&regional.0.values),
        None => entry,
    })
}

fn locate(stem: &str, named: Option<String>) -> Option<PathBuf> {
    let users = std::env::home_dir().map(|home| home.join(".config/openstack"));
    let folders = [Some(".".into()), users, Some("/etc/openstack".into())];
    let in_folder =
        |folder: PathBuf| ["yaml", "yml"].map(|end| folder.join(format!("{stem}.{end}")));
    let mut candidates = folders.into_iter().flatten().flat_map(in_folder);
    named.map(PathBuf::from).or_else(|| candidates.find(|path| path.is_file()))
}

fn read_if_present(stem: &str, named: Option<String>) -> Result<File> {
    locate(stem, named).map_or_else(|| Ok(File::default()), |path| read(&path))
}

fn read(path: &Path) -> Result<File> {
    let bytes = std::fs::read(path)
        .map_err(|error| Error::new(format!("Cannot read {}: {error}.", path.display())))?;
    // As lenient as the `openstack` command, which reads the same files.
    let options = serde_saphyr::options! { duplicate_keys: DuplicateKeyPolicy::LastWins };
    let file = serde_saphyr::from_reader_with_options::<_, Option<File>>(&*bytes, options);
    // The parser's own message quotes the file, and with it passwords.
    file.map(Option::unwrap_or_default).map_err(|error| {
        let place =
            error.location().map(|at| format!(" at line {}, column {}", at.line(), at.column()));
        let (path, place) = (path.display(), place.unwrap_or_default());
        Error::new(format!("{path} is not a valid list of clouds{place}."))
            .next_step("Check the indentation there, and quote a value with special characters.")
    })
}

/// An item of `regions`: a bare name, or a name with settings that hold only there.
#[derive(Clone, Serialize)]
pub struct RegionEntry(Regional);

#[derive(Clone, Serialize, Deserialize)]
struct Regional {
    name: String,
    #[serde(default)]
    values: Entry,
}

// An untagged enum would first read the password 007 as the number 7.
impl<'de> Deserialize<'de> for RegionEntry {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NameOrMap).map(Self)
    }
}

struct NameOrMap;

impl<'de> Visitor<'de> for NameOrMap {
    type Value = Regional;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a region")
    }

    fn visit_str<E>(self, name: &str) -> Result<Regional, E> {
        Ok(Regional { name: name.to_owned(), values: Entry::default() })
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Regional, A::Error> {
        Regional::deserialize(MapAccessDeserializer::new(map))
    }
}
