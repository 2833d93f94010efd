# Debian's etcd, which is the one that the tests run on.
FROM debian:bookworm-slim
RUN apt-get update \
  && apt-get install --yes --no-install-recommends etcd-server etcd-client \
  && rm -rf /var/lib/apt/lists/* \
  && install -d -m 700 -o 1000 -g 1000 /data
# On Arm, etcd 3.4 starts only with this. Elsewhere it has no effect.
ENV ETCD_UNSUPPORTED_ARCH=arm64
USER 1000:1000
ENTRYPOINT ["etcd"]
