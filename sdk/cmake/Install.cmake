# What a plugin's author gets: headers, libraries, find_package(toolhost), pkg-config and the templates.
set(CMAKE_INSTALL_MESSAGE NEVER)
set_target_properties(toolhost_abi PROPERTIES EXPORT_NAME abi)
set_target_properties(toolhost_sdk PROPERTIES EXPORT_NAME sdk)
set_target_properties(toolhost_hosting PROPERTIES EXPORT_NAME testing)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(toolhostConfigVersion.cmake COMPATIBILITY SameMajorVersion)
configure_file(cmake/toolhost.pc.in toolhost.pc @ONLY)

install(TARGETS toolhost_abi toolhost_sdk toolhost_hosting EXPORT toolhostTargets ARCHIVE DESTINATION lib)
install(EXPORT toolhostTargets NAMESPACE toolhost:: DESTINATION lib/cmake/toolhost)
install(FILES cmake/toolhostConfig.cmake cmake/toolhostPlugin.cmake cmake/toolhostToolchain.cmake cmake/plugin.map
              ${CMAKE_CURRENT_BINARY_DIR}/toolhostConfigVersion.cmake DESTINATION lib/cmake/toolhost)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/toolhost.pc DESTINATION lib/pkgconfig)
install(DIRECTORY include/toolhost DESTINATION include)
install(DIRECTORY templates DESTINATION share/toolhost)

# The same goes into build/sdk-prefix, so that `toolhost plugin new` works without installing anything.
file(GLOB_RECURSE shipped_files CONFIGURE_DEPENDS cmake/* include/* templates/*)
set(prefix ${PROJECT_BINARY_DIR}/sdk-prefix)
add_custom_command(
  OUTPUT ${prefix}/.complete
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${prefix}
  COMMAND ${CMAKE_COMMAND} -E env --unset=DESTDIR ${CMAKE_COMMAND} --install . --prefix ${prefix}
  COMMAND ${CMAKE_COMMAND} -E touch ${prefix}/.complete
  DEPENDS toolhost_sdk toolhost_hosting ${shipped_files}
  COMMENT "Laying out the SDK in sdk-prefix"
  VERBATIM)
add_custom_target(sdk_prefix ALL DEPENDS ${prefix}/.complete)
