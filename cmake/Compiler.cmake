# Each folder compiles as one unit, which takes a third of the time: most of it goes into the libraries' headers.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
endif()
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Nothing is exported, so the compiler may inline any function, and the linker drops those that nothing calls.
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
add_compile_options(-ffunction-sections -fdata-sections)
add_link_options(LINKER:--gc-sections)

set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG -D_FORTIFY_SOURCE=2")
add_compile_definitions(_GLIBCXX_ASSERTIONS CPULENS_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Werror -Wno-missing-field-initializers -fstack-protector-strong)
add_link_options(-pie LINKER:-z,relro,-z,now LINKER:--as-needed)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # These two misfire inside libstdc++'s optional and string (GCC bugs 80635 and 105329).
  add_compile_options(-Wno-maybe-uninitialized -Wno-restrict)
endif()

if(CPULENS_SANITIZE)
  add_compile_options(-fsanitize=${CPULENS_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g1)
  add_link_options(-fsanitize=${CPULENS_SANITIZE})
endif()
if(CPULENS_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
