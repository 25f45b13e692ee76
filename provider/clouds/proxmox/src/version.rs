use ironbridge_core::prelude::*;
use tokio::sync::OnceCell;

use crate::client::{Client, Entry, Form};
use crate::names::short_and_long;

/// The version of Proxmox VE on the node that serves the endpoint.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Version {
    /// Major and minor version, such as `9.1`.
    #[schemars(transform = output)]
    release: Option<String>,
    /// Full version of the pve-manager package, such as `9.1.4`.
    #[schemars(transform = output)]
    version: Option<String>,
    /// The commit that the package was built from.
    #[schemars(transform = output)]
    repository_id: Option<String>,
}

#[async_trait]
impl DataSource for Version {
    type Client = Client;

    fn definition() -> Definition {
        short_and_long("Proxmox version", "version", "getVersion")
    }

    async fn read(self, client: &Client, call: &Call) -> Result<Self> {
        let entry: Entry = client.get(call, "version", &Form::default()).await?;
        Ok(Self {
            release: entry.text("release"),
            version: entry.text("version"),
            repository_id: entry.text("repoid"),
        })
    }

    fn id(&self) -> String {
        "version".to_owned()
    }
}

impl Client {
    /// The major and minor version of the node that serves the endpoint. It is requested once.
    pub async fn get_release(&self, call: &Call) -> Result<[u32; 2]> {
        let request = || async {
            let version: Entry = self.get(call, "version", &Form::default()).await?;
            let release = version.required("release")?;
            let mut numbers = release.split('.').map_while(|part| part.parse().ok());
            Ok([numbers.next(), numbers.next()].map(Option::unwrap_or_default))
        };
        self.kept.of::<Version, OnceCell<[u32; 2]>>().get_or_try_init(request).await.copied()
    }
}
