//! The `.proto` files, as a coordinator's reflection serves them.

use std::collections::BTreeSet;

use prost::Message;
use tonic::transport::{Channel, Endpoint};
use tonic_reflection::pb::v1::ServerReflectionRequest;
use tonic_reflection::pb::v1::server_reflection_client::ServerReflectionClient;
use tonic_reflection::pb::v1::server_reflection_request::MessageRequest;
use tonic_reflection::pb::v1::server_reflection_response::MessageResponse;

use super::facts::{Facts, assert_kept};

#[test]
fn every_message_and_service_is_kept() {
    assert_kept(["grpc.tsv"], |program| {
        let coordinator = program.coordinator();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        [runtime.block_on(observe(&coordinator.url))]
    });
}

async fn observe(url: &str) -> Facts {
    let channel = Endpoint::from_shared(url.to_owned()).unwrap().connect().await.unwrap();
    let listed = ask(&channel, MessageRequest::ListServices(String::new())).await;
    let MessageResponse::ListServicesResponse(listed) = listed else { panic!("{listed:?}") };
    let mut facts = Facts::default();
    let mut wanted = Vec::new();
    for service in listed.service {
        facts.note(&service.name, ["served".into()]);
        if service.name.starts_with("qfarm.") {
            wanted.push(MessageRequest::FileContainingSymbol(service.name));
        }
    }
    let mut imported = BTreeSet::new();
    while let Some(request) = wanted.pop() {
        let reply = ask(&channel, request).await;
        let MessageResponse::FileDescriptorResponse(reply) = reply else { panic!("{reply:?}") };
        for bytes in reply.file_descriptor_proto {
            let file = File::decode(&bytes[..]).unwrap();
            file.note(&mut facts);
            let new = file.imports.into_iter().filter(|name| imported.insert(name.clone()));
            wanted.extend(new.map(MessageRequest::FileByFilename));
        }
    }
    facts
}

async fn ask(channel: &Channel, request: MessageRequest) -> MessageResponse {
    let request = ServerReflectionRequest { host: String::new(), message_request: Some(request) };
    let mut client = ServerReflectionClient::new(channel.clone());
    let replies = client.server_reflection_info(tokio_stream::once(request)).await.unwrap();
    replies.into_inner().message().await.unwrap().unwrap().message_response.unwrap()
}

// The parts of protobuf's own `descriptor.proto` that are compared.

#[derive(Message)]
struct File {
    #[prost(string, tag = "2")]
    package: String,
    #[prost(string, repeated, tag = "3")]
    imports: Vec<String>,
    #[prost(message, repeated, tag = "4")]
    messages: Vec<MessageType>,
    #[prost(message, repeated, tag = "5")]
    enums: Vec<Enum>,
    #[prost(message, repeated, tag = "6")]
    services: Vec<Service>,
}

#[derive(Message)]
struct MessageType {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(message, repeated, tag = "2")]
    fields: Vec<Field>,
    #[prost(message, repeated, tag = "3")]
    messages: Vec<MessageType>,
    #[prost(message, repeated, tag = "4")]
    enums: Vec<Enum>,
    #[prost(message, repeated, tag = "8")]
    oneofs: Vec<Oneof>,
}

#[derive(Message)]
struct Field {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(int32, tag = "3")]
    number: i32,
    #[prost(int32, tag = "4")]
    label: i32,
    #[prost(uint32, tag = "5")]
    type_number: u32,
    #[prost(string, tag = "6")]
    type_name: String,
    #[prost(uint32, optional, tag = "9")]
    oneof: Option<u32>,
    #[prost(bool, tag = "17")]
    is_optional: bool,
}

#[derive(Message)]
struct Oneof {
    #[prost(string, tag = "1")]
    name: String,
}

#[derive(Message)]
struct Enum {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(message, repeated, tag = "2")]
    values: Vec<EnumValue>,
}

#[derive(Message)]
struct EnumValue {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(int32, tag = "2")]
    number: i32,
}

#[derive(Message)]
struct Service {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(message, repeated, tag = "2")]
    methods: Vec<Method>,
}

#[derive(Message)]
struct Method {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(string, tag = "2")]
    request: String,
    #[prost(string, tag = "3")]
    reply: String,
    #[prost(bool, tag = "5")]
    streams_requests: bool,
    #[prost(bool, tag = "6")]
    streams_replies: bool,
}

const LABEL_REPEATED: i32 = 3;
/// By their numbers, from 1.
const TYPES: &str = "double float int64 uint64 int32 fixed64 fixed32 bool string group message \
                     bytes uint32 enum sfixed32 sfixed64 sint32 sint64";

impl File {
    fn note(&self, facts: &mut Facts) {
        self.messages.iter().for_each(|message| message.note(&self.package, facts));
        self.enums.iter().for_each(|listing| listing.note(&self.package, facts));
        let side = |name: &str, streams| format!("{}{name}", if streams { "stream " } else { "" });
        for service in &self.services {
            for method in &service.methods {
                let request = side(&method.request, method.streams_requests);
                let reply = side(&method.reply, method.streams_replies);
                let name = format!("{}.{}/{}", self.package, service.name, method.name);
                facts.note(&name, [format!("({request}) returns ({reply})")]);
            }
        }
    }
}

impl MessageType {
    fn note(&self, scope: &str, facts: &mut Facts) {
        let name = format!("{scope}.{}", self.name);
        facts.note(&name, ["message".into()]);
        for field in &self.fields {
            let label = match field.oneof {
                Some(_) if field.is_optional => "optional ".into(),
                Some(oneof) => format!("oneof {}: ", self.oneofs[oneof as usize].name),
                None if field.label == LABEL_REPEATED => "repeated ".into(),
                None => String::new(),
            };
            let type_name = match field.type_name.as_str() {
                "" => TYPES.split(' ').nth(field.type_number as usize - 1).unwrap(),
                named => named,
            };
            let declaration = format!("{label}{type_name} = {}", field.number);
            facts.note(&format!("{name}.{}", field.name), [declaration]);
        }
        self.messages.iter().for_each(|message| message.note(&name, facts));
        self.enums.iter().for_each(|listing| listing.note(&name, facts));
    }
}

impl Enum {
    fn note(&self, scope: &str, facts: &mut Facts) {
        let name = format!("{scope}.{}", self.name);
        facts.note(&name, ["enum".into()]);
        for value in &self.values {
            facts.note(&format!("{name}.{}", value.name), [format!("= {}", value.number)]);
        }
    }
}
