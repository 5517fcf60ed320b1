//! Runs the real program, with a config and a state folder of its own.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

#[test]
fn greets() {
    let library = env::current_exe()
        .unwrap()
        .with_file_name("libmy_plugin.so");
    let config = Path::new(env!("CARGO_TARGET_TMPDIR")).join("test.toml");
    let text = format!(
        "state_dir = 'state'\n[plugins.my_plugin]\npath = '''{}'''\n",
        library.display()
    );
    fs::write(&config, text).unwrap();

    let output = Command::new("toolhost")
        .env(
            "PATH",
            format!(
                "{}:{}",
                r#"@PROGRAM_DIR@"#,
                env::var("PATH").unwrap_or_default()
            ),
        )
        .env("TOOLHOST_CONFIG", &config)
        .args(["call", "my_plugin_greet", "name=world"])
        .output()
        .expect("toolhost should be on PATH");

    assert_eq!(
        String::from_utf8_lossy(&output.stdout),
        "Hello, world.\n",
        "{output:?}"
    );
}
