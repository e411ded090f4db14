//go:build browser

package browser

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/websocket"

	"slotkeeper/internal/testkit/harness"
	"slotkeeper/internal/testkit/stafftest"
	"slotkeeper/internal/testkit/wait"
)

// firefox drives Firefox over WebDriver BiDi, which it speaks without a separate driver.
type firefox struct {
	t       *testing.T
	conn    *websocket.Conn
	context string
	lastID  int
}

type object = map[string]any

// Without names to look up, Firefox reaches nothing but the test's server.
const firefoxPrefs = `
user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("browser.download.folderList", 2);
user_pref("browser.download.dir", %q);
user_pref("browser.download.alwaysOpenPanel", false);
`

// startFirefox starts a browser. Any error or warning that a page logs fails the test.
func startFirefox(t *testing.T, downloads string) driver {
	t.Helper()
	const origin = "http://127.0.0.1"
	profile := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(profile, "user.js"), fmt.Appendf(nil, firefoxPrefs, downloads), 0o600))
	cmd := exec.Command("firefox-esr", "--headless", "--no-remote", "--profile", profile,
		"--remote-debugging-port", "0", "--remote-allow-origins", origin)
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + profile, "TZ=" + stafftest.Zone.String(), "LANG=en_US.UTF-8",
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	browser := harness.Spawn(t, cmd, harness.NewLog(t, "Firefox"))
	t.Cleanup(func() { assert.NoError(t, syscall.Kill(-browser.PID(), syscall.SIGKILL)) }) // with its children

	var server struct {
		Port int `json:"ws_port"`
	}
	browser.WaitFor("Firefox to name its port", func() error {
		text, err := os.ReadFile(filepath.Join(profile, "WebDriverBiDiServer.json"))
		if err != nil {
			return err
		}
		return json.Unmarshal(text, &server)
	})
	conn, err := websocket.Dial(fmt.Sprintf("ws://127.0.0.1:%d/session", server.Port), "", origin)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })

	f := &firefox{t: t, conn: conn}
	must := func(method string, params object) json.RawMessage {
		result, err := f.call(method, params)
		require.NoError(t, err)
		return result
	}
	must("session.new", object{"capabilities": object{}})
	must("session.subscribe", object{"events": []string{"log.entryAdded"}})
	var created struct{ Context string }
	require.NoError(t, json.Unmarshal(must("browsingContext.create", object{"type": "tab"}), &created))
	f.context = created.Context
	must("browsingContext.setViewport",
		object{"context": f.context, "viewport": object{"width": windowWidth, "height": windowHeight}})
	return f
}

// call sends one command and waits for its answer, checking the log entries that come meanwhile.
func (f *firefox) call(method string, params object) (json.RawMessage, error) {
	f.lastID++
	if err := f.conn.SetDeadline(time.Now().Add(wait.Patience)); err != nil {
		return nil, err
	}
	if err := websocket.JSON.Send(f.conn, object{"id": f.lastID, "method": method, "params": params}); err != nil {
		return nil, fmt.Errorf("send %s: %w", method, err)
	}
	for {
		var message struct {
			ID             int
			Error, Message string
			Result         json.RawMessage
			Params         struct{ Level, Text string }
		}
		if err := websocket.JSON.Receive(f.conn, &message); err != nil {
			return nil, fmt.Errorf("wait for %s: %w", method, err)
		}
		switch {
		case message.Params.Level == "error" || message.Params.Level == "warn":
			f.t.Errorf("the console says %s", message.Params.Text)
		case message.ID != f.lastID:
		case message.Error != "":
			return nil, fmt.Errorf("%s: %s: %s", method, message.Error, message.Message)
		default:
			return message.Result, nil
		}
	}
}

// expect has nothing to do: Firefox does not log failed requests.
func (f *firefox) expect(string) {}

func (f *firefox) navigate(url string) error {
	_, err := f.call("browsingContext.navigate", object{"context": f.context, "url": url, "wait": "complete"})
	return err
}

func (f *firefox) evaluate(script string) (json.RawMessage, error) {
	answer, err := f.call("script.evaluate", object{
		"expression": "Promise.resolve(" + script + ").then((value) => JSON.stringify(value))",
		"target":     object{"context": f.context}, "awaitPromise": true,
	})
	if err != nil {
		return nil, err
	}
	var outcome struct {
		Result           struct{ Value string }
		ExceptionDetails struct{ Text string }
	}
	if err := json.Unmarshal(answer, &outcome); err != nil {
		return nil, fmt.Errorf("read a script's result: %w", err)
	}
	if outcome.ExceptionDetails.Text != "" {
		return nil, errors.New(outcome.ExceptionDetails.Text)
	}
	return json.RawMessage(outcome.Result.Value), nil
}

// webDriverKeys are WebDriver's names for the keys that type nothing.
var webDriverKeys = strings.NewReplacer(kb.Backspace, "\uE003", kb.Tab, "\uE004", kb.Enter, "\uE006")

// wrapFocus makes Tab go from the end of a page to its start. Firefox would give
// the focus to its toolbar, from where nothing brings it back.
const wrapFocus = `window.focusWrapped ??= (() => {
	const end = document.documentElement.appendChild(document.createElement("span"));
	end.tabIndex = 0;
	end.onfocus = () => document.querySelector("a, input:not([type=hidden]), button").focus();
	return true;
})()`

func (f *firefox) typeKeys(keys string) error {
	if _, err := f.evaluate(wrapFocus); err != nil {
		return err
	}
	if focused, _ := f.evaluate("document.hasFocus()"); string(focused) == "false" {
		return errors.New("the focus has left the page for Firefox's toolbar")
	}
	var actions []object
	for _, key := range webDriverKeys.Replace(keys) {
		actions = append(actions,
			object{"type": "keyDown", "value": string(key)}, object{"type": "keyUp", "value": string(key)})
	}
	return f.perform("key", actions)
}

func (f *firefox) click(p point) error {
	return f.perform("pointer", []object{
		{"type": "pointerMove", "x": int(p.X), "y": int(p.Y)},
		{"type": "pointerDown", "button": 0},
		{"type": "pointerUp", "button": 0},
	})
}

func (f *firefox) perform(device string, actions []object) error {
	_, err := f.call("input.performActions",
		object{"context": f.context, "actions": []object{{"type": device, "id": device, "actions": actions}}})
	return err
}
