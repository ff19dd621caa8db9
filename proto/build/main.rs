//! Compiles the `.proto` files without `protoc`. All else that is generated follows from them.

mod json;
mod toy;

use std::error::Error;
use std::fmt::Write;
use std::path::PathBuf;

use heck::{ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};
use prost::Message;
use prost_types::{DescriptorProto, FieldDescriptorProto, FileDescriptorSet};

const PACKAGE: &str = ".qfarm.v1.";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo:rerun-if-changed=proto");
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    let sources = if cfg!(feature = "toy") { toy::sources(&out)? } else { "proto".into() };
    let services = ["jobs", "work", "store"].map(|name| format!("qfarm/v1/{name}.proto"));
    let descriptors = protox::compile(services, [sources])?;

    std::fs::write(out.join("descriptors.bin"), descriptors.encode_to_vec())?;
    std::fs::write(out.join("arms.rs"), arms(&descriptors)?)?;
    std::fs::write(out.join("enums.rs"), enums(&descriptors)?)?;
    let builder = json::derive(tonic_prost_build::configure(), &descriptors)?;
    Ok(builder.compile_fds(descriptors)?)
}

fn messages(descriptors: &FileDescriptorSet) -> impl Iterator<Item = &DescriptorProto> {
    descriptors.file.iter().flat_map(|file| &file.message_type)
}

/// Whether `message` is nothing but a `oneof kind`.
fn is_sum(message: &DescriptorProto) -> bool {
    matches!(&message.oneof_decl[..], [only] if only.name() == "kind")
        && message.field.iter().all(|field| field.oneof_index.is_some())
}

/// The name of a field's message or enum, unless it is a scalar.
fn type_of(field: &FieldDescriptorProto) -> Option<&str> {
    field.type_name().strip_prefix(PACKAGE)
}

/// A call of `arm!` for each message that a sum can hold.
fn arms(descriptors: &FileDescriptorSet) -> Result<String, std::fmt::Error> {
    let mut code = String::new();
    for sum in messages(descriptors).filter(|message| is_sum(message)) {
        let module = sum.name().to_snake_case();
        for field in &sum.field {
            let Some(message) = type_of(field) else { continue };
            let variant = field.name().to_upper_camel_case();
            writeln!(code, "arm!({}, {module}::Kind::{variant}, {message});", sum.name())?;
        }
    }
    Ok(code)
}

/// A call of `short_names!` for each enum.
fn enums(descriptors: &FileDescriptorSet) -> Result<String, std::fmt::Error> {
    let mut code = String::new();
    for name in descriptors.file.iter().flat_map(|file| &file.enum_type).map(|found| found.name()) {
        writeln!(code, r#"short_names!({name}, "{}_");"#, name.to_shouty_snake_case())?;
    }
    Ok(code)
}
