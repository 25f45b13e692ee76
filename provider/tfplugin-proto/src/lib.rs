//! Wire types of Terraform's plugin protocol 6, generated from the files in `proto/`.

tonic::include_proto!("tfplugin6");

/// The service that starts and ends with the plugin process.
pub mod plugin {
    tonic::include_proto!("plugin");
}
