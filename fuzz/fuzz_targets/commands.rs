//! Any text can be a command or a script that an agent ran, a git remote, or a layer's pattern.
#![no_main]

use std::io::Write;

use libfuzzer_sys::fuzz_target;
use serde_json::json;
use trueup::config::Pattern;
use trueup::host::git::Repository;
use trueup::registry::TranscriptFormat;
use trueup::sessions::transcript::{Context, Progress};

fuzz_target!(|text: &str| {
    Repository::name_of(text);
    Pattern::parse(text).ok();
    let output = format!("Process exited with code 0\nOutput:\n---\nname: tea\n---\n{text}");
    let mut file = tempfile::NamedTempFile::new().unwrap();
    for payload in [
        json!({"type": "function_call", "name": "exec_command", "call_id": "a", "arguments": json!({"cmd": text}).to_string()}),
        json!({"type": "function_call_output", "call_id": "a", "output": output}),
        json!({"type": "custom_tool_call", "name": "exec", "call_id": "b", "input": text}),
        json!({"type": "custom_tool_call_output", "call_id": "b", "output": output}),
    ] {
        let record = json!({"type": "response_item", "payload": payload});
        file.write_all(format!("{record}\n").as_bytes()).unwrap();
    }
    let mut context = Context::default();
    Progress::new(TranscriptFormat::Codex).advance(file.path(), &mut |event| context.apply(event)).unwrap();
    context.skills();
});
