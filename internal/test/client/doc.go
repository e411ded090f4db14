// Package client uses the real binary as a developer does: through a TypeScript client that is generated
// from its OpenAPI file, and by following docs/build.md. Run it with -tags client. It needs Node.js, and
// in SLOTKEEPER_TEST_NODE_MODULES the packages that .ci/run installs.
package client
