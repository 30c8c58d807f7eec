//! One instance of the component: its state, its imports and how long it lives.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use wasmtime::component::{ComponentType, Linker, Lower, ResourceTable};
use wasmtime::{Engine, Result, Store};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};
use wasmtime_wasi_http::WasiHttpCtx;
use wasmtime_wasi_http::handler::{HandlerState, StoreBundle};
use wasmtime_wasi_http::p3::{WasiHttpCtxView, WasiHttpView};

use crate::manifest::Grants;
use crate::outbound::Outbound;
use crate::{key_value, sqlite};

/// Spin's default.
const REQUESTS_AT_ONCE: usize = 16;

pub struct Application {
    pub engine: Engine,
    pub grants: Arc<Grants>,
    pub database: PathBuf,
    pub key_value: key_value::Database,
    pub idle_timeout: Duration,
    pub reuse_count: usize,
}

pub struct Instance {
    pub grants: Arc<Grants>,
    pub database: PathBuf,
    pub open_connections: usize,
    pub key_value: key_value::Database,
    pub table: ResourceTable,
    wasi: WasiCtx,
    http: WasiHttpCtx,
    outbound: Outbound,
}

impl HandlerState for Application {
    type StoreData = Instance;

    fn new_store(&self, _: Option<u64>) -> Result<StoreBundle<Instance>> {
        let instance = Instance {
            grants: self.grants.clone(),
            database: self.database.clone(),
            open_connections: 0,
            key_value: self.key_value.clone(),
            table: ResourceTable::new(),
            wasi: WasiCtx::builder().inherit_stderr().build(),
            http: WasiHttpCtx::new(),
            outbound: Outbound(self.grants.clone()),
        };
        Ok(StoreBundle {
            store: Store::new(&self.engine, instance),
            write_profile: Box::new(|_| ()),
        })
    }

    fn request_timeout(&self) -> Duration {
        Duration::MAX
    }

    fn idle_instance_timeout(&self) -> Duration {
        self.idle_timeout
    }

    fn max_instance_reuse_count(&self) -> usize {
        self.reuse_count
    }

    fn max_instance_concurrent_reuse_count(&self) -> usize {
        REQUESTS_AT_ONCE
    }

    fn handle_worker_error(&self, error: wasmtime::Error) {
        eprintln!("ERROR in an instance: {error:?}");
    }
}

impl WasiView for Instance {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

impl WasiHttpView for Instance {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        WasiHttpCtxView { ctx: &mut self.http, table: &mut self.table, hooks: &mut self.outbound }
    }
}

#[derive(ComponentType, Lower)]
#[component(variant)]
#[expect(dead_code, reason = "the type must have every case of the interface")]
enum VariableError {
    #[component(name = "invalid-name")]
    InvalidName(String),
    #[component(name = "undefined")]
    Undefined(String),
    #[component(name = "provider")]
    Provider(String),
    #[component(name = "other")]
    Other(String),
}

pub fn linker(engine: &Engine) -> Result<Linker<Instance>> {
    let mut linker = Linker::<Instance>::new(engine);
    wasmtime_wasi::p3::cli::add_to_linker(&mut linker)?;
    wasmtime_wasi::p3::clocks::add_to_linker(&mut linker)?;
    wasmtime_wasi::p3::random::add_to_linker(&mut linker)?;
    wasmtime_wasi_http::p3::add_to_linker(&mut linker)?;
    sqlite::define(linker.instance("spin:sqlite/sqlite@3.1.0")?)?;
    key_value::define(linker.instance("spin:key-value/key-value@3.0.0")?)?;
    let mut variables = linker.instance("spin:variables/variables@3.0.0")?;
    variables.func_wrap_concurrent("get", |store, (name,): (String,)| {
        Box::pin(async move {
            let value = store.with(|mut it| it.data_mut().grants.variables.get(&name).cloned());
            Ok((value.ok_or(VariableError::Undefined(name)),))
        })
    })?;
    Ok(linker)
}
