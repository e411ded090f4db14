package cli

import (
	"errors"
	"io"
	"os"
	"slices"

	"github.com/alecthomas/kong"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/keyring"
)

// standardStream, in place of a file's name, stands for standard input or output.
const standardStream = "-"

const maxSecretBytes = 64 << 10

// openInput opens a file, or standard input. Its error is an *fs.PathError.
func (e *env) openInput(path string) (io.ReadCloser, error) {
	if path == standardStream {
		return io.NopCloser(e.In), nil
	}
	return os.Open(path)
}

// readSecret reads a secret from a file, or from standard input for "-". No path gives no secret.
func (e *env) readSecret(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	in, err := e.openInput(path)
	if err != nil {
		// The path stays out: it may be the secret itself, given by mistake.
		return "", apperr.Invalid.Errorf(
			"cannot open the secret's file (give a file's path, or - for standard input): %w", errors.Unwrap(err))
	}
	defer in.Close()
	name := path
	if path == standardStream {
		name = "standard input"
	}
	// A byte order mark says that the file is UTF-16, as Windows often saves it.
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(in, maxSecretBytes), unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return "", apperr.Invalid.Errorf("cannot read %s: %w", name, err)
	}
	secret := keyring.Trim(string(text))
	if secret == "" {
		return "", apperr.Invalid.Errorf("%s is empty, and should hold the secret", name)
	}
	return secret, nil
}

// readKey takes the secret key from standard input, if it is to come from there.
func (e *env) readKey() error {
	if e.config.SecretKeyFile != standardStream {
		return nil
	}
	key, err := e.readSecret(standardStream)
	if err != nil {
		return err
	}
	e.config.SecretKey = key
	e.config.SecretKeyFile = ""
	return nil
}

// wasTyped reports whether a flag is among the command's words, and did not just come from its variable.
func wasTyped(command *kong.Context, flag string) bool {
	return slices.ContainsFunc(command.Path, func(step *kong.Path) bool {
		return step.Flag != nil && step.Flag.Name == flag
	})
}

// errNoSetting is the answer to a set command without flags.
func errNoSetting(noun string) error {
	return apperr.Invalid.Errorf("give a setting to change; `slotkeeper %s set --help` lists them", noun)
}
