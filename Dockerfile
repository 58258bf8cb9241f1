ARG BASE=debian:13-slim

# The compiler runs on the builder's own architecture. The defaults are for builders that do not set these variables.
FROM --platform=${BUILDPLATFORM:-linux/amd64} ${BASE} AS build
ARG TARGETARCH
COPY scripts/apt-install /source/scripts/
COPY packaging/static/build-libraries packaging/static/target.sh /source/packaging/static/
RUN /source/packaging/static/build-libraries "${TARGETARCH:-amd64}"
COPY . /source/
RUN /source/packaging/static/build-program "${TARGETARCH:-amd64}" \
 && install -D /source/dist/cpulens-linux-* /image/usr/bin/cpulens

FROM scratch
LABEL org.opencontainers.image.title="cpulens" \
      org.opencontainers.image.description="Reports how many CPUs each container's runtime believes it has, and why"
COPY --from=build /image/ /
ENV PATH=/usr/bin
# No USER: added capabilities only take effect for uid 0.
EXPOSE 9977
ENTRYPOINT ["/usr/bin/cpulens"]
