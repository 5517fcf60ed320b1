# A target's C++ sources in one directory compile as one translation unit, so that the headers and templates that they
# share are compiled once. Names in anonymous namespaces must therefore be unique within a directory.
# CMake keeps a source apart if it has compile options of its own, or SKIP_UNITY_BUILD_INCLUSION.

# A larger directory is divided, so that a change to one file stays quick to rebuild. `./dev lint` divides none.
set(TOOLHOST_UNITY_GROUP_BYTES 50000 CACHE STRING "Approximate size limit of the sources in one translation unit")

function(toolhost_group_sources target)
  get_target_property(target_directory ${target} SOURCE_DIR)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  list(LENGTH sources source_count)
  if(source_count LESS 2)
    return()
  endif()
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${target_directory} NORMALIZE)
    cmake_path(GET source PARENT_PATH directory)
    cmake_path(GET directory FILENAME name)
    file(SIZE ${source} source_bytes)
    math(EXPR bytes_in_${name} "${bytes_in_${name}} + ${source_bytes}")
    math(EXPR group_index "(${bytes_in_${name}} - ${source_bytes} / 2) / ${TOOLHOST_UNITY_GROUP_BYTES}")
    set(group ${name}_${group_index})
    set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  # Relative paths let clones share ccache's entries.
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP UNITY_BUILD_RELOCATABLE ON)
endfunction()

function(toolhost_enable_unity_build)
  toolhost_find_targets(targets ${PROJECT_SOURCE_DIR})
  foreach(target IN LISTS targets)
    toolhost_group_sources(${target})
  endforeach()
endfunction()
cmake_language(DEFER CALL toolhost_enable_unity_build)
