#pragma once

#include "core/cli/app.hpp"

namespace toolhost::cli {

int serve(App& app, const Options& options);

int list_tools(App& app, const Options& options);
int call_tool(App& app, const Options& options);

int show_approvals(App& app, const Options& options);
int approve(App& app, const Options& options);
int reject(App& app, const Options& options);

int create_token(App& app, const Options& options);
int list_tokens(App& app, const Options& options);
int regenerate_token(App& app, const Options& options);
int revoke_token(App& app, const Options& options);

int set_secret(App& app, const Options& options);
int list_secrets(App& app, const Options& options);
int remove_secret(App& app, const Options& options);

int show_audit(App& app, const Options& options);

int create_backup(App& app, const Options& options);
int restore_backup(App& app, const Options& options);

int init(App& app, const Options& options);
int doctor(App& app, const Options& options);
int connect_client(App& app, const Options& options);
int renew_certificate(App& app, const Options& options);
int print_service(App& app, const Options& options);
int print_completion(App& app, const Options& options);
int print_manual(App& app, const Options& options);

int list_plugins(App& app, const Options& options);
int check_plugin(App& app, const Options& options);
int new_plugin(App& app, const Options& options);
int run_plugin_command(App& app, const Options& options);

}  // namespace toolhost::cli
