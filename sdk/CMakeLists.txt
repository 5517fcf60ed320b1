find_package(RapidJSON REQUIRED)
find_package(utf8cpp REQUIRED)

# All that a plugin in C needs: the headers.
add_library(toolhost_abi INTERFACE)
target_include_directories(toolhost_abi INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                                  $<INSTALL_INTERFACE:include>)

# What a plugin in C++ links. Its headers need only the standard library.
toolhost_find_sources(sdk src/*.cpp)
add_library(toolhost_sdk STATIC ${sdk})
add_library(toolhost::sdk ALIAS toolhost_sdk)
target_include_directories(toolhost_sdk SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIRS} ${Boost_INCLUDE_DIRS})
target_compile_features(toolhost_sdk PUBLIC cxx_std_23)
target_link_libraries(toolhost_sdk PUBLIC toolhost_abi Threads::Threads)
# Every message passes through these, and -O3 vectorises their scans.
set_source_files_properties(src/json_parse.cpp src/json_write.cpp src/text.cpp PROPERTIES COMPILE_OPTIONS -O3
                            SKIP_PRECOMPILE_HEADERS ON)

# The host's side of the ABI. The core builds on it, and plugins' tests get it as toolhost::testing.
toolhost_find_sources(hosting hosting/*.cpp)
add_library(toolhost_hosting STATIC ${hosting})
add_library(toolhost::testing ALIAS toolhost_hosting)
target_include_directories(toolhost_hosting PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_link_libraries(toolhost_hosting PUBLIC toolhost_sdk)

include(cmake/toolhostPlugin.cmake)

foreach(example echo everything)
  toolhost_find_sources(sources examples/${example}/*.cpp)
  toolhost_add_plugin(${example} ${sources})
  set_target_properties(${example} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
endforeach()

toolhost_add_tests(sdk_test SOURCES ${sdk_TESTS} ${hosting_TESTS} LIBRARIES toolhost::testing)

include(cmake/Install.cmake)

# Never built here: this only shows the linter how the templates are compiled.
if(TOOLHOST_TESTS)
  add_library(templates OBJECT EXCLUDE_FROM_ALL templates/c/plugin.c templates/cpp/plugin.cpp
                                                templates/cpp/plugin_test.cpp)
  target_link_libraries(templates PRIVATE toolhost::sdk)
endif()
