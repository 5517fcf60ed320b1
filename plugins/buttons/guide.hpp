// What a model is told about buttons.
#pragma once

namespace toolhost::buttons {

inline constexpr const char* kInstructions =
    "Buttons are saved commands that run through execute_button once a person has granted them. Look up buttons, "
    "machines and profiles before you create or change one, and reuse a duplicate: a button with the same name, or the "
    "same command and targets; a machine with the same host, port and user; a profile with the same user and folder. "
    "Write for bash on Linux and macOS, and for PowerShell on Windows. Move `cd` and `sudo -u` out of a command and "
    "into a profile. The help tool has more.";

inline constexpr const char* kGuide = R"guide(BUTTONS

A button is a saved command. It runs on the toolhost machine, or on the SSH machines in its machine_ids. A profile
holds a user and a folder that several buttons can share. A pack is a signed set of ready-made buttons.

LOOK UP FIRST

Before you create or change anything, use list_buttons or get_button, list_categories, list_machines and list_profiles.
Ids and names both work, in any letter case. Reuse or update a duplicate, and tell the user that you did:
- a button with the same name, or with the same command and targets;
- a machine with the same host, port and user;
- a profile with the same user and folder.
An update changes only the fields that you give. An empty value clears one.

WRITE THE COMMAND FOR ITS SYSTEM

Linux and macOS run it in bash, but macOS has BSD tools and no systemd. Windows runs it in PowerShell, not cmd. Check the
machine's os, and set the button's. Set show_output if the user wants to see the result, and confirm_before_run if
the command stops, deletes or restarts something.

KEEP cd AND sudo -u OUT OF THE COMMAND

For "run sudo -u www-data bash -c 'cd /var/www/myapp && git pull' on my server":
1. Find the server in list_machines, or add it with create_machine.
2. Find or create a profile with run_as_user "www-data" and working_dir "/var/www/myapp".
3. create_button with the command "git pull", that profile_id, and the server's id in machine_ids.
A profile's user replaces the button's run_as, even when it is empty. For root alone, run_as "root" is enough.

VARIABLES

Write {{name}} where a value goes, and give values in execute_button's variables. Never add quotes to a value: it always
stays one piece of text, or is refused. The button's variables field holds rules: default, choices, pattern, type,
secret, allow_dash. A blank value is refused unless the default is "". To rename a variable, rename its rules in the
same call. list_variable_values has suggestions. A variable that stands as the program or a script makes the button a
free shell, for admins only, unless it has choices. Go templates such as {{.Names}} are left alone.

RUNNING

execute_button passes three gates. A refusal says how the owner opens it: pass that on, and look for no other way in.
1. allow_execution, in toolhost's config file.
2. The button's mcp_executable. Ask for it with grant_buttons, which a person must approve. Any change to its name,
   command, user, profile, variable rules or machines withdraws it.
3. confirm_before_run. The answer has requires_confirmation and the exact command. Show it to the user, wait for them to
   approve, then repeat the call with confirmed=true.
With several targets, give machine: one of them, or "all". dry_run shows the resolved command and runs nothing.
Terminal mode cannot run from here. For output past 4 KB, or a long run, use read with the reply's process_id.

PACKS

list_packs shows the gallery. install_pack grants nothing; grant_buttons takes a pack_id. update_pack keeps the user's
edits. import_commandeck brings over a Commandeck config folder.
)guide";

}  // namespace toolhost::buttons
