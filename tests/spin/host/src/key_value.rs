//! `spin:key-value`. As in Spin, the default store is a SQLite file behind one connection.

use std::path::Path;
use std::sync::{Arc, Mutex};

use rusqlite::{Connection, OptionalExtension, Params};
use wasmtime::Result;
use wasmtime::component::{Accessor, ComponentType, LinkerInstance, Lower, Resource, ResourceType};

use crate::instance::Instance;

#[derive(Clone)]
pub struct Database(Arc<Mutex<Connection>>);

impl Database {
    pub fn open(path: &Path) -> rusqlite::Result<Self> {
        let connection = Connection::open(path)?;
        connection.execute_batch(
            "CREATE TABLE IF NOT EXISTS pairs (key TEXT PRIMARY KEY, value BLOB NOT NULL)",
        )?;
        Ok(Self(Arc::new(Mutex::new(connection))))
    }
}

#[derive(ComponentType, Lower)]
#[component(variant)]
enum Error {
    #[component(name = "store-table-full")]
    StoreTableFull,
    #[component(name = "no-such-store")]
    NoSuchStore,
    #[component(name = "access-denied")]
    AccessDenied,
    #[component(name = "other")]
    Other(String),
}

type Handle = Resource<Database>;

pub fn define(mut interface: LinkerInstance<Instance>) -> Result<()> {
    interface.resource("store", ResourceType::host::<Database>(), |mut store, rep| {
        store.data_mut().table.delete(Handle::new_own(rep))?;
        Ok(())
    })?;
    interface.func_wrap_concurrent("[static]store.open", |store, (label,): (String,)| {
        Box::pin(async move { Ok((store.with(|mut it| open(it.data_mut(), &label)),)) })
    })?;
    interface.func_wrap_concurrent("[method]store.get", |store, (it, key): (Handle, String)| {
        let sql = "SELECT value FROM pairs WHERE key = ?";
        Box::pin(async move { Ok((query(store, it, sql, [key]).await?,)) })
    })?;
    interface.func_wrap_concurrent(
        "[method]store.delete",
        |store, (it, key): (Handle, String)| {
            let sql = "DELETE FROM pairs WHERE key = ?";
            Box::pin(async move { Ok((query(store, it, sql, [key]).await?.map(drop),)) })
        },
    )?;
    interface.func_wrap_concurrent(
        "[method]store.set",
        |store, (it, key, value): (Handle, String, Vec<u8>)| {
            let sql = "REPLACE INTO pairs VALUES (?, ?)";
            Box::pin(async move { Ok((query(store, it, sql, (key, value)).await?.map(drop),)) })
        },
    )
}

fn open(instance: &mut Instance, label: &String) -> Result<Handle, Error> {
    if !instance.grants.key_value_stores.contains(label) {
        return Err(Error::AccessDenied);
    }
    if label != "default" {
        return Err(Error::NoSuchStore);
    }
    instance.table.push(instance.key_value.clone()).map_err(|_| Error::StoreTableFull)
}

async fn query(
    store: &Accessor<Instance>,
    handle: Handle,
    sql: &'static str,
    params: impl Params + Send + 'static,
) -> Result<Result<Option<Vec<u8>>, Error>> {
    let database = store.with(|mut it| it.data_mut().table.get(&handle).cloned())?;
    let value = tokio::task::spawn_blocking(move || {
        let connection = database.0.lock().expect("no query panics");
        connection.query_row(sql, params, |row| row.get(0)).optional()
    });
    Ok(value.await?.map_err(|error| Error::Other(error.to_string())))
}
