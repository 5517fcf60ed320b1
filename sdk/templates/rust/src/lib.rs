mod toolhost;

use toolhost::{Call, Host};

const GREET: &str = r#"{
  "name": "my_plugin_greet",
  "description": "Greets someone by name.",
  "effect": "read",
  "input_schema": {
    "type": "object",
    "properties": {"name": {"type": "string", "description": "Whom to greet"}},
    "required": ["name"],
    "additionalProperties": false
  }
}"#;

fn greet(call: &Call) -> Result<String, String> {
    match call.argument("name").unwrap_or_default().trim() {
        "" => Err("The name is empty. Say whom to greet.".into()),
        name => Ok(format!("Hello, {name}.")),
    }
}

/// Runs when toolhost starts the plugin.
fn start(host: &Host) -> Result<(), String> {
    host.tool(GREET, greet)
}
