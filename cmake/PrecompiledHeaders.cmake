# Parsing the standard headers takes about two seconds in each translation unit, so they are precompiled, once for each
# optimisation level. `./dev lint` configures without this.
set(precompiled_headers <algorithm> <array> <atomic> <chrono> <condition_variable> <filesystem> <functional> <future>
                        <map> <memory> <mutex> <optional> <ranges> <set> <span> <string> <thread> <unordered_map> <vector>)

# A precompiled header is valid only under the options that it was built with, so every target gets these.
add_compile_options(-fPIC -pthread "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")

function(toolhost_precompile_headers target)
  get_target_property(sources ${target} SOURCES)
  get_target_property(standard ${target} CXX_STANDARD)
  if(sources MATCHES "\\.c(;|$)" OR NOT sources MATCHES "\\.cpp" OR NOT standard EQUAL CMAKE_CXX_STANDARD)
    return()
  endif()
  get_target_property(level_options ${target} COMPILE_OPTIONS)
  list(FILTER level_options INCLUDE REGEX "-O[0-9]|_FORTIFY_SOURCE")
  string(MAKE_C_IDENTIFIER "standard_headers${level_options}" header_target)
  if(NOT TARGET ${header_target})
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cpp CONTENT "")
    add_library(${header_target} OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/empty.cpp)
    target_compile_options(${header_target} PRIVATE ${level_options})
    target_precompile_headers(${header_target} PRIVATE ${precompiled_headers})
    # A precompiled header's bytes differ in each build, so ccache hashes this file instead (pch_external_checksum).
    foreach(extension gch pch) # GCC's and Clang's
      file(CONFIGURE OUTPUT CMakeFiles/${header_target}.dir/cmake_pch.hxx.${extension}.sum
           CONTENT "${CMAKE_CXX_COMPILER_VERSION} ${precompiled_headers}")
    endforeach()
  endif()
  target_precompile_headers(${target} REUSE_FROM ${header_target})
endfunction()

function(toolhost_enable_precompiled_headers)
  toolhost_find_targets(targets ${PROJECT_SOURCE_DIR})
  foreach(target IN LISTS targets)
    toolhost_precompile_headers(${target})
  endforeach()
endfunction()
cmake_language(DEFER CALL toolhost_enable_precompiled_headers)
