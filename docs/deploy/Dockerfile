# From the repository's root: docker build -f docs/deploy/Dockerfile -t shorturl .
# The project's own checks do not build this image. See "Run in a container" in docs/install.md.
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags '-s -w' -o /image/usr/local/bin/shorturl . \
 && install -d -m 1777 /image/tmp \
 && install -D -m 644 /etc/ssl/certs/ca-certificates.crt /image/etc/ssl/certs/ca-certificates.crt \
 && mkdir /empty

FROM scratch
COPY --from=build /image /
COPY --from=build --chown=65532:65532 /empty /data
USER 65532:65532
WORKDIR /data
ENV PATH=/usr/local/bin \
    SHORTURL_SERVER_LISTEN=0.0.0.0:8080 \
    SHORTURL_STORAGE_DATA_DIR=/data
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["shorturl"]
CMD ["serve"]
