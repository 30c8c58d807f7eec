//! Prints the OpenAPI document, for `scripts/generate`.

fn main() {
    println!("{:#}", reflex_schema::openapi::generate());
}
