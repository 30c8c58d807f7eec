apiVersion: v2
name: reflex
description: Runners for Reflex, and optionally its server and preview gateway
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
