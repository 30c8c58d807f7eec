version: 1
rule: no-http-request
cases:
  - name: bad example
    expect: violation
    example:
      path: functions/cloudflare/src/lib.rs
      code: |
        async fn fetch(request: HttpRequest, env: Env, _: Context) -> worker::Result<Response> {
            Ok(match app(&env) {
                Ok(app) => app.handle(request.map(Body::new)).await,
                Err(error) => Error::Internal(error).into_response(),
            })
  - name: renamed
    expect: violation
    example:
      path: functions/cloudflare/src/lib.rs
      code: |
        async fn fetch2(request2: HttpRequest, env2: Env, _: Context) -> worker::Result<Response> {
            Ok(match app(&env2) {
                Ok(app) => app.handle(request2.map(Body::new)).await,
                Err(error2) => Error::Internal(error2).into_response(),
            })
  - name: reformatted
    expect: violation
    example:
      path: functions/cloudflare/src/lib.rs
      code: |


        async fn fetch(request: HttpRequest, env: Env, _: Context) -> worker::Result<Response> {
            Ok(
                match app(
                &env) {
                Ok(app) => app.handle(
                request.map(
                Body::new)).await,
                Err(error) => Error::Internal(
                error).into_response(),
            })
  - name: in a comment
    expect: clean
    example:
      path: functions/cloudflare/src/lib.rs
      code: |
        // async fn fetch(request: HttpRequest, env: Env, _: Context) -> worker::Result<Response> {
        //     Ok(match app(&env) {
        //         Ok(app) => app.handle(request.map(Body::new)).await,
        //         Err(error) => Error::Internal(error).into_response(),
        //     })
  - name: in a string
    expect: clean
    example:
      path: functions/cloudflare/src/lib.rs
      code: |
        const NOTES: &str = "async fn fetch(request: HttpRequest, env: Env, _: Context) -> worker::Result<Response> {\n    Ok(match app(&env) {\n        Ok(app) => app.handle(request.map(Body::new)).await,\n        Err(error) => Error::Internal(error).into_response(),\n    })";
  - name: good example
    expect: clean
    example:
      path: functions/cloudflare/src/lib.rs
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
  - name: renamed
    expect: clean
    example:
      path: functions/cloudflare/src/lib.rs
      code: |
        async fn fetch2(request2: web_sys::Request, env2: Env, _: Context) -> worker::Result<Response> {
            let response2 = async { Ok::<_, Error>(app(&env2)?.handle(convert(&request2)?).await) };
            Ok(response2.await.into_response())
        }

        /// The `worker` crate's own conversion refuses a header that is not ASCII, such as a cookie that
        /// another application on the same domain has set.
        fn convert(request2: &web_sys::Request) -> Result<Request<Body>, Error> {
            let mut builder = Request::builder().method(&*request2.method()).uri(request2.url());
            for (name, value2) in Headers(request2.headers()).entries() {
                builder = builder.header(name, value2.into_bytes());
            }
            let body = request2.body().map_or_else(worker::Body::empty, worker::Body::new);
            builder.body(Body::new(body)).map_err(|error2| Error::Invalid(format!("Bad request: {error}.")))
  - name: reformatted
    expect: clean
    example:
      path: functions/cloudflare/src/lib.rs
      code: |


        async fn fetch(request: web_sys::Request, env: Env, _: Context) -> worker::Result<Response> {
            let response = async { Ok::<_, Error>(
                app(
                &env)?.handle(
                convert(
                &request)?).await) };
            Ok(
                response.await.into_response())
        }

        /// The `worker` crate's own conversion refuses a header that is not ASCII, such as a cookie that
        /// another application on the same domain has set.
        fn convert(request: &web_sys::Request) -> Result<Request<Body>, Error> {
            let mut builder = Request::builder().method(
                &*request.method()).uri(
                request.url());
            for (name, value) in Headers(
                request.headers()).entries() {
                builder = builder.header(
                name, value.into_bytes());
            }
            let body = request.body().map_or_else(
                worker::Body::empty, worker::Body::new);
            builder.body(
                Body::new(
                body)).map_err(
                |error| Error::Invalid(
                format!(
                "Bad request: {error}.")))
