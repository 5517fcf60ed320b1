# Where things land: build/toolhost finds build/plugins, and an installed one finds lib/toolhost/plugins.
set(TOOLHOST_PLUGIN_BUILD_DIR ${PROJECT_BINARY_DIR}/plugins)
set(TOOLHOST_PLUGIN_INSTALL_DIR lib/toolhost/plugins)

# Sets VARIABLE to the C++ sources below this folder, and VARIABLE_TESTS to the *_test.cpp among them.
function(toolhost_find_sources variable)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  set(tests ${sources})
  list(FILTER sources EXCLUDE REGEX "_test\\.cpp$")
  list(FILTER tests INCLUDE REGEX "_test\\.cpp$")
  set(${variable} ${sources} PARENT_SCOPE)
  set(${variable}_TESTS ${tests} PARENT_SCOPE)
endfunction()

# Sets VARIABLE to the targets that compile sources, in DIRECTORY and below it.
function(toolhost_find_targets variable directory)
  get_directory_property(candidates DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
  set(targets "")
  foreach(target IN LISTS candidates)
    get_target_property(type ${target} TYPE)
    if(NOT type MATCHES "^(UTILITY|INTERFACE_LIBRARY)$")
      list(APPEND targets ${target})
    endif()
  endforeach()
  get_directory_property(subdirectories DIRECTORY ${directory} SUBDIRECTORIES)
  foreach(subdirectory IN LISTS subdirectories)
    toolhost_find_targets(nested_targets ${subdirectory})
    list(APPEND targets ${nested_targets})
  endforeach()
  set(${variable} ${targets} PARENT_SCOPE)
endfunction()

# Names a shipped plugin's subcommand, so that --help lists it and it runs while the plugin is off.
function(toolhost_ship_command plugin command description)
  set(file ${TOOLHOST_PLUGIN_BUILD_DIR}/${command}.command)
  file(CONFIGURE OUTPUT ${file} CONTENT "${plugin} ${description}\n")
  install(FILES ${file} DESTINATION ${TOOLHOST_PLUGIN_INSTALL_DIR})
endfunction()

# Names the entries of a shipped plugin's data directory that backup and restore leave alone.
function(toolhost_ship_transient_entries plugin)
  set(file ${TOOLHOST_PLUGIN_BUILD_DIR}/${plugin}.transient)
  list(JOIN ARGN "\n" names)
  file(CONFIGURE OUTPUT ${file} CONTENT "${names}\n")
  install(FILES ${file} DESTINATION ${TOOLHOST_PLUGIN_INSTALL_DIR})
endfunction()

# A shipped plugin: toolhost_add_plugin, plus its place in the build and the installation.
function(toolhost_ship_plugin name)
  toolhost_add_plugin(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${TOOLHOST_PLUGIN_BUILD_DIR})
  install(TARGETS ${name} LIBRARY DESTINATION ${TOOLHOST_PLUGIN_INSTALL_DIR})
endfunction()
