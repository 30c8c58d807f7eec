"""A small order service. Every amount is in cents."""
