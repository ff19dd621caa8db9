# From the repository's root: docker build -f ops/Dockerfile -t qfarm .
FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo install --locked --path cli --root /out

FROM debian:bookworm-slim
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /var/lib/qfarm qfarm \
    && install -d -o qfarm -g qfarm /var/lib/qfarm /var/cache/qfarm
COPY --from=build /out/bin/qfarm /usr/local/bin/
USER 10001:10001
WORKDIR /var/lib/qfarm
EXPOSE 7410 7411 7412
ENTRYPOINT ["qfarm"]
CMD ["--help"]
