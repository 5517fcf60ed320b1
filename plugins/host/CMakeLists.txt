pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)

toolhost_find_sources(sources *.cpp)
toolhost_ship_plugin(host ${sources})
target_include_directories(host_code PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(host_code PUBLIC PkgConfig::re2 PkgConfig::sodium)
# Most of this declares tools and waits for programs, and builds sooner with less optimisation.
target_compile_options(host_code PRIVATE ${TOOLHOST_QUICK_BUILD_OPTIONS})
set_source_files_properties(files/diff.cpp files/scan.cpp PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)

toolhost_add_tests(host_test SOURCES ${sources_TESTS} LIBRARIES host_code)
