cmake_minimum_required(VERSION 4.4)
project(my_plugin LANGUAGES C)

find_package(toolhost REQUIRED PATHS [=[@SDK_PREFIX@]=])
add_library(my_plugin MODULE plugin.c)
target_link_libraries(my_plugin PRIVATE toolhost::abi)
set_target_properties(my_plugin PROPERTIES PREFIX "" C_STANDARD 23 C_VISIBILITY_PRESET hidden)

# The tests run the real program, with a config and a state folder of their own.
enable_testing()
find_program(TOOLHOST toolhost HINTS [=[@PROGRAM_DIR@]=] REQUIRED)
file(WRITE ${PROJECT_BINARY_DIR}/test.toml "state_dir = 'state'\n[plugins.my_plugin]\npath = 'my_plugin.so'\n")
add_test(NAME check COMMAND ${TOOLHOST} --config test.toml plugin check my_plugin.so)
add_test(NAME greets COMMAND ${TOOLHOST} --config test.toml call my_plugin_greet name=world)
set_tests_properties(greets PROPERTIES PASS_REGULAR_EXPRESSION "Hello, world\\.")
