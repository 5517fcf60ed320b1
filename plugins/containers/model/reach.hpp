// Whether a request reaches the host. Containers, stacks, catalog apps and Swarm services are all judged here, as a
// resolved Compose model.
#pragma once

#include "work.hpp"

namespace toolhost::containers {

/// Each setting of `model` that is not known to stay within a container, in words.
Strings unconfined_settings(Json model);

/// Those, and each mount, volume and network that leads out, given what is on the engine now.
Strings host_reach(const Work& work, Json model, bool on_swarm = false);

/// Why an inspected volume or network leads to the host, or "".
std::string volume_reach(Json volume);
std::string network_reach(Json network);

/// Makes the call destructive and for admins if there is any reach, and says why.
Preview guard_host(Preview preview, const Strings& reach);

/// Makes the missing folders that `model` mounts from the apps' data folder, which the engine would give to root.
void make_app_folders(const Work& work, Json model);

/// The account as which catalog apps are told to run: ours, unless that is root's or the engine is elsewhere.
std::pair<uid_t, gid_t> app_account(const Work& work);

}  // namespace toolhost::containers
