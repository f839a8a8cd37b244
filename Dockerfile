# The worker, with CBC for the policies that need a solver and Python for your own.
FROM golang:1.26.8-bookworm AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 go build -ldflags="-s -w" -o /worker ./worker

FROM debian:12.12-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates coinor-cbc python3 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 10001 wattflow
COPY --from=build /worker /usr/local/bin/worker
USER wattflow
ENTRYPOINT ["worker"]
