add_custom_target(bench)
foreach(program floor mcpload spawn)
  add_executable(bench_${program} EXCLUDE_FROM_ALL ${program}.cpp)
  set_target_properties(bench_${program} PROPERTIES OUTPUT_NAME ${program})
  add_dependencies(bench bench_${program})
endforeach()
# Built with the tests too, so that CI notices when they break.
add_dependencies(tests bench)
