use std::collections::BTreeSet;

use ironbridge_core::prelude::*;

use crate::client::{Api, Client, ECS, Listed, Listing, Params};
use crate::lookup::{self, Summary, check_regex};
use crate::object::{self, Deletion, Object};
use crate::tags::{Tag, Tags};

/// A group of HPC instances in one zone that share a fast RDMA network.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct HpcCluster {
    /// Zone of the cluster and of all its instances, such as `cn-beijing-a`.
    #[schemars(transform = replaces)]
    zone_id: String,
    /// Name to show.
    name: String,
    /// A note for people.
    description: Option<String>,
    /// Project that the cluster belongs to. A change moves it.
    #[schemars(transform = computed)]
    project_name: Option<String>,
    /// Labels for search and billing.
    #[serde(default)]
    tags: Tags,
}

impl Listed for HpcCluster {
    const LISTING: Listing = Listing {
        service: ECS,
        action: "DescribeHpcClusters",
        field: "HpcClusters",
        id: "HpcClusterId",
    };
}

#[async_trait]
impl Object for HpcCluster {
    const RESOURCE_TYPE: &str = "hpccluster";
    const NAME: &str = "Name";

    fn definition() -> Definition {
        object::definition("HPC cluster", "ecs_hpc_cluster", "ecs", "HpcCluster")
            .referred_to(&[Reference { attribute: "id", held_by: &["hpc_cluster_id"] }])
    }

    fn tags(&self) -> &Tags {
        &self.tags
    }

    fn project(&self) -> Option<&str> {
        self.project_name.as_deref()
    }

    async fn create(&self, api: Api<'_>) -> Result<String> {
        let params = Params::of("ZoneId", &self.zone_id)
            .with("Name", &self.name)
            .with_some("Description", self.description.as_ref())
            .with_some("ProjectName", self.project())
            .with_tags(&self.tags);
        Ok(object::create::<Self>(api, "CreateHpcCluster", params).await?.0)
    }

    async fn modify(&self, api: Api<'_>, id: &str, prior: &Self) -> Result<()> {
        let changes = Params::default()
            .with_some("HpcClusterName", Some(&self.name).filter(|&name| *name != prior.name))
            .with_change("Description", &prior.description, &self.description);
        object::modify::<Self>(api, "ModifyHpcClusterAttribute", id, changes).await
    }

    async fn delete(&self, api: Api<'_>, id: &str) -> Result<Deletion> {
        object::delete::<Self>(api, "DeleteHpcCluster", id).await
    }
}

/// Finds the region's HPC clusters that meet all the given conditions.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct HpcClusters {
    /// Only the clusters with these ids.
    #[serde(default)]
    ids: BTreeSet<String>,
    /// Only clusters in this zone.
    zone_id: Option<String>,
    /// Only clusters of this name.
    name: Option<String>,
    /// Only clusters in whose name this regular expression is found.
    #[schemars(transform = check(check_regex))]
    name_regex: Option<String>,
    /// Only clusters in this project.
    project_name: Option<String>,
    /// Only clusters with all these tags.
    #[serde(default)]
    tags: BTreeSet<Tag>,
    /// The clusters found.
    #[serde(default)]
    #[schemars(transform = output)]
    hpc_clusters: Vec<Found>,
    #[serde(flatten)]
    summary: Summary,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Found {
    /// Id of the cluster.
    id: String,
    /// The same as `id`.
    hpc_cluster_id: String,
    /// Its name.
    name: Option<String>,
    /// Its note for people.
    description: Option<String>,
    /// Its zone.
    zone_id: Option<String>,
    /// VPC of its instances. It is empty while there are none.
    vpc_id: Option<String>,
    /// Its project.
    project_name: Option<String>,
    /// Its tags, without those that the platform adds.
    #[serde(default)]
    tags: Tags,
    /// When it was created.
    created_at: Option<String>,
    /// When it last changed.
    updated_at: Option<String>,
}

#[async_trait]
impl DataSource for HpcClusters {
    type Client = Client;

    fn definition() -> Definition {
        lookup::definition("HPC clusters", "ecs_hpc_clusters", "HpcClusters")
    }

    async fn read(mut self, client: &Client, call: &Call) -> Result<Self> {
        let filter = HpcCluster::LISTING
            .by_ids(&self.ids)
            .with_some("ZoneId", self.zone_id.as_ref())
            .with_some("Name", self.name.as_ref())
            .with_some("ProjectName", self.project_name.as_ref())
            .with_tag_filters(&self.tags);
        let all = client.during(call).list::<HpcCluster>(filter).await?;
        let found = lookup::matching(all, "Name", self.name_regex.as_deref())?;
        self.hpc_clusters = self.summary.of(found, HpcCluster::LISTING.id)?;
        Ok(self)
    }

    fn id(&self) -> String {
        self.summary.id.clone()
    }
}
