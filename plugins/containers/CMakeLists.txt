find_package(LibArchive REQUIRED)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-cpp)

# The built-in apps become a list of string literals.
file(GLOB apps CONFIGURE_DEPENDS apps/*.yml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${apps})
foreach(app IN LISTS apps)
  file(READ ${app} text)
  string(APPEND literals "R\"yaml(${text})yaml\",\n")
endforeach()
file(GENERATE OUTPUT built_in_apps.inc CONTENT "${literals}")

toolhost_find_sources(sources *.cpp)
toolhost_ship_plugin(containers ${sources})
toolhost_ship_transient_entries(containers locks)
target_include_directories(containers_code PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(containers_code PUBLIC Boost::headers LibArchive::LibArchive PkgConfig::re2 PkgConfig::sodium
                                             PkgConfig::yaml)
# Most of this plugin waits for the engine, and -O1 builds it in two thirds of the time.
target_compile_options(containers_code PRIVATE ${TOOLHOST_QUICK_BUILD_OPTIONS})

toolhost_add_tests(containers_test SOURCES ${sources_TESTS} LIBRARIES containers_code)
