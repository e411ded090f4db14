//go:build client

package client

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/internal/testkit/harness"
	"slotkeeper/internal/testkit/pgtest"
)

func TestAGeneratedClientAddsASourceBooksATimeAndReadsTheEvent(t *testing.T) {
	server := harness.New(t, pgtest.URL(t))
	token := server.AddToken("app", "admin")
	server.Start()
	serverURL := "http://" + server.Address

	project := newProject(t)
	require.NoError(t, os.CopyFS(project, os.DirFS("testdata")))
	run := func(program string, args ...string) string {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir = project
		cmd.Env = append(os.Environ(), "SERVER="+serverURL, "TOKEN="+token)
		return harness.MustRun(t, cmd)
	}
	tools := filepath.Join(project, "node_modules", ".bin")
	run(filepath.Join(tools, "openapi-typescript"), serverURL+"/api/openapi.json", "-o", "slotkeeper.d.ts")
	run(filepath.Join(tools, "tsc"))

	assert.Equal(t, "booking.created for user 42\n", run("node", "out/book.js"))
	assert.Contains(t, server.Run("source", "list"), "shop")
	assert.Contains(t, server.Run("booking", "list", "--from", "2130-03-06"), "Ann Ito")
}
