# The builds of `./dev sanitize` and `./dev fuzz`, which use Clang. See docs/hardening.md.
set(sanitize_dir ${PROJECT_SOURCE_DIR}/tests/sanitize)
if(TOOLHOST_SANITIZE MATCHES fuzzer)
  set(level -O1)
else()
  set(level -O0) # Optimising takes longer than it saves in the tests.
endif()

# Warnings are the ordinary build's business.
add_compile_options(${level} -fsanitize=${TOOLHOST_SANITIZE} -fno-sanitize-recover=all -gline-tables-only -w)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(-fsanitize=${TOOLHOST_SANITIZE})
if(TOOLHOST_SANITIZE STREQUAL thread)
  add_compile_definitions(TOOLHOST_THREAD_SANITIZER)
endif()

add_library(sanitizer_setup OBJECT ${sanitize_dir}/setup.c)
target_compile_definitions(sanitizer_setup PRIVATE REPORTS="${PROJECT_BINARY_DIR}/reports")
add_executable(planted_fault EXCLUDE_FROM_ALL ${sanitize_dir}/planted_fault.cpp)
set_target_properties(planted_fault PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)

# What the core's end-to-end tests load.
add_custom_target(core_under_test)
add_dependencies(core_under_test toolhost admin openapi echo everything frozen_c frozen_cpp)

# The two checks that are off, only in the files where a library trips them.
function(disable_library_checks target)
  # RapidJSON 1.1 sees whether its stack has room by adding to a pointer that starts as null.
  set_source_files_properties(${PROJECT_SOURCE_DIR}/core/mcp/rpc.cpp ${PROJECT_SOURCE_DIR}/sdk/src/json_test.cpp
                              TARGET_DIRECTORY ${target} PROPERTIES COMPILE_OPTIONS -fno-sanitize=pointer-overflow)
  # An assertion of Beast 1.81, which no release has, fails on an empty chunked body that arrives in pieces.
  set_source_files_properties(${PROJECT_SOURCE_DIR}/plugins/containers/engine/http.cpp TARGET_DIRECTORY ${target}
                              PROPERTIES COMPILE_DEFINITIONS BOOST_DISABLE_ASSERTS)
endfunction()

function(sanitize_targets)
  toolhost_find_targets(targets ${PROJECT_SOURCE_DIR})
  foreach(target IN LISTS targets)
    disable_library_checks(${target})
    if(target MATCHES "^(fixture_|released_sdk_plugin$)")
      add_dependencies(core_under_test ${target})
    endif()
    if(target STREQUAL ssh AND TOOLHOST_SANITIZE MATCHES address)
      target_sources(ssh PRIVATE ${sanitize_dir}/libssh2_leak.c)
      target_link_options(ssh PRIVATE LINKER:--wrap=libssh2_userauth_publickey_fromfile_ex)
    endif()
    get_target_property(type ${target} TYPE)
    get_target_property(link_options ${target} LINK_OPTIONS)
    if(type STREQUAL MODULE_LIBRARY)
      target_link_options(${target} PRIVATE LINKER:-z,undefs) # The sanitizer's runtime is in the program.
    elseif(type STREQUAL EXECUTABLE AND NOT TOOLHOST_SANITIZE MATCHES fuzzer)
      list(REMOVE_ITEM link_options -static) # The runtime needs the dynamic loader.
      set_target_properties(${target} PROPERTIES LINK_OPTIONS "${link_options};LINKER:--wrap=_exit")
      target_sources(${target} PRIVATE $<TARGET_OBJECTS:sanitizer_setup>)
    endif()
  endforeach()
endfunction()
cmake_language(DEFER CALL sanitize_targets)
