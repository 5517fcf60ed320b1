cmake_minimum_required(VERSION 4.4)
project(my_plugin LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

find_package(toolhost REQUIRED PATHS [=[@SDK_PREFIX@]=])
toolhost_add_plugin(my_plugin plugin.cpp)

enable_testing()
add_executable(my_plugin_test plugin_test.cpp)
target_link_libraries(my_plugin_test PRIVATE my_plugin_code toolhost::testing)
add_test(NAME my_plugin COMMAND my_plugin_test)
