//! `.reflex/config.toml`: what a repository says about itself.
