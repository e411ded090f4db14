package main

import (
	"fmt"
	"os"
	"os/exec"

	"slotkeeper/internal/testkit/harness"
	"slotkeeper/internal/testkit/pgtest"
)

// lab is what all runs share: the built program, and one PostgreSQL.
type lab struct {
	sizes
	scope    *scope
	binary   string
	postgres *pgtest.Server
	// databases counts those made so far, to name the next.
	databases int
	// missed is set once a figure has missed its target.
	missed bool
}

func openLab(whole *scope, size sizes) *lab {
	// A release is built without cgo too.
	binary := must(harness.Build(whole.TempDir(), "CGO_ENABLED=0"))
	return newLab(whole, size, binary)
}

// newLab starts a PostgreSQL that has never been used, and lasts as long as run.
func newLab(run *scope, size sizes, binary string) *lab {
	postgres := must(pgtest.StartServer(run.Context()))
	run.Cleanup(func() { check(postgres.Close()) })
	return &lab{sizes: size, scope: run, binary: binary, postgres: postgres}
}

// newDatabase makes an empty database that lasts as long as run, and returns its name.
func (l *lab) newDatabase(run *scope) string {
	l.databases++
	name := fmt.Sprint("run", l.databases)
	check(l.postgres.Exec("CREATE DATABASE " + name))
	run.Cleanup(func() { check(l.postgres.Drop(name)) })
	return name
}

// newInstance prepares the built program. An empty databaseURL gives it a private PostgreSQL.
func (l *lab) newInstance(run *scope, databaseURL string) *harness.Instance {
	instance := harness.New(run, databaseURL)
	instance.Binary = l.binary
	return instance
}

// startTextbook starts the textbook handler on an empty database, and returns its address.
// The handler is this program again, in a process of its own, as the product has.
func (l *lab) startTextbook(run *scope) string {
	cmd := exec.Command(must(os.Executable()))
	cmd.Env = append(os.Environ(), textbookVariable+"="+l.postgres.URL(l.newDatabase(run)))
	log := harness.NewLog(run, "the textbook handler")
	harness.Spawn(run, cmd, log)
	return log.WaitForMatch(`listening on (\S+)\n`)
}

// checkpoint writes out what earlier work has left in PostgreSQL's memory, so that the next is not charged for it.
func (l *lab) checkpoint() { check(l.postgres.Exec("CHECKPOINT")) }
