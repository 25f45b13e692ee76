//! Files on a storage: their names, their paths on a node, and what is kept of their contents.

use aws_lc_rs::digest::{Context, SHA256};

use crate::proxmox::{
    Proxmox,
    error::{Result, fail},
    volumes::{Storages, Volume},
};

/// Each kind of file with its folder below a storage's path.
const FOLDERS: [(&str, &str); 5] = [
    ("backup", "dump"),
    ("import", "import"),
    ("iso", "template/iso"),
    ("snippets", "snippets"),
    ("vztmpl", "template/cache"),
];

/// What the sandbox keeps of a file.
#[derive(Debug)]
pub struct StoredFile {
    pub size: u64,
    /// Of a file that came over SSH, or of an upload of up to 500 KiB.
    pub sha256: String,
    /// Its permissions, if they were set.
    pub mode: Option<u32>,
}

impl Proxmox {
    pub fn stored_file(&self, node: &str, id: &str) -> Option<StoredFile> {
        let file = self.cluster.read(|cluster| cluster.storages.volume(node, id).cloned())?;
        Some(StoredFile { size: file.size, sha256: file.serial, mode: file.mode })
    }
}

/// The size and digest of bytes that pass through.
#[derive(Clone)]
pub struct Contents {
    pub size: u64,
    digest: Context,
}

impl Default for Contents {
    fn default() -> Contents {
        Contents { size: 0, digest: Context::new(&SHA256) }
    }
}

impl Contents {
    pub fn add(&mut self, bytes: &[u8]) {
        self.size += bytes.len() as u64;
        self.digest.update(bytes);
    }

    pub fn sha256(&self) -> String {
        hex::encode(self.digest.clone().finish())
    }
}

/// The format of a file of this name, if Proxmox takes it for that kind of content.
pub fn format_of(content: &str, name: &str) -> Option<String> {
    let lower = name.to_lowercase();
    let among = |endings: &[&'static str]| {
        endings.iter().copied().find(|ending| lower.ends_with(&format!(".{ending}")))
    };
    let format = match content {
        "iso" => among(&["iso", "img"]).and(Some("iso")),
        "import" => among(&["ova", "qcow2", "raw", "vmdk"]),
        "snippets" => Some("snippet"),
        "vztmpl" => {
            let ending = among(&["tar", "tar.gz", "tar.xz", "tar.zst", "tar.bz2"]);
            return ending.map(|ending| ending.replace("tar.", "t"));
        }
        "backup" => among(&["tgz", "tar", "tar.gz", "tar.lzo", "tar.zst", "tar.bz2"])
            .or(among(&["vma", "vma.gz", "vma.lzo", "vma.zst", "vma.bz2"])),
        _ => None,
    };
    format.filter(|_| !name.is_empty() && !name.contains('/')).map(str::to_owned)
}

/// Where the volume `STORAGE:NAME` is or would be.
pub fn path_of(storages: &Storages, id: &str) -> Result<String> {
    let Some((storage, name)) = id.split_once(':') else {
        fail!("unable to parse volume ID '{id}'")
    };
    let Some(root) = &storages.get(storage)?.path else { return Ok(format!("/dev/pve/{name}")) };
    let (content, file) = name.split_once('/').unwrap_or_default();
    match FOLDERS.iter().find(|(kind, _)| *kind == content) {
        Some((_, folder)) if format_of(content, file).is_some() => {
            Ok(format!("{root}/{folder}/{file}"))
        }
        None if content.parse::<u32>().is_ok() => Ok(format!("{root}/images/{name}")),
        _ => fail!("unable to parse directory volume name '{name}'"),
    }
}

/// The id that a file at `path` has, and an empty volume for it.
pub fn file_at(storages: &Storages, path: &str) -> Option<(String, Volume)> {
    let (parent, name) = path.rsplit_once('/')?;
    storages.0.iter().find_map(|(storage, held)| {
        let below = parent.strip_prefix(held.path.as_ref()?)?.strip_prefix('/')?;
        let (content, _) = FOLDERS.iter().find(|(_, folder)| *folder == below)?;
        let (content, format) = ((*content).to_owned(), format_of(content, name)?);
        Some((
            format!("{storage}:{content}/{name}"),
            Volume { content, format, ..Volume::default() },
        ))
    })
}
