//! Imports a disk from a file that the API's `import-from` does not take, such as an `iso`.

use ironbridge_core::prelude::*;

use crate::client::Lock;
use crate::guest::Guest;

impl Guest<'_> {
    /// Copies the image `file_id` to `storage` as an unused disk of this VM, and gives the new
    /// volume's id. A storage that cannot hold `format` uses its own.
    pub async fn import_disk(
        &self,
        call: &Call,
        file_id: &str,
        storage: &str,
        format: Option<&str>,
    ) -> Result<String> {
        if let Some(option) = [file_id, storage].iter().find(|word| word.starts_with('-')) {
            return Err(Error::new(format!("No storage has a name like {option:?}.")));
        }
        let shell = self.client.shell(call, &self.node).await?;
        let printed = shell.run(call, &["/usr/sbin/pvesm", "path", file_id]).await?;
        // A login script may have printed something first.
        let (id, image) = (self.id.to_string(), printed.lines().last().unwrap_or_default());
        let mut words = vec!["/usr/sbin/qm", "disk", "import", &id, image, storage];
        words.extend(format.into_iter().flat_map(|format| ["-format", format]));
        let _turn = self.client.turn(call, &Lock::Guest(self.id)).await?;
        let printed = shell.run(call, &words).await.map_err(Error::certain)?;
        imported_volume(&printed).map(str::to_owned).ok_or_else(|| {
            Error::new(format!("`qm disk import` did not say where it put {file_id}."))
        })
    }
}

fn imported_volume(printed: &str) -> Option<&str> {
    let line = printed.lines().rfind(|line| line.contains("uccessfully imported disk"))?;
    let quoted = line.split('\'').nth(1)?;
    // Older versions put the name of the option inside the quotes.
    if line.contains(" as '") { Some(quoted.split_once(':')?.1) } else { Some(quoted) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn both_wordings_name_the_volume() {
        for printed in [
            "transferred 1 GiB\nunused1: successfully imported disk 'lvm:vm-100-disk-0'\n",
            "Successfully imported disk as 'unused0:lvm:vm-100-disk-0'\n",
        ] {
            assert_eq!(super::imported_volume(printed), Some("lvm:vm-100-disk-0"));
        }
    }
}
