# packaging/deb/build installs these too, and adds the unit, the man page and the completions.
include(GNUInstallDirs)
install(TARGETS cpulens)
install(PROGRAMS deploy/kubectl-cpulens TYPE BIN OPTIONAL)

# All of cpulens as archives, which packaging/static/link makes into the static program.
add_library(entry STATIC EXCLUDE_FROM_ALL src/cli/main.cc packaging/static/no_dlopen.c)
target_link_libraries(entry PRIVATE product)
get_property(folders DIRECTORY src PROPERTY BUILDSYSTEM_TARGETS)
list(REMOVE_ITEM folders cpulens)
install(TARGETS entry ${folders} ARCHIVE DESTINATION cpulens COMPONENT relink EXCLUDE_FROM_ALL)
