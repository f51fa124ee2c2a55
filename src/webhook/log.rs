//! The log: JSON lines on standard error.
//!
//! A line goes into a bounded queue, and one thread writes what has gathered there. A reader that stalls therefore
//! loses lines, which are counted, and never holds up a review. The `tracing` project's own JSON formatter and queue
//! allocate and wake a thread for each line, which made up two fifths of a denial.

use std::fmt::Debug;
use std::io::Write;
use std::sync::{Condvar, LazyLock, Mutex};
use std::time::Duration;

use jiff::fmt::temporal::DateTimePrinter;
use prometheus_client::metrics::counter::Counter;
use tracing::field::{Field, Visit};
use tracing::level_filters::LevelFilter;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::Context;
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;

use crate::cluster::unpoisoned;

const MAX_QUEUED_BYTES: usize = 8 << 20;
/// How long lines gather after a write, so that a busy server writes many at once.
const PAUSE: Duration = Duration::from_millis(5);
/// How long a server that stops waits for its last lines to be written.
const FLUSH_TIME: Duration = Duration::from_secs(2);

static TIME_FORMAT: DateTimePrinter = DateTimePrinter::new().precision(Some(6));
pub(crate) static DROPPED_LINES: LazyLock<Counter> = LazyLock::new(Counter::default);

struct Queue {
    lines: Vec<u8>,
    /// Whether the writer sleeps until it is woken. It has then written everything that it took.
    is_writer_idle: bool,
}

static QUEUE: Mutex<Queue> = Mutex::new(Queue { lines: Vec::new(), is_writer_idle: false });
static CHANGED: Condvar = Condvar::new();

/// Dropping it waits for the last lines.
#[must_use]
pub(crate) struct Log(());

impl Drop for Log {
    fn drop(&mut self) {
        let is_busy = |queue: &mut Queue| !queue.is_writer_idle;
        drop(CHANGED.wait_timeout_while(unpoisoned(QUEUE.lock()), FLUSH_TIME, is_busy));
    }
}

/// Only our own events are logged: the libraries' may quote what a peer sent.
pub(crate) fn start(level: LevelFilter) -> std::io::Result<Log> {
    std::thread::Builder::new().name("log".to_owned()).spawn(write_lines)?;
    tracing_subscriber::registry().with(Targets::new().with_target("fleetgate", level)).with(JsonLines).init();
    Ok(Log(()))
}

fn enqueue(line: &[u8]) {
    let mut queue = unpoisoned(QUEUE.lock());
    if queue.lines.len() + line.len() > MAX_QUEUED_BYTES {
        DROPPED_LINES.inc();
        return;
    }
    queue.lines.extend_from_slice(line);
    if std::mem::take(&mut queue.is_writer_idle) {
        CHANGED.notify_all();
    }
}

fn write_lines() {
    let mut lines = Vec::new();
    loop {
        let mut queue = unpoisoned(QUEUE.lock());
        if queue.lines.is_empty() {
            queue.is_writer_idle = true;
            CHANGED.notify_all();
            queue = unpoisoned(CHANGED.wait_while(queue, |queue| queue.is_writer_idle));
        }
        std::mem::swap(&mut queue.lines, &mut lines);
        drop(queue);
        if std::io::stderr().write_all(&lines).is_err() {
            DROPPED_LINES.inc_by(memchr::memchr_iter(b'\n', &lines).count() as u64);
        }
        lines.clear();
        lines.shrink_to(256 << 10);
        std::thread::sleep(PAUSE);
    }
}

/// Fields as the members of a JSON object, each with a comma before it. Writing into memory cannot fail.
struct Members(Vec<u8>);

impl Members {
    /// Names come from our own code, and need no escapes.
    fn add(&mut self, name: &str, value: impl serde::Serialize) {
        self.0.extend_from_slice(b",\"");
        self.0.extend_from_slice(name.as_bytes());
        self.0.extend_from_slice(b"\":");
        let _ = serde_json::to_writer(&mut self.0, &value);
    }
}

impl Visit for Members {
    fn record_str(&mut self, field: &Field, value: &str) {
        self.add(field.name(), value);
    }

    fn record_bool(&mut self, field: &Field, value: bool) {
        self.add(field.name(), value);
    }

    fn record_i64(&mut self, field: &Field, value: i64) {
        self.add(field.name(), value);
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.add(field.name(), value);
    }

    fn record_f64(&mut self, field: &Field, value: f64) {
        self.add(field.name(), value);
    }

    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        self.add(field.name(), format_args!("{value:?}"));
    }
}

/// Writes each event as one line, with the fields of the span that it is in under `span`.
struct JsonLines;

impl<S: Subscriber + for<'s> LookupSpan<'s>> tracing_subscriber::Layer<S> for JsonLines {
    fn on_new_span(&self, attributes: &Attributes, id: &Id, context: Context<S>) {
        let mut members = Members(Vec::new());
        attributes.record(&mut members);
        context.span(id).inspect(|span| span.extensions_mut().insert(members));
    }

    fn on_record(&self, id: &Id, values: &Record, context: Context<S>) {
        if let Some(span) = context.span(id)
            && let Some(members) = span.extensions_mut().get_mut::<Members>()
        {
            values.record(members);
        }
    }

    fn on_event(&self, event: &Event, context: Context<S>) {
        let mut line = Members(Vec::with_capacity(512));
        let (time, level) = (jiff::Timestamp::now(), event.metadata().level().as_str());
        line.0.extend_from_slice(br#"{"timestamp":""#);
        let _ = TIME_FORMAT.print_timestamp(&time, &mut line.0);
        line.0.push(b'"');
        line.add("level", level);
        event.record(&mut line);
        if let Some(span) = context.event_span(event)
            && let Some(members) = span.extensions().get::<Members>()
        {
            let _ = write!(line.0, r#","span":{{"name":"{}""#, span.name());
            line.0.extend_from_slice(&members.0);
            line.0.push(b'}');
        }
        line.0.extend_from_slice(b"}\n");
        enqueue(&line.0);
    }
}
