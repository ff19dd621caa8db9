//! The parts of a JSON value one at a time, each left as text, so that no tree of it is ever built.

use std::fmt;

use serde::Deserializer;
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

/// Is given the name of a field, which is empty for an item of a list, and its value.
type Take<'a, 'j> = &'a mut dyn FnMut(&str, &'j RawValue) -> Result<(), String>;

struct Walk<'a, 'j> {
    take: Take<'a, 'j>,
    /// Why `take` broke the walk off.
    refusal: &'a mut Option<String>,
}

impl<'j> Walk<'_, 'j> {
    fn give<E: Error>(&mut self, name: &str, value: &'j RawValue) -> Result<(), E> {
        *self.refusal = (self.take)(name, value).err();
        self.refusal.as_ref().map_or(Ok(()), |why| Err(E::custom(why)))
    }
}

impl<'j> Visitor<'j> for Walk<'_, 'j> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a list or an object")
    }

    fn visit_seq<A: SeqAccess<'j>>(mut self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element()? {
            self.give("", item)?;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'j>>(mut self, mut fields: A) -> Result<(), A::Error> {
        while let Some((name, value)) = fields.next_entry::<String, _>()? {
            self.give(&name, value)?;
        }
        Ok(())
    }
}

pub(in crate::records) fn for_each_field<'j>(
    object: &'j RawValue,
    mut take: impl FnMut(&str, &'j RawValue) -> Result<(), String>,
) -> Result<(), String> {
    let mut refusal = None;
    let walk = Walk { take: &mut take, refusal: &mut refusal };
    let walked = serde_json::Deserializer::from_str(object.get()).deserialize_any(walk);
    walked.map_err(|why| refusal.unwrap_or_else(|| why.to_string()))
}

pub(super) fn for_each_item<'j>(
    list: &'j RawValue,
    mut take: impl FnMut(&'j RawValue) -> Result<(), String>,
) -> Result<(), String> {
    for_each_field(list, |_, item| take(item))
}

/// What a value is.
pub(super) enum Shape {
    Text(String),
    List,
    Object,
    Number,
    /// `null`, `true` or `false`.
    Other,
}

pub(super) fn shape_of(value: &RawValue) -> Shape {
    match value.get().as_bytes() {
        [b'"', ..] => serde_json::from_str(value.get()).map_or(Shape::Other, Shape::Text),
        [b'[', ..] => Shape::List,
        [b'{', ..] => Shape::Object,
        [b'-' | b'0'..=b'9', ..] => Shape::Number,
        _ => Shape::Other,
    }
}

/// A string's text, or a number's.
pub(super) fn text_of(value: &RawValue) -> Option<String> {
    match shape_of(value) {
        Shape::Text(text) => Some(text),
        Shape::Number => Some(value.get().to_owned()),
        Shape::List | Shape::Object | Shape::Other => None,
    }
}
