# One libFuzzer program for each family of parsers, made of only the sources that it needs. See docs/hardening.md.
find_package(CURL REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(spdlog REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(tomlplusplus REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)

# add_fuzz_library(NAME FOLDER pattern...): outside a fuzzing build it has no sources, only the folder's headers.
function(add_fuzz_library name folder)
  if(NOT TOOLHOST_SANITIZE MATCHES fuzzer OR NOT ARGN)
    add_library(${name} INTERFACE)
  else()
    list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/${folder}/)
    toolhost_find_sources(sources ${ARGN})
    add_library(${name} STATIC EXCLUDE_FROM_ALL ${sources})
    target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/${folder})
    target_link_libraries(${name} PRIVATE fuzz_support)
  endif()
  target_include_directories(${name} INTERFACE ${PROJECT_SOURCE_DIR}/${folder})
endfunction()

# add_fuzzer(NAME FOLDER pattern...): NAME.cpp with these sources. Other builds show it to the linter alone.
function(add_fuzzer name folder)
  add_fuzz_library(fuzz_${name}_parsers ${folder} ${ARGN})
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE fuzz_${name}_parsers fuzz_support)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endfunction()

add_library(fuzz_support STATIC EXCLUDE_FROM_ALL support.cpp)
target_include_directories(fuzz_support PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/core/generated)
target_link_libraries(fuzz_support
  PUBLIC toolhost::testing Boost::headers CURL::libcurl OpenSSL::SSL PkgConfig::httplib PkgConfig::re2 PkgConfig::sodium
         spdlog::spdlog SQLite3::SQLite3 tomlplusplus::tomlplusplus)

add_fuzzer(engine plugins/containers common.cpp engine/engine.cpp engine/http.cpp engine/logs.cpp engine/programs.cpp
           model/masking.cpp model/node.cpp)
add_fuzzer(http core http/connection.cpp http/exchange.cpp http/head.cpp http/socket.cpp config/address.cpp mcp/rpc.cpp)
add_fuzzer(isolation core isolation/frame.cpp)
add_fuzzer(messages core calls/*.cpp config/*.cpp mcp/*.cpp stdio/*.cpp store/*.cpp)
add_fuzzer(providers plugins/assistant providers/*.cpp)
add_fuzzer(schemas sdk)
add_fuzzer(templates plugins/buttons shell/*.cpp ../../core/mcp/uri_template.cpp)

add_fuzz_library(fuzz_base core base/*.cpp)
foreach(name http isolation messages)
  target_link_libraries(fuzz_${name} PRIVATE fuzz_base)
endforeach()
