find_package(GTest REQUIRED)
include(GoogleTest)

# Optimising tests would double the build for nothing.
add_compile_options(-O0 -U_FORTIFY_SOURCE)

add_library(test_support STATIC support/files.cc support/process.cc support/table.cc)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(test_support PUBLIC CPULENS_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data"
                                               CPULENS_TEST_CACHE="${PROJECT_SOURCE_DIR}/build/go-cache"
                                               CPULENS_BINARY="${PROJECT_BINARY_DIR}/cpulens")
target_link_libraries(test_support PUBLIC GTest::gmock GTest::gtest nlohmann_json::nlohmann_json absl::strings
                                          absl::str_format)

# Static, so that no loader runs before it is in its cgroup. The sanitizers cannot link such a program.
add_executable(runc support/runc.c)
set_target_properties(runc PROPERTIES COMPILE_OPTIONS "-O2;-Wall;-Wextra;-Werror" LINK_OPTIONS -static UNITY_BUILD OFF)

# One test program of the sources in a folder. Its tests are labelled with the folder's name.
function(add_test_folder name pattern)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/${pattern})
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE test_support GTest::gtest_main ${ARGN})
  add_dependencies(${name}_tests cpulens)
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                       PROPERTIES LABELS ${name} TIMEOUT 600)
endfunction()

function(add_python_tests folder name)
  foreach(subject IN LISTS ARGN)
    add_test(NAME ${name}.${subject} COMMAND /usr/bin/python3 -B -m unittest ${folder}.test_${subject}
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(${name}.${subject} PROPERTIES LABELS ${folder} TIMEOUT 300)
  endforeach()
endfunction()

if(CPULENS_FUZZ)
  add_executable(fuzzer fuzz/fuzzer.cc fuzz/targets.cc)
  target_include_directories(fuzzer PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(fuzzer PRIVATE product -fsanitize=fuzzer)
endif()

if(CPULENS_SANITIZE STREQUAL "thread")
  # No other unit test starts a thread in the product.
  add_test_folder(unit exporter_test.cc product)
else()
  add_test_folder(unit *.cc product)
  target_sources(unit_tests PRIVATE fuzz/targets.cc)
endif()

if(CPULENS_SANITIZE)
  target_compile_definitions(unit_tests PRIVATE CPULENS_SANITIZED)
  return()
endif()

# Nodes to point the binary at, and the binary as a server.
add_library(test_lab STATIC support/agent.cc support/cgroups.cc support/fake_node.cc support/http.cc
                            support/live_node.cc support/proc.cc)
target_compile_definitions(test_lab PRIVATE CPULENS_TEST_RUNC="$<TARGET_FILE:runc>")
target_link_libraries(test_lab PUBLIC test_support)
add_dependencies(test_lab runc)

# These only start the binary, which is $CPULENS if that is set.
if(CPULENS_TWO_UNITS)
  # For clang-tidy, which takes them as one unit.
  file(GLOB sources CONFIGURE_DEPENDS nodes/*.cc live/*.cc)
  target_sources(test_lab PRIVATE ${sources})
else()
  add_test_folder(nodes *.cc test_lab)
  add_test_folder(live *.cc test_lab PkgConfig::seccomp)
  add_python_tests(manifests Manifests check commands evidence gate image_files image_starts patches saved)
  add_python_tests(fleet Fleet recordings audit current inputs patches pools baseline since cluster publish)
  add_python_tests(released Released binary deploy version)
endif()
