//go:build client

package client

import (
	"encoding/json"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/internal/testkit/harness"
)

// reader follows docs/build.md with an empty home folder. Only the ports differ from the page's.
type reader struct {
	t               *testing.T
	page            string
	project         string
	env             []string
	server, handler string
}

func newReader(t *testing.T) *reader {
	page, err := os.ReadFile("../../../docs/build.md")
	require.NoError(t, err)
	r := &reader{t: t, project: newProject(t), server: harness.FreeAddress(t), handler: harness.FreeAddress(t)}
	_, handlerPort, err := net.SplitHostPort(r.handler)
	require.NoError(t, err)
	r.page = strings.NewReplacer(
		"127.0.0.1:8080", r.server, "127.0.0.1:3000", r.handler, "listen(3000", "listen("+handlerPort,
	).Replace(string(page))
	r.env = []string{
		"HOME=" + t.TempDir(),
		"PATH=" + filepath.Dir(harness.Binary(t)) + ":" + os.Getenv("PATH"),
		"SLOTKEEPER_LISTEN=" + r.server,
	}
	return r
}

// block returns the page's first block of code that has the given text.
func (r *reader) block(part string) string {
	for _, block := range regexp.MustCompile("(?s)```(?:sh|js)\n(.*?)\n```").FindAllStringSubmatch(r.page, -1) {
		if strings.Contains(block[1], part) {
			return block[1]
		}
	}
	r.t.Fatalf("the page has no code with %q", part)
	return ""
}

func (r *reader) shell(script string) *exec.Cmd {
	cmd := exec.Command("bash", "-c", script)
	cmd.Dir = r.project
	cmd.Env = r.env
	return cmd
}

// terminal runs one command that goes on until it is stopped, by default with Ctrl-C.
func (r *reader) terminal(command string) (*harness.Process, *harness.Log) {
	log := harness.NewLog(r.t, command)
	process := harness.Spawn(r.t, r.shell("exec env "+command), log)
	process.StopSignal = syscall.SIGINT
	return process, log
}

func (r *reader) save(name, text string) {
	require.NoError(r.t, os.WriteFile(filepath.Join(r.project, name), []byte(text+"\n"), 0o600))
}

func (r *reader) startDemo() *harness.Process {
	demo, log := r.terminal(r.block("slotkeeper demo"))
	r.save("token.txt", log.WaitForMatch(`API token +(\S+)`))
	return demo
}

// post sends the handler an event that is signed with the given secret, and returns the status.
func (r *reader) post(secret, body string) int {
	signer, err := standardwebhooks.NewWebhook(secret)
	require.NoError(r.t, err)
	now := time.Now()
	signature, err := signer.Sign("made-up", now, []byte(body))
	require.NoError(r.t, err)
	req, err := http.NewRequestWithContext(r.t.Context(), http.MethodPost, "http://"+r.handler, strings.NewReader(body))
	require.NoError(r.t, err)
	req.Header.Set("webhook-id", "made-up")
	req.Header.Set("webhook-timestamp", strconv.FormatInt(now.Unix(), 10))
	req.Header.Set("webhook-signature", signature)
	resp, err := http.DefaultClient.Do(req)
	require.NoError(r.t, err)
	defer resp.Body.Close()
	return resp.StatusCode
}

func TestThePageLeadsFromTheDemoToAWorkingHandler(t *testing.T) {
	r := newReader(t)
	demo := r.startDemo()
	listenCommand := r.block("slotkeeper listen")
	listener, listenLog := r.terminal(listenCommand)
	secret := listenLog.WaitForMatch(`Signing secret +(\S+)`)
	r.save("secret.txt", secret)

	// The booking comes before the handler is up, and waits for it.
	harness.MustRun(t, r.shell(r.block("booking.json \\")))
	listenLog.WaitFor("it refused the connection")
	r.save("handler.mjs", r.block("createServer"))
	install, start, _ := strings.Cut(r.block("node handler.mjs"), "\n")
	require.Equal(t, "npm install standardwebhooks", install, "the project has that package already")
	_, handlerLog := r.terminal(start)

	var booked struct{ ID string }
	answer, err := os.ReadFile(filepath.Join(r.project, "booking.json"))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(answer, &booked))
	handlerLog.WaitForMatch(`(booking.created: Ann at 2035-03-0\S+, appointment ` + booked.ID + `)`)
	seq, err := strconv.Atoi(listenLog.WaitForMatch(`(\d+) +booking.created +` + booked.ID + ` +204`))
	require.NoError(t, err)

	list := `curl -H "Authorization: Bearer $(cat token.txt)" http://` + r.server + "/api/v1/bookings?metadata.user_id=42"
	assert.Equal(t, 1, strings.Count(harness.MustRun(t, r.shell(list)), `"appointment_id"`))

	const madeUp = `{"id": "made-up", "type": "destination.test", "data": {}}`
	assert.Equal(t, http.StatusUnauthorized, r.post("whsec_YW5vdGhlciBzZWNyZXQ=", madeUp))
	handlerLog.WaitFor("refused: ")
	assert.Equal(t, http.StatusNoContent, r.post(secret, madeUp))

	// The move comes while no listener runs.
	listener.Kill()
	harness.MustRun(t, r.shell(r.block("/move")))
	listener, listenLog = r.terminal(listenCommand)
	listenLog.WaitFor(secret)
	handlerLog.WaitForMatch(`(booking.rescheduled: Ann at 2035-03-0\S+, appointment ` + booked.ID + `)`)
	assert.Zero(t, listener.Stop())
	assert.NotContains(t, handlerLog.Text(), "repeat dropped")

	listener, listenLog = r.terminal(listenCommand + " --after " + strconv.Itoa(seq-1))
	listenLog.WaitFor("booking.rescheduled  " + booked.ID)
	assert.Contains(t, handlerLog.Text(), "repeat dropped")
	assert.Equal(t, 1, strings.Count(handlerLog.Text(), "booking.created: Ann"))

	assert.Zero(t, listener.Stop())
	listener, listenLog = r.terminal(listenCommand + " --before 24h --ended")
	listenLog.WaitFor("booking.upcoming, booking.ended")
	tomorrow := time.Now().Add(24*time.Hour + 3*time.Second).Format(time.RFC3339)
	move := strings.Replace(r.block("/move"), `"2035-03-06 14:00"`, `"`+tomorrow+`", "force": true`, 1)
	harness.MustRun(t, r.shell(move))
	listenLog.WaitForMatch(`(24h +booking.upcoming +` + booked.ID + ` +204)`)
	handlerLog.WaitFor("booking.upcoming: Ann")

	// A new demo has another token and another history.
	demo.Stop()
	listenLog.WaitFor("Trying again")
	r.startDemo()
	assert.Equal(t, 1, listener.Wait())
	listenLog.WaitFor("check --token-file")
	_, listenLog = r.terminal(listenCommand)
	listenLog.WaitFor("as after a restore or a new demo")
	handlerLog.WaitFor("booking.created: not a user of ours")
}
