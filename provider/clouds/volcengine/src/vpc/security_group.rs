use ironbridge_core::prelude::*;
use serde_json::Value as Json;

use super::AVAILABLE;
use crate::client::{Api, Listed, Listing, Params, VPC};
use crate::object::{self, Deletion, Object};
use crate::tags::Tags;

/// A firewall for network interfaces in one VPC. Its rules are resources of their own.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct SecurityGroup {
    /// VPC in which it can be used.
    #[schemars(transform = replaces)]
    vpc_id: String,
    /// Name to show. The cloud uses the id if there is none.
    #[schemars(transform = computed)]
    security_group_name: Option<String>,
    /// A note for people.
    description: Option<String>,
    /// `cidr_only` makes a group that holds any number of addresses, but whose rules cannot name
    /// other groups.
    #[schemars(transform = computed, transform = replaces)]
    r#type: Option<String>,
    /// Project that the group belongs to. A change moves it.
    #[schemars(transform = computed)]
    project_name: Option<String>,
    /// Labels for search and billing.
    #[serde(default)]
    tags: Tags,
    /// `Available` once it can be used.
    #[schemars(transform = output)]
    status: Option<String>,
    /// When it was created.
    #[schemars(transform = output)]
    creation_time: Option<String>,
}

impl Listed for SecurityGroup {
    const LISTING: Listing = Listing {
        service: VPC,
        action: "DescribeSecurityGroups",
        field: "SecurityGroups",
        id: "SecurityGroupId",
    };
}

#[async_trait]
impl Object for SecurityGroup {
    const RESOURCE_TYPE: &str = "securitygroup";
    const NAME: &str = "SecurityGroupName";
    const AT_REST: &[&str] = AVAILABLE;

    fn definition() -> Definition {
        object::definition("security group", "security_group", "vpc", "SecurityGroup").referred_to(
            &[Reference {
                attribute: "id",
                held_by: &["security_group_id", "security_group_ids", "source_group_id"],
            }],
        )
    }

    fn why_not_imported(described: &Json) -> Option<&'static str> {
        match is_service_managed(described) {
            true => Some("another of Volcengine's services manages it"),
            false => (described["Type"] == "default").then_some("its VPC owns it"),
        }
    }

    fn tags(&self) -> &Tags {
        &self.tags
    }

    fn project(&self) -> Option<&str> {
        self.project_name.as_deref()
    }

    fn changes_vpc(&self) -> Option<&str> {
        Some(&self.vpc_id)
    }

    async fn create(&self, api: Api<'_>) -> Result<String> {
        let params = Params::of("VpcId", &self.vpc_id)
            .with("ServiceManaged", false)
            .with_some("SecurityGroupName", self.security_group_name.as_ref())
            .with_some("Description", self.description.as_ref())
            .with_some("Type", self.r#type.as_ref())
            .with_some("ProjectName", self.project())
            .with_tags(&self.tags);
        Ok(object::create::<Self>(api, "CreateSecurityGroup", params).await?.0)
    }

    async fn modify(&self, api: Api<'_>, id: &str, prior: &Self) -> Result<()> {
        let changes = Params::default()
            .with_change("SecurityGroupName", &prior.security_group_name, &self.security_group_name)
            .with_change("Description", &prior.description, &self.description);
        object::modify::<Self>(api, "ModifySecurityGroupAttributes", id, changes).await
    }

    async fn delete(&self, api: Api<'_>, id: &str) -> Result<Deletion> {
        object::delete::<Self>(api, "DeleteSecurityGroup", id).await
    }
}

/// Such a group, with its rules, belongs to a load balancer, a gateway or the like.
pub fn is_service_managed(described: &Json) -> bool {
    described["ServiceManaged"] == true
}
