# GCC 16's libstdc++ is newer than Debian's, so toolhost ships a copy beside its plugins. The programs load that copy,
# and plugins and system libraries then share it: a process has one C++ runtime.
find_file(compiler_runtime libstdc++.so PATHS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES} NO_DEFAULT_PATH NO_CACHE REQUIRED)
set(shipped_runtime ${TOOLHOST_PLUGIN_BUILD_DIR}/libstdc++.so.6)
add_custom_command(OUTPUT ${shipped_runtime} DEPENDS ${compiler_runtime}
                   COMMAND ${CMAKE_STRIP} --strip-unneeded -o ${shipped_runtime} ${compiler_runtime}
                   COMMENT "Copying the C++ runtime" VERBATIM)
add_custom_target(cxx_runtime DEPENDS ${shipped_runtime})
install(FILES ${shipped_runtime} DESTINATION ${TOOLHOST_PLUGIN_INSTALL_DIR})

# A run path is the same in the build and the installation. CMake would otherwise pad the build's with empty entries,
# which make the dynamic loader search the working directory.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
# Unlike DT_RUNPATH, DT_RPATH takes precedence over an older libstdc++ in LD_LIBRARY_PATH.
add_link_options(LINKER:--disable-new-dtags)

function(toolhost_set_runtime_paths)
  toolhost_find_targets(targets ${PROJECT_SOURCE_DIR})
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    get_target_property(link_options ${target} LINK_OPTIONS)
    if(NOT type STREQUAL EXECUTABLE OR link_options MATCHES "-static")
      continue()
    endif()
    get_target_property(output_directory ${target} RUNTIME_OUTPUT_DIRECTORY)
    if(NOT output_directory)
      get_target_property(output_directory ${target} BINARY_DIR)
    endif()
    cmake_path(RELATIVE_PATH TOOLHOST_PLUGIN_BUILD_DIR BASE_DIRECTORY ${output_directory} OUTPUT_VARIABLE relative_path)
    string(REGEX REPLACE "/\\.$" "" run_path "$ORIGIN/${relative_path}")
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH ${run_path})
    add_dependencies(${target} cxx_runtime)
  endforeach()
endfunction()
cmake_language(DEFER CALL toolhost_set_runtime_paths)
