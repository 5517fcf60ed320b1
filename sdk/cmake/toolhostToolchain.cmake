# Stops unless CMake and the enabled compilers are recent enough. toolhost's own build and its CMake package include this.
if(CMAKE_VERSION VERSION_LESS 4.4)
  message(FATAL_ERROR "toolhost requires CMake 4.4 or newer, but this is CMake ${CMAKE_VERSION}.")
endif()

block()
  set(minimum_version_GNU 16)
  set(minimum_version_Clang 22)
  foreach(language C CXX)
    set(minimum_version ${minimum_version_${CMAKE_${language}_COMPILER_ID}})
    if(minimum_version AND CMAKE_${language}_COMPILER_VERSION VERSION_LESS minimum_version)
      message(FATAL_ERROR "toolhost requires GCC ${minimum_version_GNU} (or Clang ${minimum_version_Clang}) or newer, "
                          "but ${CMAKE_${language}_COMPILER} is version ${CMAKE_${language}_COMPILER_VERSION}.")
    endif()
  endforeach()
endblock()
