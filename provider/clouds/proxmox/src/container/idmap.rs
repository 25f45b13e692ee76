//! A container's `lxc.idmap` lines. The API shows them, but only an edit of the file sets them.

use ironbridge_core::prelude::*;

use crate::client::{Entry, Lock};
use crate::guest::Guest;

const KEY: &str = "lxc.idmap";

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct IdMap {
    /// Whether it maps users or groups.
    #[schemars(transform = one_of(&["uid", "gid"]))]
    r#type: String,
    /// First id of the range inside the container.
    container_id: u32,
    /// The id that it has on the node, which `/etc/subuid` or `/etc/subgid` must allow root.
    host_id: u32,
    /// How many ids the range has.
    #[schemars(range(min = 1))]
    size: u32,
}

impl IdMap {
    pub fn read(config: &Entry) -> Vec<Self> {
        let lines = config.get("lxc").and_then(|lines| lines.as_array()).into_iter().flatten();
        lines
            .filter(|line| line[0] == KEY)
            .filter_map(|line| Self::parse(line[1].as_str()?))
            .collect()
    }

    fn parse(text: &str) -> Option<Self> {
        let mut words = text.split_whitespace();
        let r#type = format!("{}id", words.next()?);
        let mut number = || words.next()?.parse().ok();
        Some(Self { r#type, container_id: number()?, host_id: number()?, size: number()? })
    }

    fn line(&self) -> String {
        let Self { r#type, container_id, host_id, size } = self;
        format!("{KEY}: {} {container_id} {host_id} {size}", r#type.trim_end_matches("id"))
    }

    /// Replaces the container's lines. They take effect at its next start.
    pub async fn write(maps: &[Self], guest: &Guest<'_>, call: &Call) -> Result<()> {
        let file = format!("/etc/pve/lxc/{}.conf", guest.id);
        let script = script(maps);
        let edit = || async {
            let shell = guest.client.shell(call, &guest.node).await?;
            let _turn = guest.client.turn(call, &Lock::Guest(guest.id)).await?;
            shell.run(call, &["/usr/bin/sed", "-i", &script, &file]).await
        };
        call.retry(Effect::Repeatable, edit).await.map(drop).map_err(|error| error.at("idmap"))
    }
}

/// One edit, so that the container is never left without its lines. The end of the file may belong
/// to a snapshot or to pending changes, so the lines go before `rootfs`, in the first section.
fn script(maps: &[IdMap]) -> String {
    let added = String::from_iter(maps.iter().map(|map| map.line() + r"\n"));
    format!(r"1,/^\[/{{/^lxc\.idmap:/d;s/^rootfs:/{added}&/}}")
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn sed_changes_the_container_and_not_its_snapshots() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let snapshot = "\n[before]\nrootfs: a:b\nlxc.idmap: u 0 1 1\n";
        std::fs::write(&file, format!("#notes\nrootfs: a:b\nlxc.idmap: u 0 1 1\n{snapshot}"))
            .unwrap();
        let maps = ["u 0 100000 65536", "g 0 100000 65536"].map(|it| IdMap::parse(it).unwrap());
        let mut sed = std::process::Command::new("sed");
        let edited = sed.arg(script(&maps)).arg(file.path()).output().unwrap().stdout;
        let lines = "lxc.idmap: u 0 100000 65536\nlxc.idmap: g 0 100000 65536\n";
        assert_eq!(
            String::from_utf8_lossy(&edited),
            format!("#notes\n{lines}rootfs: a:b\n{snapshot}")
        );
    }
}
