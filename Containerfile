FROM docker.io/library/rust:1.95-bookworm AS build
WORKDIR /source
COPY Cargo.toml Cargo.lock ./
COPY src src
COPY policies/starter.yaml policies/
COPY scripts/build-static scripts/
RUN scripts/build-static /out

FROM scratch
COPY --from=build /out/fleetgate /fleetgate
USER 65532:65532
EXPOSE 8443 8080
ENTRYPOINT ["/fleetgate"]
