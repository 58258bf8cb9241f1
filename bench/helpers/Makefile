# Builds the benchmark's programs in the current directory: make -f .../bench/helpers/Makefile
here := $(dir $(lastword $(MAKEFILE_LIST)))
VPATH := $(here) $(here)gain $(here)../../tests/support $(here)../../tests/live/programs
CFLAGS := -O2 -Wall -Wextra -Werror
CXXFLAGS := -std=c++20 $(CFLAGS)
LDFLAGS := -static

.DELETE_ON_ERROR:
all: runc floor plain pause ticker-go Ticker.class count-go count-openmp \
  load service-go Service.class service-gomp service-llvm service-blas

# cpulens knows a container's launcher and its sandbox by these names.
runc: runc.c
	$(LINK.c) $< -o $@
pause: ticker.cc
	$(LINK.cc) -DNEVER_WAKE $< -o $@
plain: ticker.cc
	$(LINK.cc) $< -o $@
ticker-go: ticker.go
	GOCACHE=$(CURDIR)/../go-cache CGO_ENABLED=0 go build -o $@ $<
Ticker.class: Ticker.java
	javac -d . $<
count-go: count.go
	GOCACHE=$(CURDIR)/../go-cache CGO_ENABLED=0 go build -o $@ $<
count-openmp: count_openmp.c
	$(CC) $(CFLAGS) -fopenmp $< -o $@
service-go: service.go
	GOCACHE=$(CURDIR)/../go-cache CGO_ENABLED=0 go build -o $@ $<
Service.class: Service.java
	javac -d . $<
service-gomp: native.c
	$(CC) $(CFLAGS) -fopenmp $< -o $@
service-llvm: native.c
	$(CC) $(CFLAGS) -fopenmp $< -o $@ -Wl,--as-needed -l:libomp.so.5
service-blas: native.c
	$(CC) $(CFLAGS) -Wno-unknown-pragmas -DBLAS $< -o $@ -l:libopenblas.so.0
