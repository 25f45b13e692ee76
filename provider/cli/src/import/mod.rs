//! `ironbridge import`: writes code for what already runs in a cloud.

mod hcl;
mod labels;
mod output;
mod provider_file;
mod references;
mod survey;
mod terraform;

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::Args;
use ironbridge_core::{Cloud, Description, Found, NameFilter, Provider, ResourceType, Value};
use serde_json::json;

use self::labels::Labels;
use self::output::File;
use self::survey::Survey;
use crate::module::Module;
use crate::{commands, sandbox};

const PULUMI_FILE: &str = "import.json";

#[derive(Args)]
#[command(after_help = "The endpoint and the credentials come from the provider's usual \
    environment variables. In a pattern, * is any text and ? any character.")]
pub struct Arguments {
    #[arg(value_parser = commands::cloud_parser())]
    cloud: &'static Cloud,
    /// Write the file that `pulumi import --file` takes, in place of HCL
    #[arg(long)]
    pulumi: bool,
    /// The folder to write into
    #[arg(long, value_name = "DIR", default_value = ".")]
    out: PathBuf,
    /// Only the types whose Terraform name or Pulumi token matches; may be repeated
    #[arg(long = "type", value_name = "PATTERN", value_delimiter = ',')]
    types: Vec<String>,
    /// Only the objects whose name or import id matches; may be repeated
    #[arg(long = "name", value_name = "PATTERN")]
    names: Vec<String>,
}

/// One object that code will be written for.
pub struct Object {
    resource: &'static ResourceType,
    found: Found,
    state: Value,
    description: Description,
}

pub async fn run(arguments: Arguments) -> Result<()> {
    let Arguments { cloud, pulumi, out, types, names } = arguments;
    let types = chosen_types(cloud, &types)?;
    ensure!(out.is_dir() || !out.exists(), "{} is not a folder", out.display());
    let module =
        if out.is_dir() && !pulumi { Module::read(&out, true)? } else { Module::default() };

    let provider = Provider::new(cloud, sandbox::surrounding_realm()?);
    let problems = provider.configure(&cloud.settings().build(|setting| setting.absent()));
    ensure!(!problems.has_errors(), "{}", problems.to_string().trim_end());
    let survey = Survey::take(&provider, &types, &NameFilter::new(names)).await?;
    survey.report_skipped();
    if survey.objects.is_empty() {
        ensure!(survey.has_listed_any, "none of these types could be listed; nothing was written");
        eprintln!("Found nothing to import, so no file was written.");
        return Ok(());
    }

    let (files, advice) = match pulumi {
        true => for_pulumi(&survey.objects),
        false => terraform::files(cloud, &module, &survey.objects),
    };
    output::write_new(&out, &files)?;
    let [objects, count] = [counted(survey.objects.len(), "object"), counted(files.len(), "file")];
    println!("Wrote {objects} to {count} in {}:", out.display());
    files.iter().for_each(|file| println!("  {}", file.name));
    println!("{advice}");
    Ok(())
}

/// The importable types that the patterns name, each once and under its current name.
fn chosen_types(cloud: &'static Cloud, patterns: &[String]) -> Result<Vec<&'static ResourceType>> {
    let importable = || cloud.resources.iter().filter(|each| each.is_importable());
    let mut current: Vec<_> = importable().filter(|it| it.name.renamed_to.is_none()).collect();
    current.sort_by_key(|each| &each.name.terraform);
    let is_chosen = |resource: &ResourceType, filter: &NameFilter| {
        let names = resource.definition.names.iter();
        names.flat_map(|it| it.pulumi.iter().chain([&it.terraform])).any(|it| filter.admits(it))
    };
    for pattern in patterns {
        if !current.iter().any(|resource| is_chosen(resource, &NameFilter::new([pattern]))) {
            let names: Vec<_> = current.iter().map(|each| each.name.terraform.as_str()).collect();
            bail!(
                "--type {pattern:?} matches no {} type that can be imported. Those are:\n  {}",
                cloud.name,
                names.join("\n  ")
            );
        }
    }
    let filter = NameFilter::new(patterns);
    current.retain(|resource| is_chosen(resource, &filter));
    Ok(current)
}

/// Pulumi generates the program itself, from the inputs that the provider gives it on import.
fn for_pulumi(objects: &[Object]) -> (Vec<File>, String) {
    // A program has one namespace for all types, and `pulumi` is a name in it already.
    let mut labels = Labels::besides(["pulumi".to_owned()]);
    let entries = objects.iter().map(|Object { resource, found, .. }| {
        let name = labels.claim_among_types(found, resource.definition.noun);
        json!({ "type": resource.name.pulumi[0], "name": name, "id": found.import_id })
    });
    let text = format!("{:#}\n", json!({ "resources": Vec::from_iter(entries) }));
    let advice = format!("Next, in a Pulumi project: pulumi import --file {PULUMI_FILE}");
    (vec![File { name: PULUMI_FILE.to_owned(), text }], advice)
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
