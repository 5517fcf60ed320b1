#include <toolhost/prompts.hpp>

namespace toolhost {

Fields<Typing> Typing::fields() {
  return {arg(&Typing::argument, "argument", ""), arg(&Typing::value, "value", ""),
          arg(&Typing::context, "context", "")};
}

void add_completion(const Plugin& plugin, std::string_view name,
                    std::function<std::vector<std::string>(const Typing&)> suggest) {
  make_offer(plugin.host(), TH_KIND_COMPLETION, json_object({{"name", name}}),
             typed_handler(Typing::fields(), [suggest = std::move(suggest)](const Typing& typing) {
               return json_object({{"values", suggest(typing)}});
             }));
}

}  // namespace toolhost
