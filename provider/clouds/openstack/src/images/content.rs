//! Where an image's data comes from, and how it gets into Glance.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use ironbridge_core::stream;
use md5::{Digest, Md5};

use super::IMAGES;
use crate::client::Api;
use crate::prelude::*;

const CACHE_IN_HOME: &str = ".terraform/image_cache";

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Source {
    /// File to upload. Only a change of the path replaces the image, not one of the file.
    #[schemars(transform = replaces, transform = not_read_back)]
    #[schemars(transform = conflicts_with(&["image_source_url", "image_source_username", "image_source_password"]))]
    local_file_path: Option<String>,
    /// URL to download the data from, by way of `image_cache_path`.
    #[schemars(transform = replaces, transform = not_read_back)]
    image_source_url: Option<String>,
    /// User for HTTP basic authentication at that URL.
    #[schemars(transform = local)]
    image_source_username: Option<String>,
    /// That user's password.
    #[schemars(transform = local)]
    image_source_password: Option<Secret>,
    /// Folder that keeps downloads, so that a URL is fetched once. The default is
    /// `.terraform/image_cache` in the home folder.
    #[schemars(transform = local)]
    image_cache_path: Option<String>,
    /// Unpacks a download that is in gzip, bzip2, xz or zstd format.
    #[schemars(transform = replaces, transform = not_read_back)]
    decompress: Option<bool>,
    /// Has Glance fetch the URL itself.
    #[schemars(transform = local)]
    #[schemars(transform = conflicts_with(&["local_file_path", "verify_checksum", "decompress"]))]
    web_download: Option<bool>,
    /// Whether Glance's checksum must be that of the data sent. The default is true.
    #[schemars(transform = local, transform = false_is_a_choice)]
    verify_checksum: Option<bool>,
}

/// Data that is ready to go to Glance.
pub enum Content<'a> {
    File { path: PathBuf, is_verified: bool },
    Url(&'a str),
}

impl Source {
    /// The default differs from one machine to the next, which is no change.
    pub fn plan(draft: &mut Draft) {
        if draft.config["image_cache_path"].is_null() {
            let prior = draft.prior["image_cache_path"].clone();
            let is_a_default = prior.as_str().is_none_or(|path| path.ends_with(CACHE_IN_HOME));
            let stays = !draft.prior.is_null() && is_a_default;
            draft.set("image_cache_path", if stays { prior } else { default_cache().into() });
        }
    }

    /// Checks the file, or downloads it.
    pub async fn prepare(&self, api: Api<'_>) -> Result<Content<'_>> {
        let path = match (&self.local_file_path, &self.image_source_url) {
            (Some(path), _) => {
                let opened = stream::file_body(Path::new(path), |_| {}).await;
                opened.map(|_| path.into()).map_err(|error| error.at("local_file_path"))?
            }
            (None, Some(url)) if self.web_download == Some(true) => return Ok(Content::Url(url)),
            (None, Some(url)) => {
                self.cached(api, url).await.map_err(|it| it.at("image_source_url"))?
            }
            (None, None) => {
                return Err(Error::new("The image has no data.")
                    .next_step("Set `local_file_path` or `image_source_url`."));
            }
        };
        Ok(Content::File { path, is_verified: self.verify_checksum != Some(false) })
    }

    /// The file has upstream's name, so that the two share their downloads.
    async fn cached(&self, api: Api<'_>, url: &str) -> Result<PathBuf> {
        let decompress = self.decompress == Some(true);
        let name = hex::encode(Md5::digest(format!("{url}{decompress}"))) + ".img";
        let file =
            Path::new(&self.image_cache_path.clone().unwrap_or_else(default_cache)).join(&name);
        let _turn = api.client.locks.take(api.call, &format!("the download {name}")).await?;
        if tokio::fs::metadata(&file).await.is_ok_and(|facts| facts.len() > 0) {
            return Ok(file);
        }
        let password = self.image_source_password.as_ref().map(Secret::expose);
        let request = |client: &reqwest::Client| match &self.image_source_username {
            Some(user) => client.get(url).basic_auth(user, password),
            None => client.get(url),
        };
        stream::download(api.client.downloads(), api.call, request, decompress, &file).await?;
        Ok(file)
    }
}

fn default_cache() -> String {
    format!("{}/{CACHE_IN_HOME}", std::env::home_dir().unwrap_or_default().display())
}

impl Content<'_> {
    /// Fills an empty image, and gives it once it is active.
    pub async fn send(&self, api: Api<'_>, id: &str) -> Result<Json> {
        let image_path = IMAGES.at(id)?;
        let path = match self {
            Self::File { path, .. } => path,
            Self::Url(url) => {
                let import = json!({ "method": { "name": "web-download", "uri": url } });
                api.post(&format!("{image_path}/import"), &import).await?;
                return active(api, id).await;
            }
        };
        let checksum = Checksum::default();
        let open = || async {
            let (body, length) = stream::file_body(path, checksum.restart()).await?;
            Ok((body, Some(length)))
        };
        api.upload(&format!("{image_path}/file"), open).await?;
        self.verified(active(api, id).await?, &checksum)
    }

    /// Takes up a create that failed or was interrupted.
    pub async fn finish(&self, api: Api<'_>, image: &Json) -> Result<Json> {
        let id = text(&image["id"]);
        if image["status"] == "queued" {
            return self.send(api, id).await;
        }
        let (image, checksum) = (active(api, id).await?, Checksum::default());
        if let Self::File { path, is_verified: true } = self {
            api.call.waiting_for("the checksum", checksum.read(path)).await??;
        }
        self.verified(image, &checksum)
    }

    fn verified(&self, image: Json, checksum: &Checksum) -> Result<Json> {
        match (self, checksum.hex()) {
            (Self::File { is_verified: true, .. }, sent) if image["checksum"] != sent => {
                let stored = &image["checksum"];
                Err(Error::new(format!(
                    "Glance has the checksum {stored}, but the data has \"{sent}\"."
                ))
                .at("verify_checksum")
                .next_step("If this cloud converts images, set `verify_checksum` to false."))
            }
            _ => Ok(image),
        }
    }
}

async fn active(api: Api<'_>, id: &str) -> Result<Json> {
    let is_active =
        |image: &Json| match (text(&image["status"]), text(&image["os_glance_failed_import"])) {
            ("active", _) => Ok(true),
            ("killed" | "deleted", _) => {
                Err(Error::new("Glance has thrown the data away.").beyond_repair())
            }
            (_, "") => Ok(false),
            _ => Err(Error::new("Glance could not fetch or store the data.")
                .at("image_source_url")
                .next_step("Check that the cloud can reach the URL, or leave out `web_download`.")),
        };
    api.wait_until(&IMAGES, id, "the image to be active", is_active).await
}

/// The MD5 of what has been read so far.
#[derive(Default)]
struct Checksum(Arc<Mutex<Md5>>);

impl Checksum {
    /// Starts again, and gives what to call with each piece.
    fn restart(&self) -> impl FnMut(&[u8]) + Send + Sync + 'static {
        let shared = self.0.clone();
        shared.lock().expect("hashing does not panic").reset();
        move |piece| shared.lock().expect("hashing does not panic").update(piece)
    }

    async fn read(&self, path: &Path) -> Result<()> {
        let (mut body, _) = stream::file_body(path, self.restart()).await?;
        while http_body_util::BodyExt::frame(&mut body)
            .await
            .transpose()
            .map_err(Error::new)?
            .is_some()
        {}
        Ok(())
    }

    fn hex(&self) -> String {
        hex::encode(self.0.lock().expect("hashing does not panic").clone().finalize())
    }
}
