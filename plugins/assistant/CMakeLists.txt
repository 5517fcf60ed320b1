find_package(CURL REQUIRED)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)

toolhost_find_sources(sources *.cpp)
toolhost_ship_plugin(assistant ${sources})
target_include_directories(assistant_code PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(assistant_code PUBLIC CURL::libcurl PkgConfig::sodium)
toolhost_ship_transient_entries(assistant turns.lock)
toolhost_ship_command(assistant chat "Talk to the assistant; with a prompt, for one turn")
# This plugin waits for a model, and -O1 builds it sooner.
target_compile_options(assistant_code PRIVATE ${TOOLHOST_QUICK_BUILD_OPTIONS})

toolhost_add_tests(assistant_test SOURCES ${sources_TESTS} LIBRARIES assistant_code)
