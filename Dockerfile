ARG BASE=debian:13-slim

FROM ${BASE} AS toolchain
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
      g++ cmake ninja-build pkg-config libabsl-dev prometheus-cpp-dev libcivetweb-dev libcli11-dev \
      nlohmann-json3-dev libcurl4-openssl-dev zlib1g-dev libseccomp-dev libcap-dev libutf8proc-dev libyaml-dev \
      libsimdjson-dev rapidjson-dev \
 && rm -rf /var/lib/apt/lists/*

FROM toolchain AS build
WORKDIR /source
COPY CMakeLists.txt ./
COPY cmake/ cmake/
COPY src/ src/
RUN cmake -S . -B /build -G Ninja -DCMAKE_BUILD_TYPE=Release -DBUILD_TESTING=OFF \
 && cmake --build /build --target cpulens --parallel "$(nproc)"
# Each library goes to the path that the loader found it at, so the image needs no ld.so.cache.
# The last command fails the build if one is missing.
RUN install -D -s /build/cpulens /image/usr/bin/cpulens \
 && ldd /build/cpulens | grep -o '/[^ ]*' | xargs cp --dereference --parents --target-directory=/image \
 && chroot /image /usr/bin/cpulens --help >/dev/null

FROM scratch
LABEL org.opencontainers.image.title="cpulens" \
      org.opencontainers.image.description="Reports how many CPUs each container's runtime believes it has, and why"
COPY --from=build /image/ /
# No USER: added capabilities only take effect for uid 0.
EXPOSE 9977
ENTRYPOINT ["/usr/bin/cpulens"]
