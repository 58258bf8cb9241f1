# One target for each folder. A folder may use only those that it names, all of them on lower floors.
function(add_folder name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC absl::statusor absl::str_format absl::strings absl::time ${ARGN})
endfunction()

add_folder(host PkgConfig::cap PkgConfig::seccomp PkgConfig::utf8proc Threads::Threads)
add_folder(runtimes)
add_folder(cgroup host runtimes)
add_folder(process host runtimes)
add_folder(kube host runtimes CURL::libcurl nlohmann_json::nlohmann_json Threads::Threads)
add_folder(diagnosis cgroup process kube)
add_folder(exporter diagnosis PkgConfig::prometheus ZLIB::ZLIB ${CIVETWEB_CPP_LIBRARY} ${CIVETWEB_LIBRARY})
add_folder(agent exporter CLI11::CLI11)

# CLI11 is slow to compile, and only this file needs it.
set_source_files_properties(agent/flags.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# All but main(), for the program and for the tests that run in-process.
add_library(product ALIAS agent)

add_executable(cpulens agent/main.cc)
target_link_libraries(cpulens PRIVATE product)
set_target_properties(cpulens PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
