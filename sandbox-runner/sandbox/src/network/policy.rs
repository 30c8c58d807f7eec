//! Which connections are admitted. Nothing here touches the network.

use std::net::IpAddr;

use ipnet::IpNet;

use super::host::Target;
use super::{HostPattern, Network, Registry};

/// IPv4's special-purpose blocks, and those inside IPv6's global block.
const NOT_PUBLIC: [&str; 19] = [
    "0.0.0.0/8",
    "10.0.0.0/8",
    "100.64.0.0/10",
    "127.0.0.0/8",
    "168.63.129.16/32", // Azure's host agent
    "169.254.0.0/16",
    "172.16.0.0/12",
    "192.0.0.0/24",
    "192.0.2.0/24",
    "192.88.99.0/24",
    "192.168.0.0/16",
    "198.18.0.0/15",
    "198.51.100.0/24",
    "203.0.113.0/24",
    "224.0.0.0/3",
    "2001::/23",
    "2001:db8::/32",
    "2002::/16",
    "3fff::/20",
];

pub struct Policy {
    pub(super) network: Network,
    allowed: Vec<HostPattern>,
    /// A repository's own list, which can only take hosts away.
    narrowed_to: Option<Vec<HostPattern>>,
    is_set_up: bool,
}

impl Policy {
    /// `set_up` holds the registries that the project uses, if this is its set-up.
    pub fn new(
        network: &Network,
        set_up: Option<&[Registry]>,
        narrowed_to: Option<&[HostPattern]>,
    ) -> Self {
        let mut allowed = network.allow.clone();
        if let Some(used) = set_up {
            let registries = network.registries.iter().filter(|registry| used.contains(registry));
            let hosts = registries.flat_map(|registry| registry.hosts());
            allowed.extend(hosts.flat_map(|host| HostPattern::try_from(format!("{host}:443"))));
            allowed.extend(network.setup.iter().chain(&network.private).cloned());
        }
        let (narrowed_to, is_set_up) = (narrowed_to.map(<[_]>::to_vec), set_up.is_some());
        Self { network: network.clone(), allowed, narrowed_to, is_set_up }
    }

    /// Without a proxy, commands do not even get its variables, which would change how tests behave.
    pub fn needs_proxy(&self) -> bool {
        self.is_set_up || !self.allowed.is_empty()
    }

    /// Decided before any look-up, since a look-up can itself carry data out.
    pub(super) fn admit_name(&self, target: &Target) -> Result<(), &'static str> {
        let is_in = |list: &[HostPattern]| list.iter().any(|pattern| pattern.admits(target));
        if self.network.deny.iter().any(|pattern| pattern.covers(target)) {
            Err("it is in `network.deny` of the sandbox's settings")
        } else if !is_in(&self.allowed) && self.is_set_up {
            Err("it is not in `network.setup` of the sandbox's settings")
        } else if !is_in(&self.allowed) {
            Err("it is not in `network.allow` of the sandbox's settings")
        } else if !self.narrowed_to.as_deref().is_none_or(is_in) {
            Err("it is not in the repository's `hosts`")
        } else {
            target.literal_address().map_or(Ok(()), |address| self.admit_address(target, address))
        }
    }

    pub(super) fn admit_address(
        &self,
        target: &Target,
        address: IpAddr,
    ) -> Result<(), &'static str> {
        let address = address.to_canonical();
        let is_link_local = match address {
            IpAddr::V4(address) => address.is_link_local(),
            IpAddr::V6(address) => address.is_unicast_link_local(),
        };
        if is_link_local {
            Err("its address is link-local")
        } else if is_public(address) || self.is_exception(target) {
            Ok(())
        } else {
            Err(
                "its address is private, and it is not in `network.private` of the sandbox's settings",
            )
        }
    }

    pub(super) fn is_exception(&self, target: &Target) -> bool {
        self.network.private.iter().any(|pattern| pattern.admits(target))
    }
}

fn is_public(address: IpAddr) -> bool {
    let is_in = |block: &str| block.parse::<IpNet>().expect("it is a block").contains(&address);
    (address.is_ipv4() || is_in("2000::/3")) && !NOT_PUBLIC.into_iter().any(is_in)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Settings;

    fn network() -> Network {
        let text = "[network]\nallow = ['*.api.test', '10.0.0.1']\ndeny = ['bad.api.test']\n\
            private = ['mirror.test:8443']\nregistries = ['pypi', 'npm']";
        Settings::parse(text).unwrap().network
    }

    fn target(text: &str) -> Target {
        Target::parse(text, Some(443)).unwrap()
    }

    #[test]
    fn each_phase_admits_only_its_own_hosts() {
        let admitted = |policy: Policy| {
            let names = [
                "a.api.test",
                "bad.api.test",
                "10.0.0.1",
                "mirror.test:8443",
                "mirror.test",
                "pypi.org",
                "registry.npmjs.org",
                "index.crates.io",
            ];
            Vec::from_iter(
                names.into_iter().filter(|name| policy.admit_name(&target(name)).is_ok()),
            )
        };
        let used = Some(&[Registry::Pypi, Registry::Crates][..]);
        assert_eq!(admitted(Policy::new(&Network::default(), None, None)), [""; 0]);
        assert_eq!(admitted(Policy::new(&network(), None, None)), ["a.api.test"]);
        assert_eq!(
            admitted(Policy::new(&network(), used, None)),
            ["a.api.test", "mirror.test:8443", "pypi.org"]
        );
        let asked = ["pypi.org", "index.crates.io"].map(|host| host.to_owned().try_into().unwrap());
        assert_eq!(admitted(Policy::new(&network(), used, Some(&asked))), ["pypi.org"]);
        assert_eq!(admitted(Policy::new(&network(), used, Some(&[]))), [""; 0]);
    }

    #[test]
    fn private_addresses_need_an_exact_exception() {
        let policy = Policy::new(&network(), None, None);
        let admits = |name, address: &str| {
            policy.admit_address(&target(name), address.parse().unwrap()).is_ok()
        };
        for private in [
            "0.0.0.0",
            "127.0.0.2",
            "10.1.2.3",
            "172.31.255.255",
            "192.168.0.1",
            "100.64.0.1",
            "224.0.0.1",
            "255.255.255.255",
            "::",
            "::1",
            "fd00::1",
            "ff02::1",
            "::ffff:10.0.0.1",
            "::10.0.0.1",
            "64:ff9b::a00:1",
            "2002:a00:1::",
            "2001::a00:1",
        ] {
            assert!(!admits("a.api.test", private) && !admits("mirror.test", private), "{private}");
            assert!(admits("mirror.test:8443", private), "{private}");
        }
        for link_local in ["169.254.0.1", "::ffff:169.254.0.1", "fe80::1"] {
            assert!(!admits("mirror.test:8443", link_local), "{link_local}");
        }
        for public in ["172.32.0.1", "100.128.0.1", "::ffff:172.32.0.1", "2a00::1"] {
            assert!(admits("a.api.test", public), "{public}");
        }
    }
}
