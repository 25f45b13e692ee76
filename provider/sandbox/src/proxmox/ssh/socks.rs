//! The opening of a SOCKS5 connection (RFC 1928). It only picks a simulated node: nothing is dialled.

use std::net::{Ipv4Addr, Ipv6Addr};

use anyhow::{Context, ensure};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

const VERSION: u8 = 5;
const NO_LOGIN: u8 = 0;
const CONNECT: u8 = 1;
const IPV4: u8 = 1;
const IPV6: u8 = 4;
const SUCCEEDED: u8 = 0;
const HOST_UNREACHABLE: u8 = 4;

/// Returns the node that `node_at` finds for the host that the client asks for.
pub async fn accept(
    socket: &mut TcpStream,
    node_at: impl Fn(&str) -> Option<String>,
) -> anyhow::Result<String> {
    ensure!(socket.read_u8().await? == VERSION, "not SOCKS5");
    counted(socket).await?;
    socket.write_all(&[VERSION, NO_LOGIN]).await?;
    let [_, command, _, kind] = socket.read_u32().await?.to_be_bytes();
    let host = match kind {
        IPV4 => Ipv4Addr::from(socket.read_u32().await?).to_string(),
        IPV6 => Ipv6Addr::from(socket.read_u128().await?).to_string(),
        _ => String::from_utf8(counted(socket).await?)?,
    };
    let _port = socket.read_u16().await?;
    let node = node_at(&host).filter(|_| command == CONNECT);
    let answer = if node.is_some() { SUCCEEDED } else { HOST_UNREACHABLE };
    socket.write_all(&[VERSION, answer, 0, IPV4, 0, 0, 0, 0, 0, 0]).await?;
    node.context("no such node")
}

/// Bytes that follow their count.
async fn counted(socket: &mut TcpStream) -> std::io::Result<Vec<u8>> {
    let mut bytes = vec![0; socket.read_u8().await?.into()];
    socket.read_exact(&mut bytes).await?;
    Ok(bytes)
}
