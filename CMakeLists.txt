cmake_minimum_required(VERSION 3.25)
file(STRINGS VERSION version)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS VERSION)
project(cpulens VERSION ${version} LANGUAGES C CXX
        DESCRIPTION "Shows how many CPUs the program in each container believes it has")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

option(BUILD_TESTING "Build the tests" ON)
option(CPULENS_FUZZ "Build the fuzz targets with libFuzzer; needs clang" OFF)
option(CPULENS_TWO_UNITS "Compile src as two units: quicker from scratch, slower after an edit" OFF)
set(CPULENS_SANITIZE "" CACHE STRING "What to pass to -fsanitize, such as address,undefined")

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
add_subdirectory(src)
include(cmake/Package.cmake)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
