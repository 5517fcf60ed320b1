#undef NDEBUG  // So that assert works in every build type.
#include <cassert>
#include <toolhost/testing.hpp>

int main() {
  toolhost::testing::Host host;
  assert(host.call("my_plugin_greet", R"({"name": "world"})").text == "Hello, world.");
  assert(host.call("my_plugin_greet", "{}").failed);
}
