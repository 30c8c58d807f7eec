version: 1
id: no-http-request
statement: Take a `web_sys::Request` in the Worker, not an `HttpRequest`.
rationale: The worker crate's conversion fails a whole request over one header that is not ASCII.
level: block
scope:
  include:
    - functions/cloudflare/**
checks:
  - kind: forbidden_syntax
    language: rust
    rule:
      kind: type_identifier
      regex: ^HttpRequest$
      not:
        inside:
          any:
            - kind: use_declaration
          stopBy: end
    fix: web_sys::Request
    fix_needs:
      - name: web_sys
        import: use worker::web_sys;
examples:
  bad:
    - path: functions/cloudflare/src/lib.rs
      code: |
        async fn fetch(request: HttpRequest, env: Env, _: Context) -> worker::Result<Response> {
            Ok(match app(&env) {
                Ok(app) => app.handle(request.map(Body::new)).await,
                Err(error) => Error::Internal(error).into_response(),
            })
  good:
    - path: functions/cloudflare/src/lib.rs
      code: |
        async fn fetch(request: web_sys::Request, env: Env, _: Context) -> worker::Result<Response> {
            let response = async { Ok::<_, Error>(app(&env)?.handle(convert(&request)?).await) };
            Ok(response.await.into_response())
        }

        /// The `worker` crate's own conversion refuses a header that is not ASCII, such as a cookie that
        /// another application on the same domain has set.
        fn convert(request: &web_sys::Request) -> Result<Request<Body>, Error> {
            let mut builder = Request::builder().method(&*request.method()).uri(request.url());
            for (name, value) in Headers(request.headers()).entries() {
                builder = builder.header(name, value.into_bytes());
            }
            let body = request.body().map_or_else(worker::Body::empty, worker::Body::new);
            builder.body(Body::new(body)).map_err(|error| Error::Invalid(format!("Bad request: {error}.")))
proof:
  date: "2027-01-02"
  before: 3e68f4907746a5cecfa31902b62bb9bfb93dd863
  after: 8a55e26871824979cdc626d089dd8ac53f9a9c97
  corrected: 1
  cases: 8
  baseline: Not run. Skipped with --skip-baseline
