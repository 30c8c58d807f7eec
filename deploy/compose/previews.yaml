# Adds live previews to compose.yaml. They need a wildcard certificate in ./certificates.
services:
  reflex:
    environment:
      REFLEX_PREVIEW_URL: https://${REFLEX_PREVIEW_DOMAIN:?set it in .env, as in previews.example.net}

  proxy:
    environment:
      REFLEX_PREVIEW_DOMAIN: ${REFLEX_PREVIEW_DOMAIN}
    volumes:
      - ./previews.caddy:/etc/caddy/previews.caddy:ro,z
      - ./certificates:/etc/caddy/certificates:ro,z
