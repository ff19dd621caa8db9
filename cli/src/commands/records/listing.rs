//! A JSON document whose list of games is made as it is printed, as it may be far larger than its file.

use qfarm_text::records::{Games, Record};
use serde::ser::{Serialize, SerializeMap, SerializeSeq, Serializer};
use serde_json::Value;

pub(super) struct Listing<'a> {
    /// An object, whose fields come first.
    pub(super) head: Value,
    pub(super) games: &'a Games,
    pub(super) describe: &'a dyn Fn(Record) -> Value,
}

struct List<'a>(&'a Listing<'a>);

impl Serialize for Listing<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_map(None)?;
        for (name, value) in self.head.as_object().into_iter().flatten() {
            fields.serialize_entry(name, value)?;
        }
        fields.serialize_entry("games", &List(self))?;
        fields.end()
    }
}

impl Serialize for List<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let List(Listing { games, describe, .. }) = self;
        let mut list = serializer.serialize_seq(None)?;
        games.try_for_each(|record| list.serialize_element(&describe(record)))?;
        list.end()
    }
}
