FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN GOOS=$TARGETOS GOARCH=$TARGETARCH VERSION=$VERSION scripts/build-release /out/hooklab && mkdir -p /out/own/data /out/own/tmp

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/hooklab /
COPY --from=build --chown=65532:65532 /out/own/ /
USER 65532:65532
WORKDIR /data
VOLUME /data
ENV HOOKLAB_LISTEN=:8787 HOOKLAB_DB=/data/hooklab.db
EXPOSE 8787
ENTRYPOINT ["/hooklab"]
CMD ["serve"]
