pkg_check_modules(libssh2 REQUIRED IMPORTED_TARGET libssh2)

# What the plugin and its helper share.
toolhost_find_sources(common commands/*.cpp transport/*.cpp remote/*.cpp)
add_library(ssh_common STATIC ${common})
target_include_directories(ssh_common PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(ssh_common PUBLIC toolhost::sdk PRIVATE PkgConfig::libssh2)

toolhost_find_sources(helper helper/*.cpp)
add_executable(toolhost-ssh-helper ${helper})
target_link_libraries(toolhost-ssh-helper PRIVATE ssh_common)

# Each remote command starts one, so it loads no library.
add_executable(toolhost-ssh-link link/main.c)
target_link_options(toolhost-ssh-link PRIVATE -static)

set_target_properties(toolhost-ssh-helper toolhost-ssh-link PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                                                       ${TOOLHOST_PLUGIN_BUILD_DIR})
install(TARGETS toolhost-ssh-helper toolhost-ssh-link RUNTIME DESTINATION ${TOOLHOST_PLUGIN_INSTALL_DIR})

toolhost_find_sources(sources plugin.cpp broker_client.cpp context.cpp files/*.cpp machines/*.cpp tools/*.cpp)
toolhost_ship_plugin(ssh ${sources})
target_link_libraries(ssh_code PUBLIC ssh_common)
# Transfers and the thread that reaps the broker outlive their instance, so the code must stay loaded.
target_link_options(ssh PRIVATE LINKER:-z,nodelete)
add_dependencies(ssh toolhost-ssh-helper toolhost-ssh-link)
