//go:build client

package client

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"slotkeeper/internal/testkit/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// newProject returns a folder that is empty but for its npm packages.
func newProject(t *testing.T) string {
	modules := os.Getenv("SLOTKEEPER_TEST_NODE_MODULES")
	require.NotEmpty(t, modules, "SLOTKEEPER_TEST_NODE_MODULES must name a folder with the packages that .ci/run installs")
	dir := t.TempDir()
	require.NoError(t, os.Symlink(modules, filepath.Join(dir, "node_modules")))
	return dir
}
