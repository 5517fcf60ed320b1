find_package(CLI11 REQUIRED)
find_package(LibArchive REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(RapidJSON REQUIRED)
find_package(spdlog REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(tomlplusplus REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)

toolhost_find_sources(core *.cpp)
list(FILTER core EXCLUDE REGEX "/main\\.cpp$")
add_library(toolhost_core STATIC ${core})
target_include_directories(toolhost_core PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(toolhost_core PRIVATE BOOST_DLL_USE_STD_FS)
target_include_directories(toolhost_core SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIRS})
target_link_libraries(toolhost_core
  PUBLIC toolhost_hosting
  PRIVATE Boost::headers CLI11::CLI11 fmt::fmt OpenSSL::SSL PkgConfig::httplib PkgConfig::sodium spdlog::spdlog
          SQLite3::SQLite3 tomlplusplus::tomlplusplus ${CMAKE_DL_LIBS})

configure_file(base/build_info.hpp.in generated/core/base/build_info.hpp @ONLY)
target_include_directories(toolhost_core PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/generated)

# Presets, units and completion scripts become pairs of string literals, for setup/texts.cpp.
foreach(folder ${CMAKE_CURRENT_SOURCE_DIR}/setup/presets ${PROJECT_SOURCE_DIR}/packaging)
  file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*.toml ${folder}/*.steps ${folder}/toolhost.*)
  foreach(name IN LISTS names)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${name})
    file(READ ${folder}/${name} text)
    string(APPEND literals "{\"${name}\", R\"text(${text})text\"},\n")
  endforeach()
endforeach()
file(GENERATE OUTPUT generated/core/setup/embedded.inc CONTENT "${literals}")

# CLI11 takes longer to compile than the rest of this directory.
set_source_files_properties(cli/options.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(toolhost cli/main.cpp)
target_link_libraries(toolhost PRIVATE toolhost_core)
set_target_properties(toolhost PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                                          INSTALL_RPATH $ORIGIN/../${TOOLHOST_PLUGIN_INSTALL_DIR})
install(TARGETS toolhost RUNTIME DESTINATION bin)

# libarchive brings a dozen libraries, which toolhost would otherwise load at every start.
add_executable(toolhost-backup-helper backup/helper/main.cpp)
target_include_directories(toolhost-backup-helper PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(toolhost-backup-helper PRIVATE toolhost::sdk LibArchive::LibArchive PkgConfig::sodium)
set_target_properties(toolhost-backup-helper PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${TOOLHOST_PLUGIN_BUILD_DIR})
install(TARGETS toolhost-backup-helper RUNTIME DESTINATION ${TOOLHOST_PLUGIN_INSTALL_DIR})
add_dependencies(toolhost toolhost-backup-helper)

toolhost_add_tests(core_test SOURCES ${core_TESTS} LIBRARIES toolhost_core)
