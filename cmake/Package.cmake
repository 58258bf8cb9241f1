# packaging/deb/build installs these too, and adds the unit, the man page and the completions.
include(GNUInstallDirs)
install(TARGETS cpulens)
install(PROGRAMS deploy/kubectl-cpulens TYPE BIN OPTIONAL)
