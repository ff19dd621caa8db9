//! The ports that a coordinator or a worker serves on.

use std::net::SocketAddr;

use qfarm_client::{Error, Result};
use tokio::net::{TcpListener, TcpSocket};

pub(crate) fn bind(address: SocketAddr) -> Result<TcpListener> {
    let listen = || {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        // After a restart a whole farm connects at once.
        socket.listen(4096)
    };
    listen().map_err(|why| Error::Failed(format!("cannot listen on {address}: {why}")))
}
