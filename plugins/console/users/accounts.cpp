#include "users/accounts.hpp"

#include <algorithm>
#include <ctime>
#include <toolhost/digest.hpp>

#include "users/passwords.hpp"

namespace toolhost::console {
namespace {

constexpr size_t kMaxUsers = 100;
constexpr size_t kMaxNameLength = 32;
/// Of sessions, and of links, for each user. One more ends the oldest.
constexpr size_t kMaxPasses = 20;

/// Leaves an edit without writing: the link or the password is not, or no longer, good.
struct NoProof : std::exception {};

/// A pass with more time left than `life` was issued before the clock was set back, so its age is unknown.
bool has_expired(const Pass& pass, std::chrono::seconds life) {
  const std::chrono::seconds remaining{pass.expires - std::time(nullptr)};
  return remaining.count() <= 0 || remaining > life + std::chrono::minutes(1);
}

void add_pass(std::vector<Pass>& passes, std::string_view secret, std::chrono::seconds life, bool by_link = false) {
  std::erase_if(passes, [&](const Pass& pass) { return has_expired(pass, life); });
  if (passes.size() >= kMaxPasses) passes.erase(passes.begin());
  passes.push_back({digest(secret), std::time(nullptr) + life.count(), by_link});
}

std::optional<SignedIn> holder_of(const std::vector<User>& users, std::vector<Pass> User::* passes,
                                  const std::string& hash) {
  const std::chrono::seconds life = passes == &User::links ? kLinkLife : kSessionLife;
  for (const User& user : users) {
    for (const Pass& pass : user.*passes) {
      if (pass.hash == hash && !has_expired(pass, life)) return SignedIn{user, pass};
    }
  }
  return std::nullopt;
}

User* named(std::vector<User>& users, std::string_view name) {
  const auto found = std::ranges::find(users, user_name(name), &User::name);
  return found != users.end() ? &*found : nullptr;
}

User& required(std::vector<User>& users, std::string_view name) {
  if (User* user = named(users, name)) return *user;
  std::vector<std::string> names(users.size());
  std::ranges::transform(users, names.begin(), &User::name);
  throw Error(cat("There is no console user \"", abridge(name, 80), "\". ",
                  names.empty() ? "`toolhost console` makes the first." : cat("There are: ", join(names, ", "), '.')));
}

User& add(Book& book, const std::string& name, Role role) {
  std::vector<User>& users = book.users;
  if (name.empty() || name.size() > kMaxNameLength ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-") != std::string::npos) {
    throw Error(cat("A user's name has 1 to ", kMaxNameLength, " letters from a to z, digits, '.', '_' and '-'."));
  }
  if (name == "owner") throw Error("In the audit log, \"owner\" is the command line. Choose another name.");
  if (named(users, name) != nullptr) throw Error(cat("There is a user \"", name, "\" already. Choose another name."));
  if (users.size() >= kMaxUsers) throw Error(cat("The console has at most ", kMaxUsers, " users. Remove one first."));
  users.push_back({.name = name, .role = role, .account = random_hex(16)});
  if (book.removed.contains(name)) users.back().predecessors = book.removed.at(name);
  return users.back();
}

void check_not_last_admin(const std::vector<User>& users, const User& user) {
  if (user.role != Role::admin || std::ranges::count(users, Role::admin, &User::role) > 1) return;
  throw Error(cat(user.name, " is the last admin, who cannot be removed or demoted. Make another admin first."));
}

std::string new_hash(const UserChange& change, bool dry_run) {
  if (!change.password) return "";
  check_new_password(*change.password);
  return dry_run ? "" : hash_password(*change.password);
}

}  // namespace

Fields<Pass> Pass::fields() {
  return {arg(&Pass::hash, "hash", ""), arg(&Pass::expires, "expires", ""), arg(&Pass::by_link, "by_link", "")};
}

Fields<User> User::fields() {
  return {arg(&User::name, "name", ""),
          arg(&User::role, "role", ""),
          arg(&User::account, "account", ""),
          arg(&User::password_hash, "password_hash", ""),
          arg(&User::sessions, "sessions", ""),
          arg(&User::links, "links", ""),
          arg(&User::predecessors, "predecessors", "")};
}

Fields<Book> Book::fields() { return {arg(&Book::users, "users", ""), arg(&Book::removed, "removed", "")}; }

Fields<ShownUser> ShownUser::fields() {
  return {arg(&ShownUser::name, "name", "Their name"), arg(&ShownUser::role, "role", "What they may do"),
          arg(&ShownUser::has_password, "has_password", "Without one, they sign in only by `toolhost console`")};
}

Fields<UserChange> UserChange::fields() {
  return {arg(&UserChange::name, "name", "The user's name"),
          arg(&UserChange::role, "role", "A viewer reads, an operator also changes, an admin does everything"),
          arg(&UserChange::password, "password", "At least 10 characters").secret()};
}

ShownUser shown(const User& user) { return {user.name, user.role, !user.password_hash.empty()}; }

std::string user_name(std::string_view typed) { return lower_case(trim(typed)); }

std::vector<User> Accounts::list() const { return store_.read<Book>(kDocument).users; }

std::optional<User> Accounts::find(std::string_view name) const {
  std::vector<User> users = list();
  const User* user = named(users, name);
  return user != nullptr ? std::optional(*user) : std::nullopt;
}

User Accounts::require(std::string_view name) const {
  std::vector<User> users = list();
  return required(users, name);
}

User Accounts::edit(const Edit& change, bool dry_run) {
  if (dry_run) {
    auto book = store_.read<Book>(kDocument);
    return change(book);
  }
  User changed;
  store_.update<Book>(kDocument, [&](Book& book) { changed = change(book); });
  return changed;
}

User Accounts::create(const UserChange& user, bool dry_run) {
  const std::string hash = new_hash(user, dry_run);
  const auto add_user = [&](Book& book) {
    User& added = add(book, user_name(user.name), user.role.value_or(Role::viewer));
    added.password_hash = hash;
    return added;
  };
  return edit(add_user, dry_run);
}

User Accounts::update(const UserChange& change, bool dry_run, std::string_view kept) {
  if (!change.role && !change.password) throw Error("Give a role, a password or both.");
  const std::string hash = new_hash(change, dry_run);
  const auto update_user = [&](Book& book) {
    User& user = required(book.users, change.name);
    if (change.role && change.role != Role::admin) check_not_last_admin(book.users, user);
    user.role = change.role.value_or(user.role);
    if (!change.password) return user;
    user.password_hash = hash;
    user.links.clear();
    std::erase_if(user.sessions, [&](const Pass& session) { return session.hash != kept; });
    if (!kept.empty() && user.sessions.empty()) throw Error("Your session has ended. Sign in again.");
    for (Pass& session : user.sessions) session.by_link = false;
    return user;
  };
  return edit(update_user, dry_run);
}

User Accounts::remove(std::string_view name, bool dry_run) {
  const auto remove_user = [&](Book& book) {
    User user = required(book.users, name);
    check_not_last_admin(book.users, user);
    std::erase_if(book.users, [&](const User& other) { return other.name == user.name; });
    ++book.removed[user.name];
    return user;
  };
  User removed = edit(remove_user, dry_run);
  if (!dry_run) withdraw_approvals(removed);
  return removed;
}

void Accounts::withdraw_approvals(const User& user) const {
  const JsonDocument all = owner_.approvals();
  for (const Json approval : all["approvals"].items()) {
    const std::string_view caller = approval["caller"].string();
    if (caller != user.caller() && caller != user.assistant()) continue;
    const auto answer = approval["state"].string() == "waiting" ? Owner::Answer::reject : Owner::Answer::revoke;
    try {
      owner_.answer({std::string(approval["id"].string()), answer, cat("the removal of ", user.name), Role::admin});
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it has gone by itself, with the call that waited.
    }
  }
}

User Accounts::first_admin() {
  return edit([](Book& book) {
    if (const auto admin = std::ranges::find(book.users, Role::admin, &User::role); admin != book.users.end())
      return *admin;
    std::string name = "admin";
    for (int number = 2; named(book.users, name) != nullptr; ++number) name = cat("admin", number);
    return add(book, name, Role::admin);
  });
}

std::string Accounts::make_link(std::string_view name) {
  std::string code = random_hex(20);
  edit([&](Book& book) {
    User& user = required(book.users, name);
    add_pass(user.links, code, kLinkLife);
    return user;
  });
  return code;
}

std::optional<User> Accounts::sign_in_by_link(std::string_view code, std::string_view secret) try {
  return edit([&](Book& book) {
    const auto holder = holder_of(book.users, &User::links, digest(code));
    if (!holder) throw NoProof();
    User& user = required(book.users, holder->user.name);
    std::erase_if(user.links, [&](const Pass& link) { return link.hash == holder->session.hash; });
    add_pass(user.sessions, secret, kSessionLife, true);
    return user;
  });
} catch (const NoProof&) {
  return std::nullopt;
}

std::optional<User> Accounts::sign_in(std::string_view name, std::string_view password, std::string_view secret) try {
  const std::string hash = find(name).value_or(User{}).password_hash;
  if (!password_matches(hash, password)) return std::nullopt;
  return edit([&](Book& book) {
    User* user = named(book.users, name);
    if (user == nullptr || user->password_hash != hash) throw NoProof();
    add_pass(user->sessions, secret, kSessionLife);
    return *user;
  });
} catch (const NoProof&) {
  return std::nullopt;
}

void Accounts::sign_out(const SignedIn& who) {
  edit([&](Book& book) {
    User& user = required(book.users, who.user.name);
    std::erase_if(user.sessions, [&](const Pass& session) { return session.hash == who.session.hash; });
    return user;
  });
}

std::optional<SignedIn> Accounts::find_session(std::string_view secret) const {
  return holder_of(list(), &User::sessions, digest(secret));
}

bool Accounts::still_holds(const SignedIn& who) const {
  const auto now = holder_of(list(), &User::sessions, who.session.hash);
  return now && now->user.role == who.user.role;
}

}  // namespace toolhost::console
