# For x86-64. From the top of the repository: docker build -f deploy/Dockerfile -t weir .
FROM debian:12-slim AS build
COPY --from=mambaorg/micromamba:2 /bin/micromamba /usr/local/bin/
# Debian 12's GCC and CMake are too old. GCC comes without its dependencies, which would hide Debian's libraries.
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends ca-certificates \
    && micromamba create -qy -p /opt/cmake -c conda-forge cmake=4.4 \
    && micromamba create -qy -p /opt/gcc -c conda-forge --no-deps \
        gcc_impl_linux-64=16 gxx_impl_linux-64=16 libgcc-devel_linux-64=16 libstdcxx-devel_linux-64=16 \
        libgcc=16 libstdcxx=16 binutils_impl_linux-64 ld_impl_linux-64 \
    && ln -s /opt/cmake/bin/cmake /opt/cmake/bin/cpack /usr/local/bin/
# Has that GCC use Debian's headers and libraries, and look in their x86_64-linux-gnu folders.
RUN printf '*multilib:\n.:../lib:x86_64-linux-gnu ;\n\n' > "$(echo /opt/gcc/lib/gcc/*/16.*)/conda.specs" \
    && printf '#!/bin/sh\nexec /opt/gcc/bin/x86_64-conda-linux-gnu-c++ --sysroot=/ "$@"\n' > /usr/local/bin/c++ \
    && chmod +x /usr/local/bin/c++
WORKDIR /weir
COPY . .
RUN ./dev package

FROM debian:12-slim
RUN --mount=from=build,source=/weir/build/packages,target=/packages \
    apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends /packages/weir_*.deb \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o 10001 -g 10001 -m 0700 /var/lib/weir
COPY deploy/container/weir.yaml deploy/rules.yaml /etc/weir/
USER 10001:10001
VOLUME /var/lib/weir
EXPOSE 5140 9464
ENTRYPOINT ["weir"]
CMD ["run", "/etc/weir/weir.yaml"]
