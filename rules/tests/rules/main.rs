//! The rules against a plain second implementation, and their text and byte forms.

mod agreement;
mod plain;
mod text;
