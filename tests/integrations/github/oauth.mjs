// The fake GitHub's side of signing in. GitHub publishes no schema for these two paths.

import assert from "node:assert/strict";
import { createHash, randomUUID } from "node:crypto";

export class OAuth {
  client = { client_id: "Iv1.reflex", client_secret: randomUUID() };
  /** Who is signed in to GitHub in the browser. With nobody, the browser declines. */
  user;
  #codes = new Map();
  #tokens;

  constructor(tokens) {
    this.#tokens = tokens;
  }

  serve(request, url, body, response) {
    const route = `${request.method} ${url.pathname}`;
    if (route === "GET /login/oauth/authorize") {
      return response.writeHead(302, { location: this.authorize(url) }).end();
    }
    assert.equal(route, "POST /login/oauth/access_token");
    assert.equal(request.headers.accept, "application/json", "the answer would be a form");
    const answer = this.#exchange(Object.fromEntries(new URLSearchParams(body.toString())));
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(answer));
  }

  /** Gives the address that the browser is sent back to. */
  authorize(url) {
    const asked = Object.fromEntries(new URL(url).searchParams);
    assert.equal(asked.client_id, this.client.client_id);
    assert.deepEqual([asked.scope, asked.code_challenge_method], [undefined, "S256"]);
    const code = randomUUID();
    this.#codes.set(code, { ...asked, user: this.user });
    const result = this.user ? { code } : { error: "access_denied" };
    return `${asked.redirect_uri}?${new URLSearchParams({ ...result, state: asked.state })}`;
  }

  #exchange({ client_id, client_secret, code, redirect_uri, code_verifier }) {
    if (client_id !== this.client.client_id || client_secret !== this.client.client_secret) {
      return { error: "incorrect_client_credentials" };
    }
    const asked = this.#codes.get(code);
    this.#codes.delete(code);
    const challenge = createHash("sha256").update(code_verifier).digest("base64url");
    if (asked?.code_challenge !== challenge) return { error: "bad_verification_code" };
    if (asked.redirect_uri !== redirect_uri) return { error: "redirect_uri_mismatch" };
    const access_token = `ghu_${randomUUID()}`;
    this.#tokens.set(access_token, { user: asked.user });
    return { access_token, token_type: "bearer", scope: "" };
  }
}
