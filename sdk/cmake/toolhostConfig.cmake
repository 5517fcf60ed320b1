include(${CMAKE_CURRENT_LIST_DIR}/toolhostToolchain.cmake)
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/toolhostTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/toolhostPlugin.cmake)

# A test program runs outside toolhost, so it needs the compiler's libstdc++, which may be newer than the system's.
block()
  find_file(toolhost_runtime libstdc++.so PATHS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES} NO_DEFAULT_PATH NO_CACHE)
  if(toolhost_runtime)
    cmake_path(GET toolhost_runtime PARENT_PATH runtime_directory)
    set_property(TARGET toolhost::testing APPEND PROPERTY INTERFACE_LINK_OPTIONS "LINKER:-rpath,${runtime_directory}")
  endif()
endblock()
