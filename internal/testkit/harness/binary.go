package harness

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/stretchr/testify/require"
)

// binaryVariable names a binary that was built beforehand, so that several packages can share one build.
const binaryVariable = "SLOTKEEPER_TEST_BINARY"

var (
	inMain bool
	// buildDir holds the binary, once a test has had it built.
	buildDir string

	sharedBinary = sync.OnceValues(findOrBuild)
)

// Binary returns the path of this checkout's program. It is built when a test first asks for it.
func Binary(t T) string {
	t.Helper()
	path, err := sharedBinary()
	require.NoError(t, err)
	return path
}

// Build compiles this checkout's program into dir, with env added to the environment, and returns its path.
func Build(dir string, env ...string) (string, error) {
	path := filepath.Join(dir, "slotkeeper")
	// Without a debugger's tables, it links in half the time.
	cmd := exec.Command("go", "build", "-ldflags=-w", "-o", path, "slotkeeper/cmd/slotkeeper")
	cmd.Env = append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("build the program: %w\n%s", err, out)
	}
	return path, nil
}

func findOrBuild() (string, error) {
	if !inMain {
		return "", errors.New("this package needs `func TestMain(m *testing.M) { harness.Main(m) }`")
	}
	if err := dependOnSources(); err != nil {
		return "", err
	}
	if path := os.Getenv(binaryVariable); path != "" {
		return path, nil
	}
	var err error
	buildDir, err = makeOpenDir()
	if err != nil {
		return "", err
	}
	return Build(buildDir)
}

// dependOnSources lists every folder of the module. `go test` reuses a result
// until the test's imports, or something that it opened, have changed. It knows
// nothing of the binary, so it would otherwise report a pass for an older product.
func dependOnSources() error {
	root, err := moduleRoot()
	if err != nil {
		return err
	}
	return filepath.WalkDir(root, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("list the module's files: %w", err)
		}
		if entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		return nil
	})
}

func moduleRoot() (string, error) {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("find the module: %w", err)
	}
	return filepath.Dir(strings.TrimSpace(string(goMod))), nil
}
