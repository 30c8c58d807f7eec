# Reflex on one machine, with TLS. docs/containers.md has the steps.
name: reflex

services:
  reflex:
    image: ${REFLEX_IMAGE:-localhost/reflex}
    build:
      context: ../..
      dockerfile: deploy/Dockerfile
    command: [up, --listen, "0.0.0.0:7411", --jobs, "${REFLEX_JOBS:-2}", --drain-seconds, "60"]
    stop_grace_period: 75s
    restart: unless-stopped
    env_file: .env
    environment:
      REFLEX_PUBLIC_URL: https://${REFLEX_DOMAIN:?set it in .env, as in reflex.example.com}
      REFLEX_SECRET_KEY: ${REFLEX_SECRET_KEY:?set it in .env, from openssl rand -hex 32}
    volumes:
      - data:/data
      - scratch:/tmp
      - ./settings:/etc/reflex:ro,z
    read_only: true
    cap_drop: [ALL]
    # Each task gets a gVisor of its own, which the engine's profiles would keep from starting.
    security_opt: [no-new-privileges, seccomp=unconfined, apparmor=unconfined]
    mem_limit: ${REFLEX_MEMORY:-12g}
    pids_limit: 32768
    logging: &logging
      driver: json-file
      options: { max-size: 10m }

  proxy:
    image: docker.io/library/caddy:2
    restart: unless-stopped
    ports: ["80:80", "443:443", "443:443/udp"]
    environment:
      REFLEX_DOMAIN: ${REFLEX_DOMAIN}
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro,z
      - certificates:/data
    cap_drop: [ALL]
    cap_add: [NET_BIND_SERVICE]
    security_opt: [no-new-privileges]
    logging: *logging

volumes:
  data:
  scratch:
  certificates:
