# The image holds only the binary from `make dist`, so there is no base image to trust or patch.
FROM scratch
ARG TARGETARCH
COPY dist/hostwarden-linux-${TARGETARCH} /hostwarden
USER 65532:65532
ENTRYPOINT ["/hostwarden"]
CMD ["serve"]
