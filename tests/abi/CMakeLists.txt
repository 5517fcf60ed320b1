# v1/ keeps plugin.h as it was when ABI version 1 was fixed. Never edit it: these plugins stand for all
# that were built against it, and abi.test.js loads them.
foreach(language c cpp)
  add_library(frozen_${language} MODULE EXCLUDE_FROM_ALL frozen.${language})
  target_include_directories(frozen_${language} PRIVATE v1)
  target_link_libraries(frozen_${language} PRIVATE Threads::Threads)
  set_target_properties(frozen_${language} PROPERTIES PREFIX "" C_STANDARD 11 CXX_STANDARD 20
                                                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/plugins)
  add_dependencies(tests frozen_${language})
endforeach()

# Today's headers, each compiled alone as strict C11, and the layout that they must keep.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/sdk/include/*.h)
foreach(header IN LISTS headers)
  cmake_path(GET header STEM name)
  file(CONFIGURE OUTPUT ${name}.c CONTENT "#include \"${header}\"\n")
  list(APPEND each_header ${CMAKE_CURRENT_BINARY_DIR}/${name}.c)
endforeach()
add_library(abi_layout OBJECT EXCLUDE_FROM_ALL layout.c ${each_header})
target_link_libraries(abi_layout PRIVATE toolhost_abi)
target_compile_options(abi_layout PRIVATE -pedantic-errors)
set_target_properties(abi_layout PROPERTIES C_STANDARD 11 C_EXTENSIONS OFF)
add_dependencies(tests abi_layout)

# The example `everything` as the released SDK builds it, from the repository's history. A checkout without that
# history leaves it out, and abi.test.js then skips.
set(released ${CMAKE_CURRENT_BINARY_DIR}/released)
if(NOT EXISTS ${released}/sdk)
  execute_process(COMMAND git -C ${PROJECT_SOURCE_DIR} archive --output=${released}.tar e323c6e sdk
                  RESULT_VARIABLE git_status ERROR_QUIET)
  if(NOT git_status EQUAL 0)
    return()
  endif()
  file(ARCHIVE_EXTRACT INPUT ${released}.tar DESTINATION ${released})
endif()
find_package(RapidJSON REQUIRED)
toolhost_find_sources(sources ${released}/sdk/src/*.cpp ${released}/sdk/examples/everything/*.cpp)
add_library(released_sdk_plugin MODULE EXCLUDE_FROM_ALL ${sources})
target_include_directories(released_sdk_plugin PRIVATE ${released}/sdk/include ${RAPIDJSON_INCLUDE_DIRS})
target_compile_options(released_sdk_plugin PRIVATE -w -O0 -U_FORTIFY_SOURCE -fno-sanitize=all)
target_link_options(released_sdk_plugin PRIVATE LINKER:--version-script=${released}/sdk/cmake/plugin.map)
set_target_properties(released_sdk_plugin PROPERTIES PREFIX "" CXX_STANDARD 20
                                                     LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/plugins)
add_dependencies(tests released_sdk_plugin)
