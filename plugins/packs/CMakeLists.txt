find_package(CURL REQUIRED)
find_package(LibArchive REQUIRED)
find_package(tomlplusplus REQUIRED)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)

# libcurl and libarchive bring some forty libraries, which toolhost would otherwise load at every start.
add_executable(toolhost-packs-helper helper/main.cpp)
target_link_libraries(toolhost-packs-helper PRIVATE toolhost::sdk CURL::libcurl LibArchive::LibArchive
                                                    tomlplusplus::tomlplusplus)
set_target_properties(toolhost-packs-helper PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${TOOLHOST_PLUGIN_BUILD_DIR})
install(TARGETS toolhost-packs-helper RUNTIME DESTINATION ${TOOLHOST_PLUGIN_INSTALL_DIR})

toolhost_find_sources(sources *.cpp)
list(FILTER sources EXCLUDE REGEX "/helper/main\\.cpp$")
toolhost_ship_plugin(packs ${sources})
target_include_directories(packs_code PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(packs_code PUBLIC PkgConfig::sodium)
add_dependencies(packs toolhost-packs-helper)
