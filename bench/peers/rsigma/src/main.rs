//! rsigma on the benchmark's Windows events. Each kind of event has an engine with only the rules of its log sources.

use std::collections::HashMap;
use std::error::Error;
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::Path;
use std::time::Instant;

use rsigma_eval::{Engine, JsonEvent};
use rsigma_parser::SigmaRule;
use serde::Deserialize;
use serde_json::{Map, Value};

// The allocator that weir uses.
#[link(name = "mimalloc")]
unsafe extern "C" {}

const SYSMON: &str = "Microsoft-Windows-Sysmon/Operational";
const POWERSHELL: &str = "Microsoft-Windows-PowerShell/Operational";

/// The channel, the event id, the `EventType` if that matters, and the categories and services.
const KINDS: &[(&str, u64, &str, &[&str])] = &[
    (SYSMON, 1, "", &["sysmon", "process_creation"]),
    (SYSMON, 3, "", &["sysmon", "network_connection"]),
    (SYSMON, 7, "", &["sysmon", "image_load"]),
    (SYSMON, 10, "", &["sysmon", "process_access"]),
    (SYSMON, 11, "", &["sysmon", "file_event"]),
    (SYSMON, 12, "CreateKey", &["sysmon", "registry_event", "registry_add"]),
    (SYSMON, 12, "DeleteValue", &["sysmon", "registry_event", "registry_delete"]),
    (SYSMON, 13, "", &["sysmon", "registry_event", "registry_set"]),
    (SYSMON, 17, "", &["sysmon", "pipe_created"]),
    (SYSMON, 22, "", &["sysmon", "dns_query"]),
    (SYSMON, 23, "", &["sysmon", "file_delete"]),
    ("Security", 4624, "", &["security"]),
    ("Security", 4663, "", &["security"]),
    ("Security", 4672, "", &["security"]),
    ("Security", 4688, "", &["security", "process_creation"]),
    ("Security", 4769, "", &["security"]),
    (POWERSHELL, 4103, "", &["powershell", "ps_module"]),
    (POWERSHELL, 4104, "", &["powershell", "ps_script"]),
];

/// What the rules call the fields of event 4688.
const OTHER_NAMES: [(&str, &str); 3] =
    [("Image", "NewProcessName"), ("ParentImage", "ParentProcessName"), ("IntegrityLevel", "MandatoryLabel")];

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Line<'a> {
    #[serde(borrow)]
    event: Event<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event<'a> {
    #[serde(borrow)]
    system: System<'a>,
    event_data: Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct System<'a> {
    #[serde(rename = "EventID")]
    event_id: u64,
    channel: &'a str,
}

fn engine_for(sources: &[&str], rules: &[SigmaRule]) -> Result<Engine, Box<dyn Error>> {
    let is_source = |name: &Option<String>| name.as_deref().is_none_or(|name| sources.contains(&name));
    let mut engine = Engine::new();
    let refused = engine.add_rules(rules.iter().filter(|rule| {
        let source = &rule.logsource;
        source.product.as_deref() == Some("windows")
            && is_source(&source.category)
            && is_source(&source.service)
    }));
    match refused.into_iter().next() {
        Some((_, error)) => Err(error.into()),
        None => Ok(engine),
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, rules, input, seconds] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: rsigma-peer RULES INPUT SECONDS".into());
    };
    let rules = rsigma_parser::parse_sigma_directory(Path::new(rules))?.rules;
    let mut engines = HashMap::<u64, Vec<_>>::new();
    for &(channel, id, change, sources) in KINDS {
        engines.entry(id).or_default().push((channel, change, engine_for(sources, &rules)?));
    }

    let start = Instant::now();
    let mut input = BufReader::with_capacity(128 << 10, File::open(input)?);
    let mut output = BufWriter::with_capacity(128 << 10, std::io::stdout().lock());
    let mut line = String::new();
    while input.read_line(&mut line)? != 0 {
        let Event { system, event_data: mut fields } = serde_json::from_str::<Line>(&line)?.event;
        let (_, _, engine) = engines[&system.event_id]
            .iter()
            .find(|(channel, change, _)| {
                *channel == system.channel && (change.is_empty() || fields["EventType"] == *change)
            })
            .ok_or("an event is of no known kind")?;
        fields.insert("EventID".into(), system.event_id.into());
        if system.event_id == 4688 {
            for (name, own_name) in OTHER_NAMES {
                fields.insert(name.into(), fields[own_name].clone());
            }
        }
        for result in engine.evaluate(&JsonEvent::owned(fields.into())) {
            let rule = serde_json::to_string(&result.header.rule_title)?;
            writeln!(output, r#"{{"rule":{rule},"data":{{"event":{}}}}}"#, line.trim_end())?;
        }
        line.clear();
    }
    output.flush()?;
    Ok(std::fs::write(seconds, start.elapsed().as_secs_f64().to_string())?)
}
