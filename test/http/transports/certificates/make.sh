#!/bin/sh
# Makes the self-signed certificates in this folder. They are committed so that the tests need only Node.
# Their key is public and for tests alone: never trust them anywhere else.
set -eu
cd "$(dirname "$0")"

openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -out key.pem

# Takes a name, the days of validity and a host.
certify() {
  openssl req -new -key key.pem -subj "/CN=surefetch test $1" -addext "subjectAltName=$3" |
    openssl x509 -req -key key.pem -days "$2" -copy_extensions copy -out "$1.pem"
}
certify server 36500 IP:127.0.0.1
certify expired -1 IP:127.0.0.1
certify other-host 36500 DNS:other.test
certify client 36500 DNS:client.test
