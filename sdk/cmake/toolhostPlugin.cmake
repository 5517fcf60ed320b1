# toolhost_add_plugin(NAME source...) builds NAME.so.
#
# The sources are compiled once, into the target NAME_code. Link the plugin's other libraries to that
# target, and link a test to it and to toolhost::testing.
function(toolhost_add_plugin name)
  add_library(${name}_code OBJECT ${ARGN})
  target_link_libraries(${name}_code PUBLIC toolhost::sdk)
  set_target_properties(${name}_code PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden
                                                CXX_VISIBILITY_PRESET hidden)
  add_library(${name} MODULE)
  target_link_libraries(${name} PRIVATE ${name}_code)
  target_link_options(${name} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin.map
                                      LINKER:--no-undefined,--gc-sections)
  set_target_properties(${name} PROPERTIES PREFIX "")
endfunction()
