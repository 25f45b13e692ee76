//! Settings for the products that only the official provider serves. They are accepted, so that
//! one provider block or one Pulumi stack configuration suits both providers, and have no effect.

use ironbridge_core::prelude::*;
use schemars::Schema;
use serde_json::json;

#[derive(Deserialize, JsonSchema)]
#[schemars(transform = add_endpoints)]
#[expect(dead_code, reason = "no served type reads them")]
pub struct OtherProducts {
    /// Default region. No effect: every GKE On-Prem resource names its `location`.
    region: Option<String>,
    /// Default zone. No effect: no GKE On-Prem resource is zonal.
    zone: Option<String>,
    /// Labels for all resources. No effect: GKE On-Prem resources have annotations instead.
    default_labels: Option<std::collections::BTreeMap<String, String>>,
    /// Labels resources as made by Terraform. No effect: these resources have no labels.
    add_terraform_attribution_label: Option<bool>,
    /// When that label is added. No effect.
    terraform_attribution_label_addition_strategy: Option<String>,
    /// Labels resources as made by Pulumi. No effect: these resources have no labels.
    add_pulumi_attribution_label: Option<bool>,
    /// When that label is added. No effect.
    pulumi_attribution_label_addition_strategy: Option<String>,
    /// Partner to credit in the user agent. No effect: Ironbridge names no partner.
    google_partner_name: Option<String>,
    /// Credits no partner in the user agent, as is always so here.
    disable_google_partner_name: Option<bool>,
    /// Chooses global endpoints. No effect: GKE On-Prem has only one.
    prefer_global_endpoints: Option<bool>,
    /// Chooses regional endpoints. No effect: GKE On-Prem has none.
    prefer_regional_endpoints: Option<bool>,
    /// Merges writes to IAM policies and services. No effect: GKE On-Prem has no bulk write.
    batching: Option<Batching>,
}

#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "no served type reads them")]
struct Batching {
    /// Whether those writes are merged.
    enable_batching: Option<bool>,
    /// How long one waits for others to merge with.
    send_after: Option<String>,
}

fn add_endpoints(schema: &mut Schema) {
    let settings = &mut schema.ensure_object()["properties"];
    for product in PRODUCTS.split_whitespace() {
        settings[format!("{product}_custom_endpoint")] = json!({
            "type": "string",
            "description": "Address of an API that Ironbridge does not serve. No effect.",
        });
    }
}

const PRODUCTS: &str = "\
    access_approval access_context_manager active_directory alloydb apigee apihub apikeys \
    app_engine apphub artifact_registry assured_workloads backup_dr beyondcorp big_query biglake \
    biglake_iceberg bigquery_analytics_hub bigquery_connection bigquery_data_transfer \
    bigquery_datapolicy bigquery_datapolicyv2 bigquery_reservation bigtable billing \
    billing_budgets binary_authorization blockchain_node_engine certificate_manager ces \
    chronicle cloud_asset cloud_billing cloud_build cloud_functions cloud_identity cloud_ids \
    cloud_quotas cloud_resource_manager cloud_run cloud_run_v2 cloud_scheduler \
    cloud_security_compliance cloud_tasks cloudbuildv2 clouddeploy clouddomains cloudfunctions2 \
    colab composer compute contact_center_insights container container_analysis \
    container_attached container_aws container_azure core_billing data_catalog data_fusion \
    data_lineage data_loss_prevention data_pipeline database_migration_service dataflow dataform \
    dataplex dataproc dataproc_gdc dataproc_metastore datastream deployment_manager \
    developer_connect dialogflow dialogflow_cx discovery_engine dns document_ai \
    document_ai_warehouse edgecontainer edgenetwork essential_contacts eventarc filestore \
    firebase_app_check firebase_app_hosting firebase_data_connect firebase_remote_config \
    firebaserules firestore gemini gke_backup gke_hub gke_hub2 healthcare hypercomputecluster \
    iam iam2 iam3 iam_beta iam_credentials iam_workforce_pool iap identity_platform \
    integration_connectors integrations kms logging looker lustre managed_kafka memcache \
    memorystore migration_center ml_engine model_armor model_armor_global monitoring netapp \
    network_connectivity network_connectivityv1 network_management network_security \
    network_services notebooks observability oracle_database org_policy os_config os_config_v2 \
    os_login parallelstore parameter_manager parameter_manager_regional privateca \
    privileged_access_manager public_ca pubsub pubsub_lite recaptcha_enterprise redis \
    resource_manager resource_manager3 resource_manager_v3 secret_manager \
    secret_manager_regional secure_source_manager security_center security_center_management \
    security_center_v2 securityposture service_directory service_management service_networking \
    service_usage site_verification source_repo spanner sql storage storage_batch_operations \
    storage_control storage_insights storage_transfer tags tags_location transcoder \
    vector_search vertex_ai vmwareengine vpc_access workbench workflows workload_identity \
    workstations";
