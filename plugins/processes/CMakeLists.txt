pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)

# What the plugin and the supervisor share.
toolhost_find_sources(common common/*.cpp)
add_library(processes_common STATIC ${common})
target_include_directories(processes_common PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(processes_common PUBLIC toolhost::sdk)

toolhost_find_sources(supervisor supervisor/*.cpp)
add_executable(toolhost-supervisor ${supervisor})
target_link_libraries(toolhost-supervisor PRIVATE processes_common)
# Each job has one, and loading the shared C++ library would double its start-up time and memory.
target_link_options(toolhost-supervisor PRIVATE -static-libstdc++ -static-libgcc
                                                $<$<CONFIG:Release>:LINKER:--strip-debug>)
set_target_properties(toolhost-supervisor PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${TOOLHOST_PLUGIN_BUILD_DIR})
install(TARGETS toolhost-supervisor RUNTIME DESTINATION ${TOOLHOST_PLUGIN_INSTALL_DIR})

toolhost_find_sources(sources plugin.cpp commands/*.cpp jobs/*.cpp text/*.cpp tools/*.cpp)
toolhost_ship_plugin(processes ${sources})
target_link_libraries(processes_code PUBLIC processes_common PkgConfig::re2)
# The thread that reaps supervisors outlives the plugin's instances, so its code must stay loaded.
target_link_options(processes PRIVATE LINKER:-z,nodelete)
add_dependencies(processes toolhost-supervisor)
toolhost_ship_transient_entries(processes jobs unaudited)

toolhost_add_tests(processes_test SOURCES ${common_TESTS} ${supervisor_TESTS} ${sources_TESTS} LIBRARIES processes_code toolhost::testing)
if(TARGET processes_test)
  target_compile_definitions(processes_test PRIVATE PLUGIN_DIR="${TOOLHOST_PLUGIN_BUILD_DIR}")
  add_dependencies(processes_test toolhost-supervisor)
endif()
