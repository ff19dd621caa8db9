# From the repository's root: docker build -f ops/Dockerfile -t qfarm --build-arg QFARM_COMMIT=$(git rev-parse --short HEAD) .
FROM rust:1.95-bookworm AS build
ARG QFARM_COMMIT
WORKDIR /src
COPY . .
RUN cargo install --locked --path cli --root /out

FROM debian:bookworm-slim
# Without these, a coordinator with a public certificate is not trusted.
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /var/lib/qfarm qfarm \
    && install -d -o qfarm -g qfarm /var/lib/qfarm /var/cache/qfarm
COPY --from=build /out/bin/qfarm /usr/local/bin/
USER 10001:10001
WORKDIR /var/lib/qfarm
EXPOSE 7410 7411 7412
ENTRYPOINT ["qfarm"]
CMD ["--help"]
