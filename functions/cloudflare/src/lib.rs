//! Hosts the edge application on Cloudflare Workers.
