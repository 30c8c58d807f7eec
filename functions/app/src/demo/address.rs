//! Tells where visitors come from, without keeping their addresses.

use std::net::{IpAddr, Ipv6Addr};

use http::HeaderMap;

use crate::access::hash;
use crate::ports::Peer;

pub fn hashed(peer: Option<Peer>, headers: &HeaderMap, salt: &str) -> String {
    hash(&format!("{salt} {:?}", peer.map(|Peer(address)| network(address, headers))))
}

fn network(peer: IpAddr, headers: &HeaderMap) -> IpAddr {
    let peer = peer.to_canonical();
    let is_proxy = match peer {
        IpAddr::V4(address) => address.is_loopback() || address.is_private(),
        IpAddr::V6(address) => address.is_loopback() || address.is_unique_local(),
    };
    // The last entry is the proxy's own. The client wrote any earlier ones.
    let forwarded = || {
        let line = headers.get_all("x-forwarded-for").iter().next_back()?.to_str().ok()?;
        line.rsplit(',').next()?.trim().parse().ok()
    };
    match is_proxy.then(forwarded).flatten().unwrap_or(peer).to_canonical() {
        // One household has a whole /64.
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_nearby_proxy_may_name_the_client() {
        for (peer, forwarded, expected) in [
            ("203.0.113.5", "198.51.100.1", "203.0.113.5"),
            ("127.0.0.1", "198.51.100.1, 203.0.113.5", "203.0.113.5"),
            ("::ffff:10.0.0.2", "2001:db8:0:1:2::3", "2001:db8:0:1::"),
            ("10.0.0.2", "unknown", "10.0.0.2"),
        ] {
            let mut headers = HeaderMap::new();
            headers.insert("x-forwarded-for", forwarded.parse().unwrap());
            assert_eq!(network(peer.parse().unwrap(), &headers).to_string(), expected);
        }
    }
}
