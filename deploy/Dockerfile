# From the top of the repository: docker build -f deploy/Dockerfile -t weir .
FROM debian:12-slim AS build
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
