//! The messages of the arena's protocol: a request for a move over HTTP, and its reply.

use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Value, json};

/// What an engine is asked. Fields that it does not know are ignored.
#[derive(Debug, Deserialize, Serialize)]
pub struct Request {
    /// The game from the standard start, in modern notation.
    pub moves: Vec<String>,
    /// The time that is suggested for this move.
    #[serde(serialize_with = "whole_if_any")]
    pub budget_ms: Option<f64>,
    /// All is 0 in a game that has none.
    pub clock: Option<Clocks>,
}

/// As the side to move sees them. The arena's may have fractions.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Clocks {
    /// What is left to it.
    #[serde(serialize_with = "whole")]
    pub my_ms: f64,
    /// What is left to its opponent.
    #[serde(serialize_with = "whole")]
    pub opp_ms: f64,
    /// What each move adds.
    #[serde(serialize_with = "whole")]
    pub inc_ms: f64,
}

/// An engine may read these as integers.
fn whole<S: Serializer>(&ms: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_u64(ms as u64)
}

fn whole_if_any<S: Serializer>(ms: &Option<f64>, serializer: S) -> Result<S::Ok, S::Error> {
    ms.map(|ms| ms as u64).serialize(serializer)
}

impl Request {
    /// From the body of a `POST`.
    pub fn parse(body: &[u8]) -> Result<Request, String> {
        serde_json::from_str(&crate::decode(body))
            .map_err(|why| format!("the request is not the arena's: {why}"))
    }

    /// That body.
    pub fn to_json(&self) -> String {
        json!(self).to_string()
    }
}

/// An engine's move.
#[derive(Debug, PartialEq)]
pub struct Reply {
    /// As it is written.
    pub mv: String,
    /// That the engine wins, from 0 to 1.
    pub chance: Option<f64>,
    /// Those that it has searched.
    pub nodes: Option<u64>,
}

impl Reply {
    /// The error says what the engine has done instead.
    pub fn parse(body: &[u8]) -> Result<Reply, String> {
        let reply: Value =
            crate::decode(body).parse().map_err(|why| format!("its reply is no JSON: {why}"))?;
        if reply["ok"] != true {
            let why = reply["error"].as_str().or(reply["err"].as_str());
            return Err(format!(
                "it gave no move: {}",
                why.unwrap_or("its reply lacks \"ok\": true")
            ));
        }
        Ok(Reply {
            mv: reply["move"].as_str().ok_or("its reply has no \"move\"")?.to_owned(),
            chance: reply["ev"].as_f64().filter(|chance| (0.0..=1.0).contains(chance)),
            nodes: reply["nodes"].as_u64(),
        })
    }

    /// The body for a reply, or for the reason that there is none.
    pub fn to_json(reply: Result<Reply, String>) -> String {
        let body = match reply {
            Ok(Reply { mv, chance, nodes }) => {
                json!({ "ok": true, "move": mv, "ev": chance, "nodes": nodes })
            }
            Err(why) => json!({ "ok": false, "error": why }),
        };
        body.to_string()
    }
}
