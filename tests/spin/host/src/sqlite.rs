//! `spin:sqlite`. As in Spin, each `open` is a new connection with rusqlite's defaults, and a call
//! runs one statement.

use std::sync::{Arc, Mutex};

use rusqlite::params_from_iter;
use rusqlite::types::Value as Cell;
use wasmtime::component::{
    Accessor, ComponentType, FutureReader, Lift, LinkerInstance, Lower, Resource, ResourceType,
    StreamReader,
};
use wasmtime::{Result, error};

use crate::instance::Instance;

/// Of one instance.
const MAX_CONNECTIONS: usize = 256;

#[derive(Clone)]
struct Connection(Arc<Mutex<rusqlite::Connection>>);

#[derive(ComponentType, Lift, Lower)]
#[component(variant)]
enum Error {
    #[component(name = "no-such-database")]
    NoSuchDatabase,
    #[component(name = "access-denied")]
    AccessDenied,
    #[component(name = "invalid-connection")]
    InvalidConnection,
    #[component(name = "database-full")]
    DatabaseFull,
    #[component(name = "io")]
    Io(String),
}

#[derive(ComponentType, Lift, Lower)]
#[component(variant)]
enum Value {
    #[component(name = "integer")]
    Integer(i64),
    #[component(name = "real")]
    Real(f64),
    #[component(name = "text")]
    Text(String),
    #[component(name = "blob")]
    Blob(Vec<u8>),
    #[component(name = "null")]
    Null,
}

#[derive(ComponentType, Lift, Lower)]
#[component(record)]
struct Row {
    values: Vec<Value>,
}

type Answer = (Vec<String>, StreamReader<Row>, FutureReader<Result<(), Error>>);

pub fn define(mut interface: LinkerInstance<Instance>) -> Result<()> {
    interface.resource("connection", ResourceType::host::<Connection>(), |mut store, rep| {
        store.data_mut().open_connections -= 1;
        store.data_mut().table.delete(Resource::<Connection>::new_own(rep))?;
        Ok(())
    })?;
    interface.func_wrap_concurrent(
        "[static]connection.open-async",
        |store, (label,): (String,)| {
            Box::pin(async move { Ok((store.with(|mut it| open(it.data_mut(), &label)),)) })
        },
    )?;
    interface.func_wrap_concurrent("[method]connection.execute-async", |store, call| {
        Box::pin(async move { Ok((Ok::<_, Error>(execute(store, call).await?),)) })
    })
}

fn open(instance: &mut Instance, label: &String) -> Result<Resource<Connection>, Error> {
    if !instance.grants.sqlite_databases.contains(label) {
        return Err(Error::AccessDenied);
    }
    if label != "default" {
        return Err(Error::NoSuchDatabase);
    }
    if instance.open_connections == MAX_CONNECTIONS {
        return Err(Error::Io("too many connections opened".into()));
    }
    let connection = rusqlite::Connection::open(&instance.database).map_err(io)?;
    instance.open_connections += 1;
    instance.table.push(Connection(Arc::new(Mutex::new(connection)))).map_err(io)
}

/// A statement's error comes after its rows, so a caller that does not wait for it misses it.
async fn execute(
    store: &Accessor<Instance>,
    (connection, sql, params): (Resource<Connection>, String, Vec<Value>),
) -> Result<Answer> {
    let connection = store.with(|mut it| it.data_mut().table.get(&connection).cloned())?;
    let outcome = tokio::task::spawn_blocking(move || query(&connection, &sql, params)).await?;
    let (columns, rows, ending) = match outcome {
        Ok((columns, rows)) => (columns, rows, Ok(())),
        Err(error) => (Vec::new(), Vec::new(), Err(io(error))),
    };
    store.with(|mut it| {
        let ending = FutureReader::new(&mut it, async { error::Ok(ending) })?;
        Ok((columns, StreamReader::new(&mut it, rows)?, ending))
    })
}

fn query(
    connection: &Connection,
    sql: &str,
    params: Vec<Value>,
) -> rusqlite::Result<(Vec<String>, Vec<Row>)> {
    let connection = connection.0.lock().expect("no query panics");
    let mut statement = connection.prepare_cached(sql)?;
    let columns: Vec<String> = statement.column_names().into_iter().map(String::from).collect();
    let rows = statement.query_map(params_from_iter(params.into_iter().map(cell)), |row| {
        let values = (0..columns.len()).map(|index| row.get(index).map(value));
        Ok(Row { values: values.collect::<rusqlite::Result<_>>()? })
    })?;
    let rows = rows.collect::<rusqlite::Result<_>>()?;
    Ok((columns, rows))
}

fn io(error: impl ToString) -> Error {
    Error::Io(error.to_string())
}

fn cell(value: Value) -> Cell {
    match value {
        Value::Integer(integer) => Cell::Integer(integer),
        Value::Real(real) => Cell::Real(real),
        Value::Text(text) => Cell::Text(text),
        Value::Blob(bytes) => Cell::Blob(bytes),
        Value::Null => Cell::Null,
    }
}

fn value(cell: Cell) -> Value {
    match cell {
        Cell::Integer(integer) => Value::Integer(integer),
        Cell::Real(real) => Value::Real(real),
        Cell::Text(text) => Value::Text(text),
        Cell::Blob(bytes) => Value::Blob(bytes),
        Cell::Null => Value::Null,
    }
}
