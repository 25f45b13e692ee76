use ironbridge_core::prelude::*;

use super::key_file::KeyFile;
use crate::client::{Api, ECS, Listed, Listing, Params, text};
use crate::object::{self, Deletion, Object};
use crate::tags::Tags;

/// An SSH key for logging in to instances: your own public key, or a pair that the cloud makes.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct KeyPair {
    /// Name by which instances refer to it. It is unique in the region.
    #[schemars(transform = identity, length(min = 2, max = 64))]
    key_pair_name: String,
    /// Your public key, as a line of `authorized_keys`. Without it the cloud makes a pair.
    #[schemars(transform = replaces, transform = stored_as(|key| key.trim().to_owned()))]
    public_key: Option<String>,
    /// Where to save the private key of a pair that the cloud makes. It can be had only once. A
    /// file that is already there is kept as `NAME.1.old`.
    #[schemars(transform = replaces, transform = not_read_back)]
    key_file: Option<String>,
    /// A note for people.
    description: Option<String>,
    /// Project that the key belongs to. A change moves it.
    #[schemars(transform = computed)]
    project_name: Option<String>,
    /// Labels for search and billing.
    #[serde(default)]
    tags: Tags,
    /// The same as `id`.
    #[schemars(transform = output)]
    key_pair_id: Option<String>,
    /// Fingerprint of the public key.
    #[schemars(transform = output)]
    finger_print: Option<String>,
}

impl Listed for KeyPair {
    const LISTING: Listing =
        Listing { service: ECS, action: "DescribeKeyPairs", field: "KeyPairs", id: "KeyPairId" };
}

#[async_trait]
impl Object for KeyPair {
    const RESOURCE_TYPE: &str = "keypair";
    const NAME: &str = "KeyPairName";

    fn definition() -> Definition {
        object::definition("key pair", "ecs_key_pair", "ecs", "KeyPair")
            .referred_to(&[Reference { attribute: "key_pair_name", held_by: &["key_pair_name"] }])
    }

    fn plan(draft: &mut Draft) {
        let is_unset = |name: &str| draft.config[name].is_zero();
        if draft.prior.is_null() && is_unset("public_key") && is_unset("key_file") {
            draft.warnings.warn(
                "key_file".into(),
                "Nobody will be able to log in with this key pair",
                "The cloud hands out the private key once, and nothing says where to save it. \
                 Set key_file, or give your own public_key.",
            );
        }
    }

    fn tags(&self) -> &Tags {
        &self.tags
    }

    fn project(&self) -> Option<&str> {
        self.project_name.as_deref()
    }

    async fn create(&self, api: Api<'_>) -> Result<String> {
        let params = Params::of("KeyPairName", &self.key_pair_name)
            .with_some("Description", self.description.as_ref())
            .with_some("ProjectName", self.project())
            .with_tags(&self.tags);
        if let Some(public_key) = &self.public_key {
            let params = params.with("PublicKey", public_key.trim());
            return Ok(object::create::<Self>(api, "ImportKeyPair", params).await?.0);
        }
        let file = self.key_file.as_deref().map(KeyFile::prepare).transpose()?;
        let (id, made) = object::create::<Self>(api, "CreateKeyPair", params).await?;
        let saved = file.map_or(Ok(()), |file| match text(&made["PrivateKey"]) {
            "" => Err(Error::new("CreateKeyPair gave no private key.")),
            private_key => file.save(private_key),
        });
        if let Err(error) = saved {
            // Without its private half the pair is of no use, and would block the name.
            match self.delete(api.client.during(&api.call.for_recovery()), &id).await {
                Ok(_) => api.call.nothing_was_created(),
                Err(_) => api.call.remember(KEY_IS_LOST, Some(String::new())),
            }
            return Err(error);
        }
        Ok(id)
    }

    async fn modify(&self, api: Api<'_>, id: &str, prior: &Self) -> Result<()> {
        if api.call.recall(KEY_IS_LOST).is_some() {
            return Err(Error::new("Its private key was never saved.").next_step("Replace it."));
        }
        let changes =
            Params::default().with_change("Description", &prior.description, &self.description);
        object::modify::<Self>(api, "ModifyKeyPairAttribute", id, changes).await
    }

    /// The API deletes by name, which by now may belong to somebody else's pair.
    async fn delete(&self, api: Api<'_>, id: &str) -> Result<Deletion> {
        let Some(pair) = api.find::<Self>(id).await? else { return Ok(Deletion::NothingToWaitFor) };
        let params = Params::default().with_list("KeyPairNames", [text(&pair["KeyPairName"])]);
        api.write(ECS, "DeleteKeyPairs", params.with_token()).await?;
        Ok(Deletion::Started)
    }
}

const KEY_IS_LOST: &str = "private key is lost";
