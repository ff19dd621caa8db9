//! The least of an HTTP client, for the dashboard, the board and the metrics.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::Value;

use crate::harness::Process;

pub(crate) const AS_JSON: &str = "Content-Type: application/json\r\n";

pub(crate) struct Http {
    address: String,
}

pub(crate) struct Reply {
    pub(crate) status: u32,
    pub(crate) media_type: String,
    pub(crate) body: String,
}

impl Http {
    /// The address that `process` logs after `mark`.
    pub(crate) fn of(process: &Process, mark: &str) -> Http {
        Http::at(&process.log_after(&format!("{mark} at ")))
    }

    pub(crate) fn at(url: &str) -> Http {
        Http { address: url.split('/').nth(2).unwrap().replace("0.0.0.0", "127.0.0.1") }
    }

    /// Sends a request, and leaves its reply to be read.
    pub(crate) fn send(&self, line: &str, headers: &str, body: &[u8]) -> TcpStream {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        write!(stream, "{line} HTTP/1.0\r\nContent-Length: {}\r\n{headers}\r\n", body.len())
            .unwrap();
        stream.write_all(body).unwrap();
        stream
    }

    pub(crate) fn post(&self, path: &str, headers: &str, body: &Value) -> Reply {
        let headers = format!("{AS_JSON}{headers}");
        Http::reply(self.send(&format!("POST {path}"), &headers, body.to_string().as_bytes()))
    }

    pub(crate) fn request(&self, line: &str, headers: &str) -> Reply {
        Http::reply(self.send(line, headers, b""))
    }

    pub(crate) fn reply(mut stream: TcpStream) -> Reply {
        let mut reply = String::new();
        stream.read_to_string(&mut reply).unwrap();
        let (head, body) = reply.split_once("\r\n\r\n").unwrap();
        let content_type = head.lines().find_map(|line| line.strip_prefix("content-type: "));
        Reply {
            status: head.split(' ').nth(1).unwrap().parse().unwrap(),
            media_type: content_type.map_or("none", |text| text.split(';').next().unwrap()).into(),
            body: body.to_owned(),
        }
    }

    pub(crate) fn get(&self, path: &str) -> Reply {
        self.request(&format!("GET {path}"), "")
    }

    #[track_caller]
    pub(crate) fn json(&self, path: &str) -> Value {
        let Reply { status, body, .. } = self.get(path);
        assert_eq!(status, 200, "{path}: {body}");
        serde_json::from_str(&body).unwrap()
    }

    pub(crate) fn metric(&self, series: &str) -> Option<f64> {
        let text = self.get("/metrics").body;
        text.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' ')?.parse().ok())
    }
}
